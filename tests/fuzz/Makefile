# The fuzz targets, on top of the project's rules. tests/fuzz/run calls this from the top directory.
CC := $(firstword $(wildcard /usr/lib/llvm-*/bin/clang) clang)
CFLAGS := -O1 -gline-tables-only -gdwarf-4 -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
include Makefile

# The programs look for share/ beside their own directory.
$(BUILD)/share/slurm-init/services/built-ins.yaml: tests/fuzz/built-ins.yaml
	install -D -m 644 $< $@

$(BUILD)/bin/fuzz_%: tests/fuzz/fuzz_%.c tests/fuzz/fuzz.h $(BUILD)/tested.a \
		| $(BUILD)/share/slurm-init/services/built-ins.yaml
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Wall $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter-out %.h,$^) $(LIBRARIES)

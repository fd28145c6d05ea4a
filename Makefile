VERSION := 0.1.0
# The PATCH in the images' tags. Raise it with each release.
PATCH := 1
PREFIX ?= /usr/local
BUILD ?= build/c
ROLES := controller login compute
IMAGES := $(ROLES) compute-gpu database kube

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wswitch-enum -Wvla -Wundef \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(WERROR)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DSLURM_INIT_VERSION='"$(VERSION)"' -Isupervisor
HARDENING := -fstack-protector-strong -fstack-clash-protection -fPIC
LINKING := -pie -Wl,-z,relro,-z,now,-z,pack-relative-relocs,--as-needed

# objects DIRECTORY: those of its sources, but for a program's main() and the preloaded library.
objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find supervisor/$(1) -name '*.c' ! -name main.c ! -name preload.c)))
LIB := $(call objects,lib)
INIT := $(call objects,init)
LAUNCH := $(call objects,launch)
LINK := $(call objects,hook/link)
SYNCER := $(call objects,syncer)
HOOK := $(filter-out $(LINK),$(call objects,hook))
LIBRARIES := -lyaml -ljson-c -lmd -lmunge -lnettle -lseccomp
PROGRAMS := $(addprefix $(BUILD)/bin/,slurm-init slurm-init-launch slurm-init-hook slurm-init-link slurm-init-metrics)
# Those of supervisor/hook/common/named_scripts.c.
RUNNERS := prolog epilog prolog-slurmctld epilog-slurmctld task-prolog task-epilog health-check reboot \
	unkillable-step srun-prolog srun-epilog mail resv-prolog resv-epilog suspend resume resume-fail \
	primary-on primary-off job-comp
UNITS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))

.PHONY: all syncer help install deb bundle images demo demo-down test test-cgroups test-jobs test-kubernetes test-versions test-sites test-docker soak sweep fuzz bench \
	unit unit-programs print-language lint format clean

all: $(PROGRAMS) $(BUILD)/preload.so ## build the programs; needs the -dev packages that the Dockerfile names

syncer: $(BUILD)/bin/slurm-init-syncer ## build the syncer, which only the image kube has

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 18

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/lib.a: $(LIB)
$(BUILD)/hook.a: $(HOOK)
$(BUILD)/tested.a: $(INIT) $(LAUNCH) $(HOOK) $(LINK) $(SYNCER) $(LIB)
$(BUILD)/%.a:
	$(RM) $@ && $(AR) qcsPT $@ $^

$(BUILD)/bin/slurm-init: $(BUILD)/supervisor/init/main.o $(INIT)
$(BUILD)/bin/slurm-init-launch: $(BUILD)/supervisor/launch/main.o $(LAUNCH)
$(BUILD)/bin/slurm-init-hook: $(BUILD)/supervisor/hook/main.o $(HOOK)
$(BUILD)/bin/slurm-init-link: $(BUILD)/supervisor/hook/link/main.o $(LINK) $(BUILD)/hook.a
$(BUILD)/bin/slurm-init-link: LIBRARIES += -lmicrohttpd -lcurl
$(BUILD)/bin/slurm-init-metrics: $(BUILD)/supervisor/metrics/main.o $(call objects,metrics)
$(BUILD)/bin/slurm-init-metrics: LIBRARIES += -lmicrohttpd
$(BUILD)/bin/slurm-init-syncer: $(BUILD)/supervisor/syncer/main.o $(SYNCER)
$(BUILD)/bin/slurm-init-syncer: LIBRARIES += -lcurl
$(PROGRAMS) $(BUILD)/bin/slurm-init-syncer: $(BUILD)/lib.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LINKING) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %/hook.a,$^) $(BUILD)/lib.a $(LIBRARIES) $(LDLIBS)

$(BUILD)/preload.so: supervisor/hook/check/trial/preload.c
	$(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CPPFLAGS) -O2 -shared -Wl,-z,relro,-z,now,--as-needed -o $@ $< $(LDLIBS)

install: all ## install under DESTDIR and PREFIX
	install -D -s -t $(DESTDIR)$(PREFIX)/bin $(PROGRAMS)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/slurm-init/services services/*.yaml
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/slurm-init services/schema.json
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/slurm-init/examples services/examples/* images/chart/files/oci.conf
	install -D -s -m 644 -t $(DESTDIR)$(PREFIX)/lib/slurm-init $(BUILD)/preload.so
	install -D -t $(DESTDIR)$(PREFIX)/bin images/shell/bin/*
	install -D -m 644 images/shell/completion.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/slurm-init
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man8 docs/man/*.8
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man5 docs/man/*.5
	for link in $(RUNNERS) slurmctld slurmd; do \
		ln -sf ../../bin/slurm-init-hook $(DESTDIR)$(PREFIX)/lib/slurm-init/$$link; done

deb: ## build the package for Debian 13, into build/
	@images/package/export build

bundle: ## build the tarball and the image that add slurm-init to any image, into build/
	@images/bundle/export build

images: ## build localhost/slurm-init/{controller,login,compute,compute-gpu,database,kube} (SUITE=forky for Debian testing)
	@images/build $(IMAGES)

demo: ## start the example cluster and show a change go live
	@images/build $(ROLES)
	@images/demo up

demo-down: ## remove the example cluster
	@images/demo down

test: ## run the unit tests, and the scenarios on real containers (ONLY=name for one file, SUITE=forky)
	@tests/run $(ONLY)

test-cgroups: ## run the cgroup scenarios in an emulated machine (slow)
	@tests/machine/run cgroups

test-jobs: ## run GPU placement, ssh into a job and containers in jobs, in an emulated machine (slow)
	@tests/machine/run jobs

test-docker: ## run the demo and the Compose file on Docker, in an emulated machine (slow)
	@tests/machine/run docker

test-sites: ## add the bundle to other distributions' images and another build of Slurm (slow)
	@tests/sites/run

# A KUBECONFIG that is merely in the environment names no cluster to test on.
given = $(if $(filter command line,$(origin $(1))),"$(1)=$($(1))")
test-kubernetes: ## run the chart on real kubelets: those of KUBECONFIG=FILE, or two emulated ones (slow)
	@ONLY='$(ONLY)' tests/kubernetes/run $(call given,KUBECONFIG) $(call given,IMAGES)

test-versions: ## run clusters that mix this source with the last release, and two Slurm releases (slow)
	@tests/versions/run $(ONLY)

soak: ## 1,000 edits and every kind of fault, under a stream of jobs (SEED=N EDITS=N)
	@tests/soak/run

sweep: ## change every key on a busy cluster, and count wrong verdicts (KEYS=REGEX SAMPLE=N RESUME=1)
	@tests/sweep/run

fuzz: ## fuzz each parser (SECONDS_EACH=N)
	@SECONDS_EACH=$(or $(SECONDS_EACH),120) tests/fuzz/run

bench: ## measure what docs/reference/performance.md reports
	@tests/bench/run

$(BUILD)/unit/%: tests/unit/%.c tests/unit/unit.h $(BUILD)/tested.a
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Wall $(CFLAGS) -o $@ $(filter-out %.h,$^) $(LIBRARIES) -lcurl -lcmocka

unit-programs: $(UNITS)

$(BUILD)/simulate: tests/bench/simulate.c $(BUILD)/tested.a
	$(CC) $(LANGUAGE) -Wall $(CFLAGS) -o $@ $^ $(LIBRARIES)

# The programs look for share/ beside their own directory.
unit: $(UNITS)
	@$(RM) -r $(BUILD)/share/slurm-init/services \
		&& install -D -m 644 -t $(BUILD)/share/slurm-init/services services/*.yaml
	@failed=0; for unit in $^; do CMOCKA_MESSAGE_OUTPUT=TAP $$unit || failed=1; done; exit $$failed

lint: ## run clang-format, clang-tidy, shellcheck and the compiler's warnings, in a container
	@tests/lint check

format: ## rewrite the C source in the project's format
	@tests/lint format

print-language:
	@echo $(LANGUAGE)

clean: ## remove what was compiled
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD)/supervisor -name '*.d' 2>/dev/null)

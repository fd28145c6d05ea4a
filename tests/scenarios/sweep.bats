#!/usr/bin/env bats
# A sample of the sweep. docs/development/sweep.md has the whole one.

load ../lib/harness

# The sweep has clusters of its own, and removes them.
teardown_file() { :; }
teardown() { :; }

@test "a seeded sample of the keys, changed on a busy cluster, gets no wrong verdict" {
	local report
	report=$(SEED="${SWEEP_SEED:-1}" SAMPLE=12 JOBS=2 NO_BUILD=1 RESULTS="$BATS_FILE_TMPDIR/results" \
		"$ROOT/tests/sweep/run" 2>&1) || fail "$report"
	[[ ${report##*$'\n'} =~ ^[1-9][0-9]+\ passed,\ 0\ failed$ ]] || fail "$report"
}

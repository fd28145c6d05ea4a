#!/usr/bin/env bats
# A short soak, with each kind of edit and of fault. docs/development/soak.md has the whole one.

load ../lib/harness

# The soak has a cluster of its own, and removes it.
teardown_file() { :; }
teardown() { :; }

@test "a short soak with every kind of fault" {
	local kind
	output=$(output_of with_stderr env SEED=1 EDITS=28 FAULT_EVERY=2 NO_BUILD=1 "$ROOT/tests/soak/run")
	for kind in slurmctld slurmd munged launcher s6-supervise s6-svscan container {,nearly-}full-{run,volume} \
		node-container network-cut slurmdbd; do
		contains "$(grep ^faults: <<<"$output")" " $kind 1"
	done
	same "${output##*$'\n'}" '9 passed, 0 failed'
}

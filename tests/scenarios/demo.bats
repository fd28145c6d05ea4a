#!/usr/bin/env bats
# `make demo` and `make demo-down`, under a name of their own.

load ../lib/harness

setup_file() {
	engine_setup
	export CLUSTER=${TEST_RUN:-slurm-test-$$}-demo
	export DEMO_NAME=$CLUSTER DEMO_DIR=$BATS_FILE_TMPDIR/demo
}

@test "the demo runs a job, shows an edit go live, a typo rejected and a removal held" {
	run -0 "$ROOT/images/demo" up
	contains "$output" 'srun -N2 hostname?c[12]?c[12]*= 300 sec*= 120 sec*rejected*unknown key MinJobAg*held*partition batch*make demo-down'
}

@test "demo-down leaves no container, network, volume or key" {
	"$ROOT/images/demo" down
	for kind in 'ps -a' 'network ls' 'volume ls'; do
		# shellcheck disable=SC2086 # two words
		same "$(engine $kind -q --filter "label=slurm-init.cluster=$CLUSTER")" ''
	done
	[[ ! -e $DEMO_DIR ]]
}

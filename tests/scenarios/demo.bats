#!/usr/bin/env bats
# `make demo` and `make demo-down` in a fresh clone, under names of their own.

load ../lib/harness

setup_file() {
	engine_setup
	export CLUSTER=${TEST_RUN:-slurm-test-$$}-demo
	export DEMO_NAME=$CLUSTER DEMO_DIR=$BATS_FILE_TMPDIR/demo IMAGE_TAG=$CLUSTER
	need git
	git clone -q "file://$ROOT" "$BATS_FILE_TMPDIR/clone"
}

teardown_file() {
	cluster_remove
	remove_own_images
}

@test "the demo runs a job, shows an edit go live, a typo rejected and two harmful edits held" {
	run -0 make -C "$BATS_FILE_TMPDIR/clone" demo
	contains "$output" 'srun -N2 hostname?c[12]?c[12]*srun id -un?ada*= 300 sec*= 120 sec*rejected*unknown key MinJobAg*held*would be killed*partition (batch)*held*would be killed*DOWN node* R *make demo-down'
}

@test "demo-down leaves no container, network, volume or key" {
	make -C "$BATS_FILE_TMPDIR/clone" demo-down
	for kind in 'ps -a' 'network ls' 'volume ls'; do
		# shellcheck disable=SC2086 # two words
		prints '' engine $kind -q --filter "label=slurm-init.cluster=$CLUSTER"
	done
	[[ ! -e $DEMO_DIR ]]
}

#!/usr/bin/env bats
# A new munge key, reaching the containers 30 s apart.

load ../lib/slurm

setup_file() {
	open_cluster
	put init/munge.yaml <<<'munge: {deliveryTime: 10s}'
	publish init ctl
	boot_cluster
	load_cluster
}

# stays SECONDS COMMAND...: it succeeds for all that time, as these tests are about delays.
stays() {
	local end=$((SECONDS + $1))
	while ((SECONDS < end)); do
		"${@:2}" || return
		sleep 1
	done
}

all_have_old_key() { for host in "${EVERY_HOST[@]}"; do has_old_key "$host" || return; done; }

rotated() {
	for host in "${EVERY_HOST[@]}"; do
		await has_new_key "$host"
		await_watch "$host" munge applied
	done
	await nodes_in_service
}

@test "with jobs running it is held everywhere, and nothing is lost" {
	new_munge_key "$FILES/munge/munge.key"
	change munge c1 ctl
	await_watch ctl munge held "held until these jobs end: $(<"$WORK/job-main"), $(<"$WORK/job-batch")"
	await_watch c1 munge held 'waits until the controller has switched'
	assert_unharmed
	stays 30 all_have_old_key
	change munge c2 login
	assert_unharmed
	all_have_old_key
}

@test "a container that starts during the hold waits, not ready, and says why" {
	for mount in munge slurm; do publish "$mount" lab; done
	launch lab login
	await_watch lab munge waiting 'the controller does not accept this munge key'
	run -1 on lab slurm-init ready
}

@test "when the running jobs end it completes by itself, and the pending ones are still there" {
	local job
	on ctl scontrol create PartitionName=adhoc Nodes=c1
	job=$(submit -p adhoc --begin now+1day --wrap true)
	on ctl scancel -t running -u ada
	await_watch ctl munge held "until these jobs end: $job."
	on ctl scancel "$job"
	rotated
	await_ready lab
	two_node_job_runs
	same "$(job_state "$(<"$WORK/pending-main")")" PENDING
	[[ $(logs ctl | grep -E '^slurm-init: (munge|slurmctld)' | tail -n 4) == *'slurmctld has stopped'*'munge has stopped'*'munge is ready'*'slurmctld is ready' ]]
}

@test "on an idle cluster, a node whose key is 30 s late gets no job meanwhile and comes back" {
	local job end=$((SECONDS + 30))
	new_munge_key "$FILES/munge/munge.key"
	change munge ctl c1 login
	await_watch ctl munge held 'time to reach every container'
	await has_new_key c1
	await_ready ctl
	job=$(submit -w c2 --wrap true)
	stays $((end - SECONDS)) prints PENDING job_state "$job"
	publish munge c2
	rotated
	await prints COMPLETED job_state "$job"
	same "$(on ctl squeue -h -t all -j "$job" -O RestartCnt | xargs)" 0
}

@test "forced with jobs running, the containers switch together and the jobs run on" {
	cancel_all_jobs
	load_cluster
	new_munge_key "$FILES/munge/munge.key"
	change munge "${EVERY_HOST[@]}"
	on ctl slurm-init apply --force munge
	rotated
	assert_unharmed
}

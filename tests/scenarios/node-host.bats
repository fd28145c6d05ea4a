#!/usr/bin/env bats
# What a node's container does in place of its host: it logs for slurmstepd, reboots, and watches slurmd.

load ../lib/busy

setup_file() {
	open_cluster
	echo ReturnToService=0 >"$WORK/more.conf"
	boot_busy_cluster
}

teardown() {
	show_logs_on_failure
	cancel_all_jobs
}

@test "slurmstepd's errors are in the container's log once, also with a SlurmdLogFile, and no job can forge one" {
	submit -p every -w n1 -o /nowhere/first --wrap true
	await_log n1 'slurmstepd-log: ?1.batch? error: *IO setup failed'
	add_conf SlurmdLogFile=/var/log/slurmd.log
	change slurm ctl
	await on c1 test -s /var/log/slurmd.log
	submit -w c1 -o /nowhere/second --wrap true
	await_log c1 'slurmstepd-log: ?2.batch? error: *IO setup failed'
	same "$(logs c1 | grep -c 'IO setup failed')" 1
	omits 'slurmstepd-log: *slurmd version' logs c1
	fails_with 'Permission denied' as_user c1 logger --socket-errors=on -t slurmstepd forged
}

@test "a reboot waits for the job, ends the container, and a new one brings a dynamic node back" {
	local job
	job=$(start_job -p every -w n1)
	on ctl scontrol reboot asap n1
	await_node n1 'draining@'
	prints 'RUNNING 0' job_history "$job"
	on ctl scancel "$job"
	await_clean_exit n1
	mentions 'Slurm asks for a reboot' logs n1
	prints 'reboot^' node_state n1
	replace n1
	await_node n1 idle
	runs_a_job_in_every n1
}

runs_a_job_in_every() { prints "$1" hosts_of_job ctl -p every -w "$1"; }

@test "a static node returns when its container is started again, and its jobs then outlive a reload and a restart" {
	local job
	on ctl scontrol reboot c1
	await_clean_exit c1
	engine start "$CLUSTER-c1"
	await_node c1 idle
	job=$(start_job -w c1)
	on ctl slurm-init apply slurm
	on c1 slurm-init restart slurmd
	runs_a_job_in_every c1
	prints 'RUNNING 0' job_history "$job"
}

@test "a node with its own copy returns in the state that was asked for, though the controller was away at its start" {
	on ctl scontrol reboot nextstate=down reason=firmware c2
	await_clean_exit c2
	discard c2
	on ctl slurm-init stop slurmctld
	boot c2 compute
	on ctl slurm-init start slurmctld
	await_node c2 down
	mentions firmware node_reason c2
}

@test "the watchdog finds a slurmd that has its own Port, or listens on one address only" {
	local pid
	add_conf 'NodeName=c3 Port=7000' CommunicationParameters=NoInAddrAny
	publish slurm ctl
	on ctl slurm-init apply --force slurm
	settings c3 <<<'s6: {slurmd: {watchdog: {interval: 200ms, failures: 2, exec: [sh, -c, "slurm-init-hook probe-slurmd && echo >>/run/probed"]}}}'
	boot c3 compute
	pid=$(pid_of c3 slurmd)
	await on c3 awk 'END { exit NR < 5 }' /run/probed
	fails_with 'Connection refused' on c3 bash -c ': </dev/tcp/127.0.0.1/7000'
	prints "$pid" pid_of c3 slurmd
}

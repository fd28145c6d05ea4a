#!/usr/bin/env bats
# Harm that a start of slurmctld does not show: limits that bite later, preemption, and the wiring.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/busy

BASE=(OverTimeLimit=60 ResvOverRun=60 JobAcctGatherType=jobacct_gather/linux)

setup_file() {
	open_cluster
	printf '%s\n' "${BASE[@]}" >"$WORK/more.conf"
	boot_busy_cluster
	remember_queue
}

teardown() {
	show_logs_on_failure
	cancel_every_job
	restore_busy_config
}

is_past() { (($(on ctl env SLURM_TIME_FORMAT=%s squeue -h -j "$1" -o %e) < EPOCHSECONDS)); }

# Otherwise it would be the gate that holds the change, and in the words of the same rules.
save_state() { on ctl scontrol reconfigure; }

@test "less overtime is held while a job is in overtime, for the cluster and for its partition" {
	job=$(run_as_nobody -t 5 -w c1)
	conf 's/^OverTimeLimit=.*/OverTimeLimit=50/'
	goes_live OverTimeLimit
	on ctl scontrol update "JobId=$job" EndTime=now+1
	await is_past "$job"
	save_state
	conf '/^OverTimeLimit/d'
	is_held "job $job (nobody) would be killed"
	conf 's/Default=YES/& OverTimeLimit=30/'
	is_held "slurm.conf:18: job $job (nobody) would be killed: it runs past its time limit"
	conf 's/^PartitionName=batch.*/& OverTimeLimit=0/'
	goes_live
	conf '/^OverTimeLimit/d'
	is_held "job $job"
	on ctl scancel "$job"
	await_watch ctl slurm applied OverTimeLimit
}

@test "a shorter ResvOverRun is held while a job would outlast its reservation" {
	on ctl scontrol create reservation ReservationName=brief Nodes=n1 Users=-slurm StartTime=now Duration=10
	job=$(run_as_nobody -p every --reservation brief -t 40)
	save_state
	conf 's/^ResvOverRun=.*/ResvOverRun=5/'
	is_held "job $job (nobody) would be killed: it runs past the end of its reservation"
	conf 's/^ResvOverRun=.*/ResvOverRun=45/'
	goes_live ResvOverRun
	on ctl scancel "$job"
	await on ctl scontrol delete ReservationName=brief
}

@test "OverMemoryKill is held only while a job uses more memory than it asked for" {
	# Without this, Slurm cannot measure another user's processes.
	replace n1 --cap-add SYS_PTRACE
	await_node n1 idle
	run_as_nobody -p every -w n1 --mem 50
	job=$(submit_as_nobody -p every -w n1 --mem 5 --wrap 'exec perl -e "\$x = q(x) x 30e6; \$0 = q(greedy); sleep 3600"')
	await on n1 pgrep -x greedy
	save_state
	add_conf JobAcctGatherParams=OverMemoryKill
	is_held "job $job (nobody) would be killed: it uses more memory than it asked for"
	add_conf JobAcctGatherParams=OverMemoryKill
	on ctl scancel "$job"
	await_watch ctl slurm applied JobAcctGatherParams
	add_conf VSizeFactor=1
	is_held 'would be killed: it uses more memory'
}

@test "lower limits on steps and tasks, and killing jobs with a dead dependency, are held for those jobs" {
	job=$(run_as_nobody -w c1 -n 2)
	failed=$(submit_as_nobody -w c2 --wrap false)
	orphan=$(submit_as_nobody -d "afterok:$failed" --wrap true)
	await prints DependencyNeverSatisfied on ctl squeue -h -j "$orphan" -o %r
	save_state
	add_conf MaxStepCount=1
	is_held "job $job (nobody) could be refused further steps"
	add_conf MaxTasksPerNode=1
	is_held "job $job (nobody) could start no further step"
	add_conf DependencyParameters=kill_invalid_depend
	is_held "job $orphan (nobody) would be removed from the queue"
	conf 's/Default=YES/& AllocNodes=c2/'
	is_held "job $orphan (nobody) could never start: AllocNodes"
	add_conf SlurmdTimeout=2
	is_held "job $job (nobody) could be killed: one missed ping"
	conf 's/sched_interval=1/sched_interval=-1,bf_interval=-1/'
	is_held 'slurm.conf:10: no batch job would start'
	conf 's/Default=YES/& AllocNodes=c[1-2]/'
	add_conf SlurmdTimeout=60 MaxStepCount=1000 MaxTasksPerNode=2
	goes_live
}

@test "a lower MaxArraySize is held while an array has a task with a higher index" {
	array=$(queue_as_nobody -a 2,40-50%3)
	save_state
	add_conf MaxArraySize=50
	is_held "job ${array}_* (nobody) could no longer be named by its index"
	add_conf MaxArraySize=51
	goes_live MaxArraySize
}

@test "preemption is held while a pending job would preempt a running one" {
	preemption() {
		conf 's/^PartitionName=batch.*/& PriorityTier=5/'
		add_conf PreemptType=preempt/partition_prio PreemptMode=CANCEL
	}
	victim=$(run_as_nobody -w c1 -n 2)
	urgent=$(submit_as_nobody -p batch -w c1 --wrap true)
	save_state
	preemption
	is_held "job $victim (nobody) would be preempted: the pending job $urgent would take its place"
	on ctl scancel "$urgent"
	await_watch ctl slurm applied PreemptType
	prints RUNNING job_state "$victim"
}

@test "a partition made with scontrol keeps its settings" {
	add_conf PreemptType=preempt/partition_prio PreemptMode=REQUEUE
	goes_live
	on ctl scontrol create PartitionName=mine Nodes=c2 PreemptMode=OFF MaxCPUsPerSocket=1 ExclusiveUser=YES \
		JobDefaults=DefCpuPerGPU=1,DefMemPerGPU=7 MaxTime=90 PowerDownOnIdle=YES
	on ctl scontrol create PartitionName=plain Nodes=c2
	queue_as_nobody -p mine,plain
	before=$(on ctl scontrol -o show partition mine)
	add_conf PreemptType=preempt/partition_prio PreemptMode=CANCEL
	goes_live 'mine, made with scontrol, is kept'
	prints "$before" on ctl scontrol -o show partition mine
	mentions PreemptMode=CANCEL on ctl scontrol show partition plain
}

@test "an address at which clients would not find the controller is turned away" {
	for line in 'SlurmctldHost=ctl(ctl-typo)' $'SlurmctldHost=ctl\\nSlurmctldAddr=nowhere'; do
		conf "s/^SlurmctldHost=.*/$line/"
		change slurm ctl
		await_watch ctl slurm rejected "slurm.conf:[23]: the controller's address * does not resolve"
		busy_config
	done
	conf 's/^SlurmctldHost=.*/&(c1)/'
	is_held 'the controller does not answer at c1'
	for address in 127.0.0.1 0.0.0.0; do
		conf "s/^SlurmctldHost=.*/&($address)/"
		is_held "$address is a loopback address"
	done
	add_conf AuthInfo=socket=/nope
	is_held 'slurm.conf:*no client would reach the controller'
	add_conf CommunicationParameters=EnableIPv6,DisableIPv4
	is_held 'no client would reach the controller'
	add_conf CommunicationParameters=keepalivetime=0
	is_held 'clients would lose answers'
	conf "s/^SlurmctldHost=.*/&($(cluster_subnet).10)/"
	goes_live SlurmctldHost
}

@test "so is an edit that would cut nodes off" {
	conf '/enable_configless/d'
	is_held 'configless nodes could no longer fetch their config: c1, c2, n1'
	conf 's/^NodeName=c1.*/& NodeAddr=c2/'
	is_held "c1 would be cut off*another host's"
	conf 's/^NodeName=c2.*/& Port=7000/'
	is_held 'c2 would be cut off'
	conf "s/^NodeName=c1.*/& NodeAddr=$(cluster_subnet).12/"
	goes_live NodeName=c1
}

@test "a change that cuts clients off only once it is live is rolled back" {
	# This scontrol cannot reach the controller with the new config, but only once that is live.
	install -D -m 755 /dev/stdin "$WORK/ctl/shims/scontrol" <<-'END'
		#!/bin/sh
		[ "$1" = ping ] && [ "$(readlink -f "$SLURM_CONF")" = "$(readlink -f /etc/slurm/slurm.conf)" ] &&
			grep -q cuts-off "$SLURM_CONF" && exit 1
		exec /usr/bin/scontrol "$@"
	END
	settings ctl <<<'watch: {slurm: {env: {PATH: "/config/shims:/usr/sbin:/usr/bin"}}}'
	await on ctl slurm-init settle
	add_conf TCPTimeout=3 '# cuts-off'
	change slurm ctl
	await_watch ctl slurm rejected 'clients reach the controller with the old config, but not with the new'
	await prints '2 sec' setting TCPTimeout
}

@test "the tenant's block passes the same checks, and settle prints warnings" {
	job=$(run_as_nobody -w c1 -L matlab:1)
	save_state
	put extra/extra.conf <<<Licenses=other:1
	change extra ctl
	await_watch ctl extra held "job $job (nobody) would lose a license"
	put extra/extra.conf <<<LaunchParameters=use_interactiv_step
	publish extra ctl
	mentions 'extra: applied*warning: extra.conf:1: LaunchParameters has no option use_interactiv_step' on ctl slurm-init settle extra
	rm "$FILES/extra/extra.conf"
	change extra ctl
}

@test "a good edit is held, naming the volume, while the state cannot be written" {
	on ctl chmod a-w /var/lib/slurm/slurmctld
	conf 's/^MinJobAge=.*/MinJobAge=111/'
	change slurm ctl
	await_watch ctl slurm held 'cannot write to the state directory /var/lib/slurm/slurmctld*volume'
	omits slurm.conf field ctl .watch.slurm.reason
	on ctl chmod u+w /var/lib/slurm/slurmctld
	await_watch ctl slurm applied MinJobAge
}

@test "PrologSlurmctld is named only while it has scripts, even if slurm.conf is rejected meanwhile" {
	omits /prolog-slurmctld on ctl scontrol show config
	add_conf MinJobAg=1
	change slurm ctl
	put prolog-slurmctld/mark <<<'touch "/run/prolog-ran-$SLURM_JOB_ID"'
	publish prolog-slurmctld ctl
	on ctl slurm-init settle prolog-slurmctld
	on ctl test -e "/run/prolog-ran-$(run_as_nobody -p every -w n1)"
	rm "$FILES/prolog-slurmctld/mark"
	publish prolog-slurmctld ctl
	on ctl slurm-init settle prolog-slurmctld
	omits /prolog-slurmctld on ctl scontrol show config

	cancel_every_job
	engine stop "$CLUSTER-ctl"
	put prolog-slurmctld/mark <<<'touch "/run/prolog-ran-$SLURM_JOB_ID"'
	publish prolog-slurmctld ctl
	engine start "$CLUSTER-ctl"
	await_ready ctl
	on ctl test -e "/run/prolog-ran-$(run_as_nobody -w c1)"
}

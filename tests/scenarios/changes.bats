#!/usr/bin/env bats
# Valid and invalid edits on a cluster with running and pending jobs. None may do it any harm.

load ../lib/slurm

setup_file() {
	open_cluster
	boot_cluster
	load_cluster
}

teardown() {
	show_logs_on_failure
	restore_config
}

# applied GLOB: the controller has taken it, with this in its note, and not by a restart.
applied() {
	await_watch ctl slurm applied "$1"
	same "$(field ctl .services.slurmctld.restarts)" 0
}

# rejected GLOB [HOST...]: deliver the edit in that order. The controller rejects it, whatever the
# nodes make of their copies.
rejected() {
	deliver "${@:2}"
	await_watch ctl slurm rejected "$1"
	contains "$(logs ctl)" "error: watch slurm: rejected: *$1"
	assert_unharmed
	reset_slurm_files
}

partitions() { on ctl sinfo -h -a -o '%R:%N' | sort -u | xargs; }

@test "ordinary settings are applied by a reconfigure, and the log says which decided" {
	conf 's/^MinJobAge=.*/MinJobAge=120/'
	add_conf DebugFlags=Backfill TreeWidth=64 ResumeRate=100
	deliver
	applied 'reconfigure, for DebugFlags, MinJobAge, ResumeRate, TreeWidth'
	contains "$(logs ctl)" 'applied *: reconfigure, for DebugFlags, MinJobAge'
	same "$(setting TreeWidth)" 64
	assert_unharmed
}

@test "a partition is added, resized, and removed while empty" {
	add_conf 'PartitionName=spare Nodes=c1'
	deliver "${CONTROLLER_LAST[@]}"
	same "$(partitions)" 'batch:c[1-2] main:c[1-2] spare:c1'
	conf 's/spare Nodes=c1/spare Nodes=c[1-2]/'
	deliver "${CONTROLLER_LAST[@]}"
	contains "$(partitions)" 'spare:c?1-2?'
	conf '/spare/d'
	deliver "${CONTROLLER_LAST[@]}"
	applied PartitionName=spare
	same "$(partitions)" 'batch:c[1-2] main:c[1-2]'
	assert_unharmed
}

@test "a node is added and runs jobs, then is removed while idle" {
	add_conf 'NodeName=c3 CPUs=1' 'PartitionName=third Nodes=c3'
	deliver
	boot c3 compute
	same "$(on login timeout 30 srun -p third hostname)" c3
	await prints '' on ctl squeue -h -p third
	reset_slurm_files
	deliver login c1 ctl c2
	for host in "${EVERY_HOST[@]}"; do await_watch "$host" slurm applied; done
	omits c3 on ctl sinfo -h -a -N -o %N
	discard c3
	assert_unharmed
}

@test "a node with a running job is taken out of its partition but still defined" {
	conf 's/batch Nodes=.*/batch Nodes=c1/'
	deliver "${CONTROLLER_LAST[@]}"
	applied PartitionName=batch
	assert_unharmed
}

@test "JobCompLoc, a scheduler log and a Lua script that opens a log are not wrongly refused" {
	add_conf JobCompType=jobcomp/filetxt JobCompLoc=/var/lib/slurm/jobs.log \
		SlurmSchedLogFile=/var/lib/slurm/sched.log SlurmSchedLogLevel=1 JobSubmitPlugins=lua
	put slurm/job_submit.lua <<-'END'
		local log = assert(io.open("/var/lib/slurm/lua.log", "a"))
		function slurm_job_submit() log:write("seen\n"); log:flush(); return slurm.SUCCESS end
		function slurm_job_modify() return slurm.SUCCESS end
	END
	deliver
	applied JobCompLoc
	omits inconclusive field ctl .watch.slurm.note
	assert_unharmed
	on ctl grep -q seen /var/lib/slurm/lua.log
	on ctl grep -q COMPLETED /var/lib/slurm/jobs.log
}

@test "a partition may name a dynamic node, and MaxNodeCount may not crowd a busy one out" {
	put init/dynamic.yaml <<<'s6: {slurmd: {args: [-Z]}}'
	publish init c3
	boot c3 compute
	await mentions DYNAMIC_NORM on ctl scontrol show node c3
	add_conf 'PartitionName=dynamic Nodes=c3'
	deliver "${CONTROLLER_LAST[@]}"
	applied PartitionName=dynamic
	local job
	job=$(start_job -p dynamic)
	conf 's/^MaxNodeCount=.*/MaxNodeCount=2/'
	change slurm ctl
	await_watch ctl slurm held "job $job (ada) would be killed"
	on ctl scancel "$job"
	restore_config
	discard c3
	await on ctl scontrol delete NodeName=c3
	assert_unharmed
}

@test "what Slurm only warns of is applied, and the warning passed on" {
	add_conf FastSchedule=1 TopologyPlugin=topology/tree
	put slurm/topology.conf <<<'SwitchName=s1 Nodes=c[1-2],ghost'
	deliver
	applied 'slurm.conf:20: *FastSchedule*dropped FastSchedule'
	applied ghost
	assert_unharmed
}

@test "comments, spacing, line ends, letter case, a BOM and an Include cause no reconfigure" {
	local before
	before="$(pid_of ctl slurmctld) $(pid_of c1 slurmd)"
	grep '^NodeName' "$FILES/slurm/slurm.conf" | put slurm/parts/nodes.conf
	conf '0,/^NodeName.*/s//include \/etc\/slurm\/parts\/nodes.conf/; /^NodeName/d'
	conf 's/^MinJobAge=(.*)/\tminjobage = \1  # größer/; s/ Default=/ \\\n Default=/; s/$/\r/; 1s/^/\xef\xbb\xbf/'
	add_conf '# a comment' ''
	printf '# only a comment\r\n' >>"$FILES/slurm/gres.conf"
	deliver "${CONTROLLER_LAST[@]}"
	applied 'no setting changes'
	contains "$(on login cat /etc/slurm/slurm.conf)" '# a comment'
	same "$(pid_of ctl slurmctld) $(pid_of c1 slurmd)" "$before"
	assert_unharmed
}

@test "an unknown key is rejected with file and line, in every container" {
	add_conf MinJobAg=120
	rejected 'slurm.conf:20: unknown key MinJobAg; did you mean MinJobAge?'
	for host in c1 login; do await_watch "$host" slurm rejected 'slurm.conf:20: unknown key'; done
	contains "$(on ctl slurm-init status)" 'slurm *rejected*MinJobAg*correct the files'
	on ctl slurm-init ready
}

@test "a bad number, a removed key and an empty file are rejected with file and line" {
	add_conf 'Include more.conf'
	put slurm/more.conf <<<$'# comment\nKillWait=soon'
	rejected 'more.conf:2: *soon' "${CONTROLLER_LAST[@]}"
	add_conf AccountingStoreJobComment=YES
	rejected 'slurm.conf:20: *AccountingStoreFlags=job_comment' "${CONTROLLER_LAST[@]}"
	put slurm/slurm.conf </dev/null
	rejected 'slurm.conf:1: the file is empty' "${CONTROLLER_LAST[@]}"
}

@test "an Include of a missing file is rejected at once, and applied when the file comes" {
	add_conf 'Include late.conf'
	DEADLINE=10 deliver
	await_watch ctl slurm rejected 'slurm.conf:20: Include of late.conf, which is missing'
	assert_unharmed
	put slurm/late.conf <<<KillWait=41
	deliver
	same "$(setting KillWait)" '41 sec'
}

@test "a missing plugin is rejected, slurmd's too, and by the controller too" {
	add_conf SchedulerType=sched/nope
	rejected 'slurm.conf:20: SchedulerType names sched/nope' "${CONTROLLER_LAST[@]}"
	add_conf taskplugin=affinity,nope
	rejected 'slurm.conf:20: TaskPlugin names nope' "${CONTROLLER_LAST[@]}"
	await_watch c1 slurm rejected TaskPlugin
}

@test "a partition that names an unknown node or NodeSet is rejected" {
	add_conf 'PartitionName=p Nodes=c[1-2],c9'
	rejected 'slurm.conf:20: the partition p names c9'
	add_conf 'NodeSet=gpus Feature=gpu' 'PartitionName=p Nodes=gpu'
	rejected 'slurm.conf:21: the partition p names gpu,'
	add_conf 'PartitionName=DEFAULT Nodes=c9' 'PartitionName=p'
	rejected c9
}

@test "a malformed topology.conf, cgroup.conf, job_submit.lua or gres.conf is rejected" {
	add_conf TopologyPlugin=topology/tree
	put slurm/topology.conf <<<$'SwitchName=s1 Nodes=c1\nSwitchName=s2 Nods=c2'
	rejected 'topology.conf:2: unknown key Nods' "${CONTROLLER_LAST[@]}"
	echo ConstrainRam=yes >>"$FILES/slurm/cgroup.conf"
	rejected 'cgroup.conf:2: unknown key ConstrainRam' "${CONTROLLER_LAST[@]}"
	await_watch c1 slurm rejected 'cgroup.conf:2'
	add_conf JobSubmitPlugins=lua
	put slurm/job_submit.lua <<<$'function slurm_job_submit()\n  return ))\nend'
	rejected 'job_submit.lua:2:' "${CONTROLLER_LAST[@]}"
	put slurm/gres.conf <<<'Name=gpu Flie=/dev/null'
	rejected 'gres.conf:1: unknown key Flie; did you mean File?' "${CONTROLLER_LAST[@]}"
}

@test "a SlurmctldHost that is no longer this host is rejected with both names" {
	conf 's/^SlurmctldHost=.*/SlurmctldHost=lab/'
	rejected 'SlurmctldHost is lab, but this container?s hostname is ctl'
	await_watch c1 slurm held 'new address waits'
}

@test "what a node lacks is rejected on that node: cgroups, a device, a prolog" {
	conf 's/linuxproc/cgroup/'
	deliver "${CONTROLLER_LAST[@]}"
	await_watch c1 slurm rejected 'slurm.conf:6: ProctrackType needs cgroups'
	assert_unharmed
	reset_slurm_files
	put slurm/gres.conf <<<$'NodeName=c1 Name=gpu File=/dev/nvidia0\nNodeName=c2 Name=gpu File=/dev/null'
	deliver "${CONTROLLER_LAST[@]}"
	await_watch c1 slurm rejected 'gres.conf:1: this node has no device /dev/nvidia0'
	await_watch c2 slurm applied
	assert_unharmed
	reset_slurm_files
	add_conf Prolog=/opt/missing.sh
	deliver "${CONTROLLER_LAST[@]}"
	await_watch c1 slurm rejected 'slurm.conf:20: Prolog /opt/missing.sh cannot be run here'
	assert_unharmed
}

@test "the jobs of a partition made with scontrol survive reconfigures and a restart" {
	local job
	on ctl scontrol create PartitionName=adhoc Nodes=c1 MaxTime=90
	job=$(submit -p adhoc --begin now+1day --wrap true)
	for age in 77 78; do
		conf "s/^MinJobAge=.*/MinJobAge=$age/"
		deliver
		applied 'adhoc, made with scontrol, is kept for its jobs'
	done
	on ctl scontrol reconfigure
	on ctl slurm-init stop slurmctld
	on ctl slurm-init start slurmctld
	same "$(job_state "$job")" PENDING
	contains "$(on ctl scontrol show partition adhoc)" 'MaxTime=01:30:00* Nodes=c1'
	on ctl scancel "$job"
	restore_config
	omits adhoc partitions
	assert_unharmed
}

@test "a required SPANK plugin that is missing is rejected wherever jobs start or run" {
	put slurm/plugstack.conf <<<$'optional /nope/a.so\nrequired /nope/b.so x=1'
	deliver c1 c2 login
	for host in c1 login; do await_watch "$host" slurm rejected 'plugstack.conf:2: the required plugin /nope/b.so'; done
	assert_unharmed
}

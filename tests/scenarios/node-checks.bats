#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts expand their own variables
# Configless nodes check a change before it goes live, and keep the config that works.

load ../lib/link

setup_file() {
	open_cluster
	boot_linked_cluster
	run_as_nobody -w c1 >"$WORK/job-c1"
	run_as_nobody -p every -w n1 >"$WORK/job-n1"
	remember_queue
}

teardown() {
	show_logs_on_failure
	restore_busy_config || return
	await nodes_in_service || return
	await all_are_current
}

# install_script HOST PATH: one that does nothing.
install_script() { on "$1" sh -c 'mkdir -p "$(dirname "$1")" && echo "#!/bin/sh" >"$1" && chmod 755 "$1"' sh "$2"; }

# name_task_prolog PATH: one that every node has, in a change that goes live.
name_task_prolog() {
	local host
	for host in c1 c2 n1; do install_script "$host" "$1"; done
	add_conf "TaskProlog=$1"
	change slurm ctl
	await all_are_current
}

force() {
	change slurm ctl
	on ctl slurm-init apply --force slurm
}

@test "a script that some nodes lack holds the change, which goes live once they have it" {
	install_script c2 /opt/site/task.sh
	put slurm/more.conf <<<$'# ours\nTaskProlog=/opt/site/task.sh'
	add_conf 'Include more.conf'
	publish slurm ctl
	fails_with 'held: c1, n1 would refuse it: more.conf:2: TaskProlog /opt/site/task.sh cannot be run here' on ctl slurm-init settle
	omits TaskProlog fetched_conf c2
	install_script c1 /opt/site/task.sh
	await mentions 'held: n1 would refuse' field ctl '.watch.slurm | "\(.state): \(.reason)"'
	install_script n1 /opt/site/task.sh
	await_watch ctl slurm applied
	await all_are_current
	prints c1 as nobody login srun -D / -w c1 hostname
}

@test "plan asks the nodes too, and nodes are grouped by their reasons" {
	install_script c1 /opt/plan/prolog.sh
	install_script n1 /opt/plan/epilog.sh
	add_conf Prolog=/opt/plan/prolog.sh Epilog=/opt/plan/epilog.sh
	tar -cf "$WORK/tree.tar" -C "$FILES" slurm
	run -1 engine exec -i "$CLUSTER-ctl" slurm-init plan - <"$WORK/tree.tar"
	contains "$output" 'c2, n1 would refuse it: slurm.conf:*: Prolog /opt/plan/prolog.sh'
	contains "$output" 'c1, c2 would refuse it: slurm.conf:*: Epilog /opt/plan/epilog.sh'
}

@test "what would break slurmd, its jobs or a client is held" {
	put slurm/plugstack.conf <<<'required /usr/lib/nope.so'
	is_held 'c1, c2, login, n1 would refuse it: plugstack.conf:1: the required plugin /usr/lib/nope.so'
	add_conf TaskProlog=/usr/share
	is_held 'c1, c2, n1 would refuse it: *TaskProlog /usr/share cannot be run here (Is a directory)'
	put slurm/plugstack.conf <<<'required /usr/bin/true'
	is_held 'c1, c2, login, n1 would refuse it: plugstack.conf: its plugins do not load here*/usr/bin/true'
	echo 'Name=nic File=/dev/nope0' >>"$FILES/slurm/gres.conf"
	is_held 'c1, c2, n1 would refuse it: gres.conf:2: this node has no device /dev/nope0'
	conf 's|task/none|task/affinity|'
	is_held 'c1, c2, n1 would refuse it: *CAP_SYS_NICE'
	conf 's/linuxproc/cgroup/'
	is_held 'c1, c2, n1 would refuse it: *ProctrackType needs cgroups'
	put slurm/cgroup.conf <<<CgroupPlugin=nope
	is_held 'would refuse it: cgroup.conf:1: CgroupPlugin must be'
	conf 's/^NodeName=c2.*/& RestrictedCoresPerGPU=1/'
	is_held ' c2 would refuse it: *RestrictedCoresPerGPU needs'
	put slurm/task.py <<<'#!/usr/bin/nope3'
	add_conf TaskProlog=/etc/slurm/task.py
	is_held 'c1, c2, n1 would refuse it: task.py:1: its interpreter'
}

@test "config_overrides stays while a node is smaller than its line says" {
	add_conf SlurmdParameters=config_overrides
	conf '/^NodeName=c2/s/RealMemory=100/RealMemory=100000000/'
	cp "$FILES/slurm/slurm.conf" "$WORK/oversized"
	goes_live
	await all_are_current
	sed /config_overrides/d "$WORK/oversized" >"$FILES/slurm/slurm.conf"
	is_held ' c2 would refuse it: *the node would be invalid: it has RealMemory=100000000'
}

@test "a fault that a node has already, or a drained node's refusal, holds nothing" {
	local host
	name_task_prolog /opt/old/task.sh
	on c2 rm /opt/old/task.sh
	add_conf KillWait=41 TmpFS=/var/tmp
	change slurm ctl
	await_watch ctl slurm applied
	await all_are_current
	on ctl scontrol update NodeName=c2 State=DRAIN Reason=mine
	for host in c1 n1; do install_script "$host" /opt/old/prolog.sh; done
	add_conf Prolog=/opt/old/prolog.sh
	change slurm ctl
	await_watch ctl slurm applied
	await_member c2 refused
	prints mine node_reason c2
	await prints 'drained mine' field c2 '.node | "\(.slurmState) \(.slurmReason)"'
	install_script c2 /opt/old/prolog.sh
	await_member c2 current
	prints mine node_reason c2
	on ctl scontrol update NodeName=c2 State=RESUME
}

@test "after a forced change a node keeps the config that works, drains, and says so" {
	local before restarts
	restarts=$(field n1 .services.slurmd.restarts)
	echo 'Name=nic File=/dev/nope0' >>"$FILES/slurm/gres.conf"
	force
	await_member n1 refused
	await_watch n1 slurm rejected 'no device /dev/nope0'
	await mentions 'slurm-init: cannot run jobs: *nope0' node_reason n1
	omits nope0 on n1 cat /run/slurm/conf/gres.conf
	await mentions 'slurm-init: cannot run jobs: *nope0' node_reason c2
	await mentions SlurmdStartTime=2 node n1

	settings n1 <<<'compute: {staticFeatures: [ib]}'
	await_watch n1 slurm-node held 'slurmd would have to restart*nope0'
	before=$(pid_of n1 slurmd)
	send KILL n1 "$before"
	await_restart n1 slurmd "$before"
	# With slurmd down there is nothing to protect, so the settings may take one more restart.
	await_service n1 slurmd ready
	prints true field n1 ".services.slurmd.restarts <= $restarts + 2"
	prints n1 as nobody c1 srun -D / --overlap --jobid "$(<"$WORK/job-n1")" hostname

	restore_busy_config
	await_watch n1 slurm-node applied
	await mentions 'AvailableFeatures=ib ' node n1
}

@test "a new container that cannot run the config in force drains itself until it can" {
	name_task_prolog /opt/new/task.sh
	join n2
	await_member n2 refused
	await mentions 'slurm-init: cannot run jobs: *TaskProlog' node_reason n2
	install_script n2 /opt/new/task.sh
	await_node n2 idle
	await_member n2 current
	terminate n2
	await_clean_exit n2
	on ctl scontrol delete NodeName=n2
	discard n2
}

@test "scripts in /config/slurm run on configless nodes, whatever their mode and line ends" {
	printf '#!/bin/sh\r\necho "export FROM_PROLOG=one \\"#\\" $(id -un)"\r\n' | put slurm/task.sh
	put slurm/bin/health <<<'touch /tmp/health'
	put slurm/prolog.sh <<<'touch "/tmp/prolog-$SLURM_JOB_ID"'
	put slurm/srun.sh <<<'echo "before $*"'
	put slurm/resv.sh <<<'touch "/run/resv-$1"'
	chmod -R a-x+X "$FILES/slurm"
	add_conf TaskProlog=/etc/slurm/task.sh HealthCheckProgram=/config/slurm/bin/health HealthCheckInterval=1 \
		Prolog=/etc/slurm/prolog.sh SrunProlog=srun.sh ResvProlog=/etc/slurm/resv.sh
	change slurm ctl
	await all_are_current
	prints $'before printenv FROM_PROLOG\none "#" nobody' as nobody login srun -D / -w c2 printenv FROM_PROLOG
	on c2 sh -c 'ls /tmp/prolog-*'
	await on n1 test -e /tmp/health
	on ctl scontrol create reservation ReservationName=r Nodes=c2 Users=root StartTime=now Duration=1
	await on ctl test -e /run/resv-r
	on ctl scontrol delete ReservationName=r

	put slurm/task.sh <<<'echo export FROM_PROLOG=two'
	change slurm ctl
	await_watch ctl slurm applied 'reconfigure, for scripts'
	await mentions two as nobody login srun -D / -w c2 printenv FROM_PROLOG
}

@test "a node that is cut off blocks nothing, is shown, and catches up on its return" {
	cut_off c2
	add_conf TmpFS=/var/tmp
	change slurm ctl
	await_watch ctl slurm applied 'not checked by c2, which did not answer'
	await_member c2 silent
	await_watch c2 slurm waiting 'the controller cannot be reached'
	omits /var/tmp fetched_conf c2
	reconnect c2
	await all_are_current
	mentions TmpFS=/var/tmp fetched_conf c2
	await_watch c2 slurm applied
}

@test "a new SlurmctldPort takes every container along, and a new AuthType is held" {
	cancel_every_job
	await prints '' queue
	remember_queue
	add_conf AuthType=auth/slurm CredType=cred/slurm
	head -c 1024 /dev/urandom | put slurm/slurm.key
	is_held 'c1, c2, login, n1 would refuse it: *auth/slurm needs a slurm.key'
	add_conf SlurmctldPort=7817 SlurmdPort=7818
	change slurm ctl
	await_watch ctl slurm applied 'restart, for'
	await all_are_current
	await prints 'c1 c2 n1' hosts_of_job login -p every -N3
	discard c2
	publish munge c2
	launch c2 compute -e SLURM_CONF_SERVER=ctl
	await runs_a_job c2
}

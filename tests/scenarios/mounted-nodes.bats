#!/usr/bin/env bats
# shellcheck disable=SC2016 # for the shells inside
# Nodes with their own copy of the config check the controller's changes too, and move with it.

load ../lib/link

setup_file() {
	open_cluster
	boot c1 compute --tmpfs /run:rw,noexec
	boot c2 compute --tmpfs /dev/extra
	boot_controller
	boot login login
	await nodes_in_service
	for host in c1 c2 login; do await_member "$host" current; done
	load_cluster
}

teardown() {
	show_logs_on_failure
	restore_config || return
	assert_unharmed
}

@test "a change that one node refuses goes live on none, until that node can take it" {
	on c1 sh -c 'echo "#!/bin/sh" >/opt/task.sh && chmod 755 /opt/task.sh'
	add_conf TaskProlog=/opt/task.sh
	deliver
	await_watch ctl slurm held 'c2 would refuse it'
	await_watch c1 slurm held 'this change waits until the controller runs it'
	await_watch c2 slurm rejected TaskProlog
	on c2 sh -c 'echo "#!/bin/sh" >/opt/task.sh && chmod 755 /opt/task.sh'
	await_watch ctl slurm applied
	for host in c1 c2 login; do
		await_watch "$host" slurm applied
		await_member "$host" current
	done
}

@test "a node does not take a change that the controller has turned away, when the correction is late" {
	add_conf NodeFeaturesPlugins=node_features/helpers
	deliver ctl c1
	await_watch ctl slurm rejected helpers.conf
	await_watch c1 slurm held 'this change waits until the controller runs it'
	conf /^NodeFeaturesPlugins/d
	add_conf TmpFS=/var/tmp
	deliver ctl c2
	await_watch ctl slurm applied
	await_member c2 current
	fails_with 'this change waits until the controller runs it' on c1 slurm-init settle slurm
	deliver c1 login
	for host in c1 login; do await_member "$host" current; done
}

@test "a running job does not learn of a controller's address that its node has only checked" {
	local job
	job=$(as nobody login sbatch --parsable -o /dev/null -D / -w c2 --wrap 'touch /tmp/began; until [ -e /tmp/end ]; do sleep 0.1; done')
	await on c2 test -e /tmp/began
	add_conf SlurmctldAddr=nope
	deliver
	await_watch ctl slurm rejected 'nope does not resolve'
	await_watch c2 slurm held "the controller's new address waits"
	on c2 touch /tmp/end
	await prints COMPLETED job_state "$job"
}

@test "a node whose copy is late is behind" {
	add_conf KillWait=47
	deliver ctl c1 login
	await_member c1 current
	prints 'behind its mounted files are not those that the controller runs' member c2 ' | "\(.state) \(.reason)"'
	deliver c2
	await prints "current $(field ctl .watch.slurm.applied)" member c2 ' | "\(.state) \(.applied)"'
}

@test "reserved CPUs change on the node only when the controller has changed them" {
	conf '/^NodeName=c1/s/$/ CpuSpecList=1/'
	deliver login c2 c1
	await_watch c1 slurm held "this node's reserved CPUs waits"
	deliver ctl
	await_watch c1 slurm applied
	await nodes_in_service
}

@test "a script in /config/slurm runs with no execute bit and on a noexec /run" {
	put slurm/task.sh <<<'. "$(dirname "$0")/lib.sh"'
	put slurm/lib.sh <<<'echo export FROM_PROLOG=beside'
	add_conf TaskProlog=/etc/slurm/task.sh
	deliver
	await_member c1 current
	prints beside as nobody login srun -D / -w c1 printenv FROM_PROLOG
}

@test "a working slurmd is not restarted for new settings when it could not start again" {
	local before
	on c2 touch /dev/extra/nic
	echo 'NodeName=c2 Name=nic File=/dev/extra/nic' >>"$FILES/slurm/gres.conf"
	deliver
	await_member c2 current
	on c2 rm /dev/extra/nic
	before=$(field c2 .services.slurmd.restarts)
	settings c2 <<<'compute: {switchPath: a/b}'
	await_watch c2 slurm-node held 'slurmd would have to restart*/dev/extra/nic'
	prints "$before" field c2 .services.slurmd.restarts
	settings c2 <<<''
	await_watch c2 slurm-node applied
}

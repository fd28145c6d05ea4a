#!/usr/bin/env bats
# Nodes with no copy of their own, which get only what the controller has accepted.

load ../lib/slurm

setup_file() {
	open_cluster
	grep '^NodeName' "$FILES/slurm/slurm.conf" | put slurm/deep/nodes.conf
	conf '/^NodeName/d'
	add_conf SlurmctldParameters=enable_configless 'Include /etc/slurm/deep/nodes.conf'
	cp -r "$FILES/slurm" "$WORK/base"
	boot_controller
	for host in c1 c2 login; do
		publish munge "$host"
		launch "$host" "$([[ $host == login ]] && echo login || echo compute)" -e SLURM_CONF_SERVER=ctl
		await_ready "$host"
	done
	await nodes_in_service
	load_cluster
}

teardown() {
	show_logs_on_failure
	cp "$WORK/base/slurm.conf" "$FILES/slurm/"
	publish slurm ctl
	on ctl slurm-init apply slurm
}

@test "an absolute Include is flattened, so the nodes get it, and an edit reaches them" {
	add_conf KillWait=47
	change slurm ctl
	await on c1 grep -q KillWait=47 /run/slurm/conf/slurm.conf
	assert_unharmed
}

@test "sackd's copy follows each change, and one that it has missed" {
	await_service login sackd ready
	for wait in 41 42 43; do
		add_conf "KillWait=$wait"
		change slurm ctl
		await on login grep -q "KillWait=$wait" /run/slurm/conf/slurm.conf
	done
	same "$(field login .services.sackd.restarts)" 0
	on login slurm-init-hook probe-sackd
	on login sed -i s/KillWait=43/KillWait=42/ /run/slurm/conf/slurm.conf
	run -1 on login slurm-init-hook probe-sackd
	on login slurm-init restart sackd
	on login grep -q KillWait=43 /run/slurm/conf/slurm.conf
}

@test "a rejected edit never reaches a node" {
	add_conf TaskPlugin=task/nope
	change slurm ctl
	await_watch ctl slurm rejected
	on c1 slurm-init restart slurmd
	omits nope on c1 cat /run/slurm/conf/slurm.conf
	assert_unharmed
}

@test "a slurmd that cannot take a change carries on, and its status says so" {
	local before
	before=$(field c1 .services.slurmd.restarts)
	conf 's/linuxproc/cgroup/'
	change slurm ctl
	on ctl slurm-init apply --force slurm
	await_log c1 'slurmd refused its new configuration and runs on the old one'
	await_watch c1 slurm rejected cgroup
	conf 's/cgroup/linuxproc/'
	change slurm ctl
	await_watch c1 slurm applied
	await prints null field c1 .services.slurmd.reason
	prints "$before" field c1 .services.slurmd.restarts
	assert_unharmed
}

#!/usr/bin/env bats
# A controller and the node n2 on a newer Slurm than the nodes c1, c2 and n1 and the login container.

load ../lib/link

newer() { IMAGE_TAG=$NEWER_SLURM_TAG "$@"; }

setup_file() {
	local host
	open_cluster
	busy_config
	settings ctl <<<'controller: {watch: {topologyFileInterval: 0}}'
	newer boot_controller
	publish munge c1 c2 login
	for host in c1 c2; do launch "$host" compute -e SLURM_CONF_SERVER=ctl; done
	launch login login -e SLURM_CONF_SERVER=ctl
	join n1
	settings n2 <<<'compute: {switchPath: top/left}'
	newer join n2
	await nodes_in_service
	await all_are_current
	run_as_nobody -w c1 >/dev/null
	remember_queue
}

teardown() {
	show_logs_on_failure
	restore_busy_config || return
	await all_are_current
}

@test "status --cluster gives each container's Slurm release" {
	prints "$(slurm_version)" member n1 .slurm
	prints "$(newer slurm_version)" member n2 .slurm
	prints_other_than "$(slurm_version)" member n2 .slurm
}

@test "a key or a plugin that only the newer Slurm has is held, naming the older containers" {
	add_conf MetricsType=metrics/openmetrics
	is_held 'c1, c2, login, n1 would refuse it: slurm.conf:*MetricsType'
	add_conf PrologTimeout=300
	is_held 'c1, c2, login, n1 would refuse it: slurm.conf:*PrologTimeout'
	add_conf HttpParserType=http_parser/libhttp_parser
	is_held 'c1, c2, login, n1 would refuse it: slurm.conf:*HttpParserType'
}

@test "an edit that both releases know goes live on all" {
	add_conf TmpFS=/var/tmp
	goes_live
	await all_are_current
	await mentions TmpFS=/var/tmp fetched_conf n1
	await mentions TmpFS=/var/tmp fetched_conf n2
}

@test "a node's new switch path is followed, although the newer Slurm keeps its first InstanceId" {
	await mentions 'n2 top/left' on ctl cat /var/lib/slurm/init/roster/topology.conf
	settings n2 <<<'compute: {switchPath: top/right}'
	await mentions 'n2 top/right' on ctl cat /var/lib/slurm/init/roster/topology.conf
}

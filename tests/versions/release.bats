#!/usr/bin/env bats
# An upgrade from the last release, one container at a time, under running jobs. Each test goes on from the
# one before. c1 mounts the config, and the other nodes and the login container are configless.

load ../lib/link

released() { IMAGE_TAG=$RELEASE_TAG "$@"; }

setup_file() {
	open_cluster
	# The release has no /config/users.
	export ORDINARY_USER=65534:65534
	busy_config
	settings n1 <<<'compute: {group: old, switchPath: top/left}'
	settings n2 <<<'compute: {group: new, switchPath: top/right}'
	settings ctl <<<'{compute: {generateTopology: true}, controller: {watch: {topologyFileInterval: 0}}}'
	released boot_controller
	released boot c1 compute
	publish munge c2 login
	released launch c2 compute -e SLURM_CONF_SERVER=ctl
	released launch login login -e SLURM_CONF_SERVER=ctl
	released join n1
	await nodes_in_service
	start_lasting_jobs
}

# edit_reaches_all LINE
edit_reaches_all() {
	local host
	add_conf "$1"
	change slurm c1 ctl
	await_watch ctl slurm applied
	for host in c2 n1 n2 login; do await mentions "$1" fetched_conf "$host"; done
}

cluster_works() {
	lasting_jobs_are_unharmed
	prints 'c1 c2 n1 n2' hosts_of_job login -p every -N4
	await mentions 'n1 top/left*n2 top/right' on ctl cat /var/lib/slurm/init/roster/topology.conf
}

@test "a new node joins a released controller, takes its edits, and says that it is not asked" {
	join n2
	edit_reaches_all TmpFS=/var/tmp
	prints unasked field n2 .node.state
	await_watch n2 slurm applied
	cluster_works
}

@test "a new controller starts on the released one's volume, and lists the released nodes as unasked" {
	engine stop "$CLUSTER-ctl"
	remove_containers "$CLUSTER-ctl"
	boot_controller
	await_member n2 current
	for host in c1 c2 n1; do await_member "$host" unasked; done
	cluster_works
}

@test "its edits reach the released nodes, and its rehearsal and the new node's check protect them" {
	conf /^TmpFS/d
	edit_reaches_all TmpFS=/tmp
	await_watch ctl slurm applied 'not checked by c1, c2, n1, which never connected'
	cp "$FILES/slurm/slurm.conf" "$WORK/good"
	for edit in 'TaskProlog=/opt/nope:n2 would refuse' 'MaxJobCount=1:jobs 1 (nobody), 2 (nobody) would be killed'; do
		add_conf "${edit%%:*}"
		change slurm ctl
		await_watch ctl slurm held "${edit#*:}"
		cp "$WORK/good" "$FILES/slurm/slurm.conf"
	done
	change slurm ctl
	cluster_works
}

@test "a released node and login container are replaced by new ones, which connect" {
	terminate c2
	await_clean_exit c2
	remove_containers "$CLUSTER-c2" "$CLUSTER-login"
	launch c2 compute -e SLURM_CONF_SERVER=ctl
	launch login login -e SLURM_CONF_SERVER=ctl
	await_member c2 current
	await_member login current
	await nodes_in_service
	cluster_works
}

@test "the released controller comes back on the same volume, beside the new nodes" {
	engine stop "$CLUSTER-ctl"
	remove_containers "$CLUSTER-ctl"
	released boot_controller
	edit_reaches_all KillWait=41
	await_watch n2 slurm applied
	cluster_works
}

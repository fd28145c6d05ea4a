#!/usr/bin/env bats
# A controller and the node n2 on a newer Slurm than the nodes c1, c2 and n1 and the login container.

load ../lib/link
load ../lib/servers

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

topology() { on ctl scontrol show topology "$@"; }

@test "switch paths are merged into a site's topology.yaml, where the site's own placements win" {
	put slurm/topology.yaml <<-'END'
		- topology: fabric
		  cluster_default: true
		  tree:
		    switches:
		      - {switch: top, children: "mine"}
		      - {switch: mine, nodes: "c[1-2]"}
		- topology: anywhere
		  flat: true
	END
	goes_live
	await mentions 'SwitchName=right*Nodes=n2' topology
	mentions 'SwitchName=top*Switches=mine,right' topology
	printf '\357\273\277- topology: anywhere\r\n  cluster_default: true\r\n  flat: true\r\n' | put slurm/topology.yaml
	goes_live 'Topology=slurm-init'
	mentions 'SwitchName=right*Nodes=n2' topology slurm-init
	put slurm/topology.yaml <<<'- topology: [broken'
	change slurm ctl
	await_watch ctl slurm rejected 'topology.yaml:'
}

@test "a node with a Topology= of its own in --conf keeps its features and its group" {
	put slurm/topology.yaml <<<'- {topology: fabric, cluster_default: true, tree: {switches: [{switch: top, children: mine}, {switch: mine, nodes: "c[1-2]"}]}}'
	goes_live
	settings n3 <<<'{compute: {group: racked, staticFeatures: [ib]}, s6: {slurmd: {args: [--conf, "Topology=fabric:top:own Feature=nvme"]}}}'
	newer join n3
	mentions 'AvailableFeatures=group_racked,ib,nvme' node n3
	await mentions 'SwitchName=own*Nodes=n3' topology
	terminate n3
	await_clean_exit n3
	on ctl scontrol delete NodeName=n3
}

@test "the newer Slurm's old names for plugins are accepted, and a new NamespaceType is held under jobs" {
	for line in JobContainerType=job_container/tmpfs TopologyPlugin=topology/default; do
		busy_config
		add_conf "$line" PrologFlags=Contain
		put slurm/job_container.conf <<<BasePath=/tmp
		publish slurm lab
		mentions 'slurm: accepted' engine run --rm --network none -v "$WORK/lab:/config:ro" "$(newer image controller)" check
	done
	busy_config
	add_conf NamespaceType=namespace/tmpfs PrologFlags=Contain
	put slurm/job_container.conf <<<BasePath=/tmp
	is_held NamespaceType
}

@test "SlurmdHttpAuthParameters is held, since the newer slurmd would end for want of a plugin" {
	add_conf SlurmdHttpAuthParameters=jwks=/etc/hosts
	is_held 'n2 would refuse it: slurm.conf:*needs the plugin auth/jwt'
}

@test "an edit to the first of two PowerAction lines is a change" {
	for host in before after; do
		busy_config
		add_conf "PowerAction=nap Location=slurmctld Program=/bin/$([[ $host == before ]] && echo true || echo false)" \
			'PowerAction=wake Location=slurmctld Program=/bin/true'
		publish slurm "$host"
	done
	mentions 'action: reload*PowerAction' engine run --rm --network none -v "$WORK/after:/config:ro" -v "$WORK/before:/before:ro" \
		"$(newer image controller)" check --against /before
}

@test "a TLS key is kept secret, and a renewed certificate reconfigures" {
	put slurm/ctld_cert_key.pem <<<'tls-sesame'
	put slurm/ctld_cert.pem <<<'first'
	change slurm ctl
	await_watch ctl slurm applied
	assert_secret_kept ctl tls-sesame
	put slurm/ctld_cert.pem <<<'renewed'
	goes_live 'reconfigure, for*ctld_cert.pem'
}

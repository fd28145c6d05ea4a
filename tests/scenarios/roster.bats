#!/usr/bin/env bats
# Topology and partitions that follow the nodes, nodes that go for good, and a late controller.

load ../lib/nodes

setup_file() {
	open_cluster
	find_slurm
	conf 's/^MaxNodeCount=16/MaxNodeCount=56/'
	add_conf SlurmctldParameters=enable_configless 'PartitionName=every Nodes=ALL'
}

topology() { on ctl scontrol show topology | sed -E 's/ (Level|LinkSpeed)=[0-9]+//g' | sort; }
node_names() { on ctl scontrol -o show nodes | cut -d' ' -f1 | cut -d= -f2 | sort | xargs; }
partition_nodes() { on ctl sinfo -h -p "$1" -o %N; }
reconfigures() { logs ctl | may_find_nothing grep -c 'Relinquishing control to new child'; }

controller_settings() {
	local before
	before=$(field ctl .watch.init.applied)
	settings ctl
	await prints_other_than "$before" field ctl .watch.init.applied
}

# The controller's name is taken out of the container's hosts file, and put back by name_appears.
hide_name() { on "$1" sh -c 'cp /etc/hosts /tmp/hosts; grep -vw ctl /tmp/hosts >/etc/hosts'; }
name_appears() { on "$1" sh -c 'cat /tmp/hosts >/etc/hosts'; }

@test "configless nodes and logins wait for a controller, and a name, that come a minute late" {
	settings c1 <<<'compute: {group: old, switchPath: spine1/leaf1}'
	publish munge c1 login
	launch c1 compute -e SLURM_CONF_SERVER=ctl
	launch login login -e SLURM_CONF_SERVER=ctl
	launch_node n1 -e SLURM_INIT_NODE_GROUP=gpu -e SLURM_INIT_SWITCH_PATH=spine1/leaf1
	[[ $ENGINE != podman ]] || for host in n1 login; do hide_name "$host"; done
	await_ready login
	# These wait until the third test, as their controller's name does not resolve.
	for number in $(seq 50); do
		launch_node "w$number" -e SLURM_CONF_SERVER=late -e SLURM_INIT_NODE_GROUP=wave \
			-e "SLURM_INIT_SWITCH_PATH=spine2/rack$(((number - 1) / 25))"
	done
	DEADLINE=90 await_log n1 'waiting for [6-9]? s: the controller ctl cannot be reached'
	run -1 on n1 slurm-init ready
	boot_controller
	[[ $ENGINE != podman ]] || for host in n1 login; do name_appears "$host"; done
	await_ready n1
	await_ready c1
	await_service login sackd ready
	same "$(field n1 .services.slurmd.restarts)" 0
}

@test "each group gets a partition and each switch path a place, which sackd's copy has too" {
	await prints n1 partition_nodes gpu
	await prints c1 partition_nodes old
	await mentions 'SwitchName=leaf1 Nodes=c1,n1*SwitchName=no+switch Nodes=c2*SwitchName=spine1 *Switches=leaf1' topology
	await on login grep -q 'PartitionName=gpu' /run/slurm/conf/slurm.conf
	same "$(field login .services.sackd.restarts)" 0
	same "$(on login timeout 30 srun -p gpu printenv SLURM_TOPOLOGY_ADDR)" 'all+switches.spine1.leaf1.n1'
	start_job -p gpu >"$WORK/job"
}

@test "fifty nodes that join at once cause a few reconfigures, and disturb no job" {
	local before address
	before=$(reconfigures)
	address=$(on ctl hostname -I | xargs)
	for number in $(seq 50); do on "w$number" sh -c "echo $address late >>/etc/hosts"; done
	DEADLINE=120 await prints 50 on ctl sinfo -h -p wave -t idle -o %D
	await on ctl slurm-init apply slurm-roster
	await mentions "SwitchName=rack1 Nodes=$(by_release 'w26,*w50' 'w?26-50?')*SwitchName=spine2 Nodes=w?1-50? Switches=rack0,rack1" topology
	echo "# $(($(reconfigures) - before)) reconfigures" >&3
	(($(reconfigures) > before && $(reconfigures) - before <= 4))
	same "$(on login timeout 60 srun -p wave -N50 hostname | sort -u | wc -l)" 50
	same "$(job_history "$(<"$WORK/job")")" 'RUNNING 0'
}

@test "a new node or switch path waits for the rate limit of topology.conf, and takes jobs meanwhile" {
	local before
	before=$(reconfigures)
	settings c1 <<<'compute: {group: old, switchPath: [spine1, leaf2]}'
	join x1 -e SLURM_INIT_SWITCH_PATH=spine1/leaf2
	await_watch ctl slurm-roster waiting 'topology.conf is rate-limited'
	same "$(on login timeout 30 srun -p every -w x1,n1 hostname | sort | xargs)" 'n1 x1'
	prints "$before" reconfigures
	controller_settings <<<'controller: {watch: {topologyFileInterval: 1}}'
	await mentions 'SwitchName=leaf2 Nodes=c1,x1' topology
}

@test "a node beyond MaxNodeCount is not ready, and says why" {
	for host in x2 x3; do join "$host"; done
	launch_node x4
	await_log x4 'has not taken x4 as a node; if MaxNodeCount=56 leaves no room'
	run -1 on x4 slurm-init ready
	discard x4
}

@test "nodes that are gone are removed after the delay, but not those that something still needs" {
	local pending asked
	pending=$(submit -p wave --begin now+1day --wrap true)
	asked=$(submit -p every -w x1 --begin now+1day --wrap true)
	on ctl scontrol update NodeName=x2 State=DRAIN Reason='bad fan'
	# With this many, podman's `stop` can fail on a container that it is already cleaning up.
	engine kill -s TERM "$CLUSTER"-{x{1..3},w{1..50}} >/dev/null
	for host in x{1..3} w{1..50}; do await has_ended "$host"; done
	node x3
	controller_settings <<<$'controller: {watch: {topologyFileInterval: 1}}\ncompute: {removeAfter: 1s}'
	await prints 'c1 c2 n1 x1 x2' node_names
	await_log ctl 'x1 is gone, but stays: a job is on it or asks for it by name'
	await omits rack topology
	same "$(job_history "$pending") $(job_history "$asked")" 'PENDING 0 PENDING 0'
	on ctl scancel "$pending" "$asked"
	await prints '' on ctl sinfo -h -p wave -o %P
}

@test "a restart of the controller keeps the generated partitions and their jobs" {
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	await_watch ctl slurm-roster applied
	same "$(job_history "$(<"$WORK/job")")" 'RUNNING 0'
	same "$(on login timeout 30 srun -p gpu hostname)" n1
}

@test "the operator's own topology.conf and partition win, and both features can be turned off" {
	put slurm/topology.conf <<<'SwitchName=mine Nodes=c[1-2],n1'
	add_conf TopologyPlugin=topology/tree 'PartitionName=old Nodes=c2'
	change slurm ctl
	await_watch ctl slurm applied 'switch paths are not used'
	same "$(partition_nodes old)" c2
	contains "$(topology)" 'SwitchName=mine'
	rm "$FILES/slurm/topology.conf"
	conf '/^TopologyPlugin/d'
	change slurm ctl
	controller_settings <<<'compute: {generateTopology: false, autoPartition: {enabled: false}}'
	await_watch ctl slurm-roster held "would be killed*$(by_release 'Invalid partition (gpu)' 'on defunct partition gpu')"
	cancel_all_jobs
	await prints "$(by_release topology/default topology/flat)" setting TopologyPlugin
	prints '' partition_nodes gpu
}

#!/usr/bin/env bats
# shellcheck disable=SC2016 # for the shells inside
# The connection between each container and the controller, and what the controller learns from it.

load ../lib/link

setup_file() {
	open_cluster
	settings ctl <<<'{metrics: {enabled: true}, munge: {deliveryTime: 0}}'
	boot_linked_cluster
	remember_queue
}

teardown() {
	show_logs_on_failure
	cancel_every_job || return
	restore_busy_config || return
	await nodes_in_service || return
	await all_are_current
}

# post_as USER HOST PAYLOAD_PREFIX: a poll in the name of "intruder", with that user's credential.
# Prints the whole reply.
post_as() {
	as "$1" "$2" bash -c 'body() { printf "kind=poll\0name=intruder\0role=compute\0serial=1\0hello=\0"; }
		seal=$(munge -s "$1$(body | sha256sum | cut -d" " -f1)")
		exec 3<>/dev/tcp/ctl/6816
		printf "POST /v1 HTTP/1.1\r\nHost: ctl\r\nConnection: close\r\nAuthorization: Munge %s\r\nContent-Length: %d\r\n\r\n" \
			"$seal" "$(body | wc -c)" >&3
		body >&3
		tr "\0" "\n" <&3' bash "$3"
}

is_turned_away() {
	local reply
	reply=$(post_as "$@") || return
	contains "$reply" 'HTTP/1.1 401' || return
	lacks "$reply" ClusterName || return
	prints null member intruder ''
}

@test "status --cluster and the metrics list every container" {
	prints "login current $(slurm_version) null" member login ' | "\(.role) \(.state) \(.slurm) \(.reason)"'
	mentions 'n1 *compute *current *in service' on ctl slurm-init status --cluster
	mentions 'c1: current*in Slurm: in service' as nobody c1 slurm-init status
	fails_with 'only in a running controller' on c1 slurm-init status --cluster
	mentions 'slurm_init_node_state{node="n1",state="current"} 1' beside ctl curl -fsS http://localhost:9344/metrics
	beside ctl bash -o pipefail -c 'curl -fsS http://localhost:9344/metrics | promtool check metrics'
}

@test "only root or SlurmUser with the cluster's key gets an answer" {
	is_turned_away nobody c1 'slurm-init request '
	is_turned_away root c1 'slurm-init reply '
	is_turned_away root c1 ''
	mkdir -p "$WORK/lab/munge"
	new_munge_key "$WORK/lab/munge/munge.key"
	launch lab login -- run login --only munge
	await_ready lab
	is_turned_away root lab 'slurm-init request '
	discard lab
	mentions '200 OK*ClusterName=test' post_as slurm c1 'slurm-init request '
	await prints null member intruder ''
}

@test "a user who leaves thousands of connections open keeps no node out" {
	on c1 sh -c 'setpriv --reuid nobody bash -c "ulimit -n 8000; while :; do for i in \$(seq 6000); do
		exec {fd}<>/dev/tcp/ctl/6816 && printf \"POST /v1 HTTP/1.1\r\nHost:\" >&\$fd; done; touch /tmp/flooded; exec sleep 600; done" \
		>/dev/null 2>&1 & echo $! >/run/flood'
	await on c1 test -e /tmp/flooded
	on c1 slurm-init restart slurm-link
	await_member c1 current
	add_conf TaskProlog=/opt/nope
	is_held 'c1, c2, n1 would refuse'
	on c1 sh -c 'kill "$(cat /run/flood)"'
}

@test "a node believes no server that is not root's or SlurmUser's" {
	on ctl slurm-init stop slurm-link
	BESIDE=ctl cluster_run impostor test-servers --user nobody -- busybox nc -ll -p 6816 -e \
		printf 'HTTP/1.1 200 OK\r\nContent-Length: 18\r\n\r\nnotice=1\0config=1\0'
	await mentions 'silent*' field c1 .node.state
	await_log c1 'no connection to the controller ctl: '
	discard impostor
	add_conf TmpFS=/var/tmp
	change slurm ctl
	await mentions TmpFS=/var/tmp fetched_conf c1
	fails_with 'slurm-link is not running' on ctl slurm-init status --cluster
	on ctl slurm-init start slurm-link
}

@test "a node with no connection works as before, is listed, and is not cut off" {
	settings n2 <<<'link: {enabled: false}'
	join n2
	await_member n2 unasked
	add_conf TmpFS=/var/tmp
	goes_live 'not checked by n2, which never connected'
	await mentions TmpFS=/var/tmp fetched_conf n2
	prints n2 hosts_of_job login -p every -w n2
	add_conf SlurmctldPort=7817
	is_held 'would cut off the configless nodes that have no connection to slurm-link: n2'
	change slurm ctl
	terminate n2
	await_clean_exit n2
	on ctl scontrol delete NodeName=n2
	discard n2
}

@test "a change that waits for a restarted controller is still checked by the nodes" {
	engine stop "$CLUSTER-ctl"
	add_conf TaskProlog=/opt/nope
	publish slurm ctl
	engine start "$CLUSTER-ctl"
	await_watch ctl slurm held 'c1, c2, n1 would refuse'
	omits nope on ctl cat /etc/slurm/slurm.conf
}

@test "the connections outlast a new munge key" {
	new_munge_key "$FILES/munge/munge.key"
	change munge c1 c2 n1 login ctl
	for host in ctl c1 c2 n1 login; do await has_new_key "$host"; done
	await nodes_in_service
	await all_are_current
	add_conf TaskProlog=/opt/nope
	await prints 'in service' member n1 .slurmState
	publish slurm ctl
	await_watch ctl slurm held 'c1, c2, n1 would refuse'
}

@test "a node's group and switches come over its connection, whatever its InstanceId" {
	settings n2 <<<'{compute: {switchPath: top/left}, s6: {slurmd: {args: [--instance-id=mine]}}}'
	join n2
	await mentions 'n2 top/left' on ctl cat /var/lib/slurm/init/roster/topology.conf
	settings n2 <<<'{compute: {switchPath: top/right}, s6: {slurmd: {args: [--instance-id=mine]}}}'
	await mentions 'n2 top/right' on ctl cat /var/lib/slurm/init/roster/topology.conf
	terminate n2
	await_clean_exit n2
	on ctl scontrol delete NodeName=n2
	discard n2
	await omits n2 on ctl cat /var/lib/slurm/init/roster/topology.conf
	on ctl slurm-init apply slurm-roster
}

@test "a node that Slurm holds invalid says so" {
	settings n2 <<<'compute: {gresGpu: 8}'
	join n2
	await prints invalid field n2 .node.slurmState
	mentions 'in Slurm: invalid*gres/gpu count' on n2 slurm-init status
	prints invalid member n2 .slurmState
	terminate n2
	await_clean_exit n2
	on ctl scontrol delete NodeName=n2
	discard n2
}

@test "when a killed node returns at once, no job stays running without its processes" {
	local first_start batch interactive
	first_start=$(member n1 '.boot')
	batch=$(run_as_nobody -p every -N2 -w c1,n1)
	on login sh -c 'srun -J interactive -p every -w n1 sleep 600 >/dev/null 2>&1 &'
	await on n1 pgrep -x sleep
	interactive=$(on ctl squeue -h -n interactive -o %i)
	replace n1
	await prints 'PENDING 1' job_history "$batch"
	await prints NODE_FAIL job_state "$interactive"
	await_node n1 idle
	prints_other_than "$first_start" member n1 '.boot'
}

@test "a killed node whose address another takes goes down, and its job is requeued" {
	local job address
	join n2
	await_member n2 current
	job=$(run_as_nobody -p every -w n2)
	address=$(on n2 hostname -I | xargs)
	discard n2
	await_member n2 silent
	publish munge n3
	launch n3 compute -e SLURM_CONF_SERVER=ctl --ip "$address"
	await prints 'PENDING 1' job_history "$job"
	await mentions down node_state n2
	await_node n3 idle
	on ctl scancel "$job"
	terminate n3
	await_clean_exit n3
	on ctl scontrol delete NodeName=n2,n3
	discard n3
}

@test "while a job runs, a slurmd or munged that stays down drains the node and keeps the container" {
	local job pair
	settings n2 <<<'s6: {slurmd: {budget: 1s}, munge: {budget: 1s}}'
	join n2
	await_member n2 current
	job=$(run_as_nobody -p every -w n2)
	for pair in slurmd:slurmd munge:munged; do
		break_daemon n2 "${pair%:*}" "${pair#*:}"
		await prints "slurm-init: cannot run jobs: ${pair%:*} keeps failing" node_reason n2
		prints draining node_state n2
		await_log n2 "${pair%:*} stays down, but the container is kept"
		on n2 mv "/usr/sbin/${pair#*:}.away" "/usr/sbin/${pair#*:}"
		await_node n2 mixed
		prints 'RUNNING 0' job_history "$job"
		on n2 pgrep -x sleep
	done
	on ctl scancel "$job"
	await_node n2 idle
	break_daemon n2 slurmd slurmd
	await has_ended n2
	prints 1 exit_code n2
	on ctl scontrol delete NodeName=n2
	discard n2
}

@test "a slurmd that does not stop when its node is empty is killed in time" {
	join n2
	# The launcher's TERM reaches a stopped slurmd only with its CONT, so the launcher is stopped too.
	on n2 sh -c 'kill -STOP "$1" "$(ps -o ppid= -p "$1")"' sh "$(pid_of n2 slurmd)"
	terminate n2
	await_clean_exit n2
	on ctl scontrol delete NodeName=n2
	discard n2
}

#!/usr/bin/env bats
# Nodes that join, drain, stop and come back by themselves.

load ../lib/nodes

setup_file() {
	open_cluster
	add_conf SlurmctldParameters=enable_configless 'PartitionName=any Nodes=ALL Default=YES' \
		'PartitionName=cheap Nodes=ALL'
	# Without ReturnToService, only slurm-init can put a node back in service.
	conf '/^ReturnToService/d; s/^(PartitionName=main.*) Default=YES/\1/'
	boot_controller
	boot c1 compute
	start_job -w c1 >"$WORK/bystander"
}

teardown() {
	show_logs_on_failure
	on ctl squeue -h -o %i | sed "/^$(<"$WORK/bystander")$/d" | xargs -r -I{} "$ENGINE" exec "$CLUSTER-ctl" scancel {}
	# Only the last command of a teardown can fail the test.
	prints 'RUNNING 0' job_history "$(<"$WORK/bystander")"
}

gpu_settings() {
	settings n1 <<-END
		compute:
		  gracePeriod: ${GRACE:-2s}
		  nodes:
		    base: {staticFeatures: [cu120], config: {weight: ${WEIGHT:-7}}}
		    other: {enabled: true, staticFeatures: [slow]}
		    h100:
		      enabled: true
		      replicas: 4
		      definitions: [base]
		      staticFeatures: [${FEATURE:-nvlink}]
		      gresGpu: ${GPUS:-1}
		      initialState: drain
		      initialStateReason: 'burn-in "first" # CPUs=9, \$(x)'
		${1:-}
	END
}

n1() { "$1" n1 -e SLURM_INIT_NODE_GROUP=h100; }

policy() {
	local before
	before=$(field n1 '.watch["slurm-node"].applied')
	gpu_settings "syncer: {nodesetUpdateJobPreemption: {enabled: true, $1}}"
	await prints_other_than "$before" field n1 '.watch["slurm-node"].applied'
}

@test "an unlisted container joins with its group's features, GRES and weight, in its initial state" {
	gpu_settings
	n1 join
	contains "$(node n1)" 'AvailableFeatures=cu120,group_h100,nvlink *Gres=gpu:1 *State=IDLE+DRAIN+DYNAMIC_NORM *Weight=7 '
	# shellcheck disable=SC2016 # it is text
	same "$(node_reason n1)" 'burn-in "first" # CPUs=9, $(x)'
	on n1 scontrol show slurmd
	on ctl scontrol update NodeName=n1 State=RESUME
	same "$(on ctl timeout 30 srun -C nvlink --gres gpu:1 hostname)" n1
}

@test "a node with its own copy of slurm.conf joins too, and can begin down" {
	settings n2 <<<$'compute:\r\n  Initial_State: DOWN\r'
	publish slurm n2
	join n2
	contains "$(node n2)" 'State=DOWN*DYNAMIC_NORM*Reason=Node added to the cluster for the first time'
	on ctl scontrol update NodeName=n2 State=RESUME
	runs_a_job n2
}

@test "an idle node stops as down, and is in service at a new address with no initial state" {
	local address
	address=$(node n1 | grep -o 'NodeAddr=[^ ]*')
	terminate n1
	await_clean_exit n1
	contains "$(node n1)" 'State=DOWN+DRAIN*Reason=slurm-init: stopped'
	n1 replace
	omits "$address " node n1
	await_node n1 idle
	same "$(on ctl timeout 30 srun -w c1,n1,n2 hostname | sort | xargs)" 'c1 n1 n2'
}

@test "new features and weight go live under a running job, and new GRES waits for it" {
	local job
	job=$(start_job -w n1 --gres gpu:1)
	FEATURE=ib WEIGHT=9 gpu_settings
	await mentions 'AvailableFeatures=cu120,group_h100,ib *Weight=9 ' node n1
	await_watch n1 slurm-node applied
	FEATURE=ib WEIGHT=9 GPUS='null' gpu_settings
	await_watch n1 slurm-node held 'GRES would change while it has jobs'
	same "$(job_history "$job")" 'RUNNING 0'
	on ctl scontrol update NodeName=n1 State=DRAIN Reason='bad fan'
	on ctl scancel "$job"
	await mentions 'Gres=(null) *DRAIN*Reason=bad fan' node n1
	on ctl scontrol update NodeName=n1 State=RESUME
	gpu_settings
	await mentions 'Gres=gpu:1 *State=IDLE+DYNAMIC_NORM ' node n1
}

@test "features and GRES that change while the controller is away reach it when it is back" {
	local job
	job=$(start_job -w n1)
	on ctl slurm-init stop slurmctld
	FEATURE=late gpu_settings
	await on n1 grep -qa undelivered=1 /run/slurm-init/node/node
	on ctl slurm-init start slurmctld
	await mentions 'AvailableFeatures=cu120,group_h100,late ' node n1
	same "$(job_history "$job")" 'RUNNING 0'
	on ctl scancel "$job"
	await_node n1 idle
	GPUS='null' gpu_settings
	await mentions 'Gres=(null) *State=IDLE+DYNAMIC_NORM ' node n1
	on ctl slurm-init stop slurmctld
	gpu_settings
	await on n1 grep -qa undelivered=1 /run/slurm-init/node/node
	on ctl slurm-init start slurmctld
	await mentions 'Gres=gpu:1 *State=IDLE+DYNAMIC_NORM ' node n1
}

@test "bad node settings are rejected with their line" {
	settings n2 <<<$'compute:\n  nodes:\n    a: {initialState: asleep}'
	await_watch n2 init rejected 'values.yaml:3: initialState must be idle, drain, down or fail'
	settings n2 <<<$'syncer:\n  nodesetUpdateJobPreemption: {enabled: true, method: qos}'
	await_watch n2 init rejected 'values.yaml:2: *lacks qos'
	settings n2 <<<$'compute:\n  nodes:\n    a: {staticFeature: [x]}'
	await_watch n2 init rejected 'did you mean staticFeatures'
	settings n2 <<<'compute: {gracePeriod: 60s}'
	await_watch n2 init applied
}

@test "drain requeues by partition, lets the rest run, and can be called off" {
	local cheap dear
	policy 'method: partition, partitions: "cheap, none"'
	cheap=$(start_job -w n1 -p cheap)
	dear=$(start_job -w n1)
	run -1 as nobody n1 slurm-init drain
	contains "$output" 'only root may drain'
	run -1 on ctl slurm-init drain
	run -0 on n1 slurm-init drain
	contains "$output" 'n1: draining'
	await prints 'PENDING 1' job_history "$cheap"
	same "$(node_reason n1)" 'slurm-init: leaving'
	on n1 slurm-init restart slurm-node
	same "$(node_state n1)" draining
	same "$(job_history "$dear")" 'RUNNING 0'
	same "$(on n1 slurm-init undrain 2>/dev/null)" 'n1: in service'
	runs_a_job n1
}

@test "drain requeues after the time limit, and --wait returns when the node is empty" {
	local job
	policy 'method: time, timeLimit: 2s'
	job=$(start_job -w n1)
	on n1 slurm-init drain
	same "$(job_history "$job")" 'RUNNING 0'
	same "$(on n1 slurm-init drain --wait 2>/dev/null)" 'n1: drained'
	same "$(job_history "$job")" 'PENDING 1'
	on n1 slurm-init undrain
}

@test "a crash of the node's own service or of s6 costs no job" {
	local job pid
	job=$(start_job -w n1)
	pid=$(pid_of n1 slurm-node)
	on n1 pkill -KILL s6-svscan
	await_restart n1 slurm-node "$pid"
	await_node n1 mixed
	same "$(job_history "$job")" 'RUNNING 0'
}

@test "on SIGTERM a job may finish within the grace period, with the other services still there" {
	local job
	settings n2 <<<$'compute: {gracePeriod: 60s}\ns6: {storage: {type: longrun, command: [sleep, "1234"]}}'
	await_service n2 storage ready
	job=$(submit -w n2 --wrap 'until [ -e /tmp/go ]; do sleep 0.1; done; pgrep -fx "sleep 1234"')
	await prints 'RUNNING 0' job_history "$job"
	terminate n2
	await_node n2 draining
	run -1 on n2 slurm-init ready
	on n2 touch /tmp/go
	await_clean_exit n2
	same "$(job_history "$job")" 'COMPLETED 0'
}

@test "after the grace period jobs are requeued, or failed where Slurm forbids that" {
	local stubborn once
	gpu_settings
	stubborn=$(submit -w n1 --wrap 'trap "" TERM; exec sleep 3600')
	once=$(start_job -w n1 --no-requeue)
	await prints 2 count_of n1 sleep
	terminate n1
	await_clean_exit n1
	same "$(job_history "$stubborn")" 'PENDING 1'
	await prints 'NODE_FAIL 0' job_history "$once"
	n1 replace
	on ctl scontrol update "JobId=$stubborn" StartTime=now
	await prints 'RUNNING 1' job_history "$stubborn"
	on ctl scancel -f -s KILL "$stubborn"
}

@test "an admin's drain and a prolog's outlast a stop" {
	on ctl scontrol update NodeName=n1 State=DRAIN Reason='bad fan'
	put prolog/fail.sh <<<'exit 1'
	publish prolog n2
	replace n2
	submit -w n2 --wrap true
	await prints 'prolog pre-hook failed: fail.sh' node_reason n2
	terminate n1
	terminate n2
	await_clean_exit n1
	await_clean_exit n2
	rm -r "$WORK/n2/prolog"
	n1 replace
	replace n2
	same "$(node_state n1) $(node_reason n1)" 'drained bad fan'
	same "$(node_state n2) $(node_reason n2)" 'drained prolog pre-hook failed: fail.sh'
	on ctl scontrol update NodeName=n1,n2 State=RESUME
}

@test "the job of a killed container is requeued when the node returns" {
	local job
	job=$(start_job -w n1)
	n1 replace
	await prints 'PENDING 1' job_history "$job"
	runs_a_job n1
}

@test "a node that the controller has forgotten joins again" {
	await_node n2 idle
	on ctl scontrol delete NodeName=n2
	on n2 slurm-init restart slurm-node
	runs_a_job n2
}

@test "a static node drains too, and works at once at a new address" {
	boot c2 compute
	await_node c2 idle
	runs_a_job c2
	terminate c2
	await_clean_exit c2
	same "$(node_reason c2)" 'slurm-init: stopped'
	remove_containers "$CLUSTER-c2"
	# shellcheck disable=SC2034 # for cluster_run
	CLUSTER_HOSTS=(ctl login c1 gone c2)
	[[ $ENGINE != podman ]] || move_name ctl c2 "$(cluster_subnet).14"
	boot c2 compute
	await_node c2 idle
	runs_a_job c2
}

@test "a node can begin as failed" {
	settings n3 <<<'compute: {nodes: {fan: {initialState: fail, initialStateReason: bad fan}}}'
	publish slurm n3
	join n3 -e SLURM_INIT_NODE_GROUP=fan
	contains "$(node n3)" 'State=IDLE*FAIL*Reason=bad fan'
	on ctl scontrol update NodeName=n3 State=RESUME
	runs_a_job n3
}

# It fails if slurmd reloads in between.
slurmd_command() { on "$1" ps -o args= -p "$(pid_of "$1" slurmd)"; }

@test "a dynamic node becomes static under a job, and dynamic again only when forced" {
	local job
	await prints n3 on ctl sinfo -h -p fan -o %N
	job=$(start_job -w n3)
	add_conf "NodeName=n3 $(node n3 | grep -oE '\b(NodeAddr|Sockets|CoresPerSocket|ThreadsPerCore|RealMemory)=[^ ]+' | xargs)"
	change slurm ctl n3
	await_watch ctl slurm applied
	await_watch n3 slurm applied
	await on ctl grep -q '^PartitionName=fan Nodes=[^ ]*,n3 ' /etc/slurm/slurm.conf
	await prints n3 on ctl sinfo -h -p fan -o %N
	await omits -Z slurmd_command n3
	same "$(job_history "$job")" 'RUNNING 0'
	on ctl scancel "$job"
	await_node n3 idle
	runs_a_job n3

	conf '/^NodeName=n3/d'
	change slurm ctl n3
	await_watch ctl slurm applied
	await_watch n3 slurm held 'no longer lists this node, n3'
	on n3 slurm-init apply --force slurm
	await mentions -Z slurmd_command n3
	await prints n3 on ctl sinfo -h -p fan -o %N
	await_node n3 idle
	runs_a_job n3
}

@test "with the controller frozen, an idle node and a busy one both stop by themselves" {
	start_job -w n1
	send STOP ctl "$(pid_of ctl slurmctld)"
	terminate n1
	terminate n2
	DEADLINE=15 await_clean_exit n2
	DEADLINE=15 await_clean_exit n1
	send CONT ctl "$(pid_of ctl slurmctld)"
	contains "$(logs n1)" 'the controller was not told that this node stops'
}

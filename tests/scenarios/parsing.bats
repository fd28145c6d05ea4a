#!/usr/bin/env bats
# Free text in Slurm's records is never taken for a field, and the controller may have an IPv6 address.

load ../lib/nodes

REASONS=(
	'RMA 812 [ops@example.com] do not resume'
	'EC2 InstanceId=i-0abc retiring'
	$'two\nlines, "quoted", State=DOWN ReservationName=r NodeName=n9'
	'slurm-init: stopped [by@hand] for a new fan'
)

setup_file() {
	open_cluster
	conf 's/^GresTypes=.*/GresTypes=gpu,disk/'
	add_conf SlurmctldParameters=enable_configless CommunicationParameters=EnableIPv6 'PartitionName=every Nodes=ALL'
	boot_controller
	boot c1 compute
	n1_settings
	join n1
	await_watch ctl slurm-roster applied PartitionName=gpu
}

# n1_settings [MORE]
n1_settings() { settings n1 <<<"compute: {group: gpu, switchPath: spine/leaf, gracePeriod: 0, ${1:-}}"; }

reason_of() { on ctl scontrol --json show nodes "$1" | jq -r '.nodes[0].reason'; }
roster() { on ctl cat /var/lib/slurm/init/roster/topology.conf /var/lib/slurm/init/roster/groups; }
partition() { on ctl scontrol -a -o show partition "$1"; }
as_nobody() { as nobody c1 sbatch --parsable -o /dev/null -D / "$@"; }

@test "a node keeps its group and switches, whatever its reason and comment say" {
	await mentions 'n1 spine/leaf #*gpu' roster
	for index in "${!REASONS[@]}"; do
		on ctl scontrol update NodeName=n1 State=DRAIN "Reason=${REASONS[index]}" \
			'Comment=InstanceId=slurm-init::::forged:a/b' 'Extra=State=IDLE InstanceId=x'
		# The roster names this node only after a poll that has seen n1's reason too.
		on ctl scontrol create "NodeName=poll$index" State=CLOUD "NodeAddr=127.0.0.1$index"
		await mentions "poll$index " roster
		mentions 'n1 spine/leaf #*gpu' roster
		omits forged roster
	done
	on ctl scontrol delete 'NodeName=poll[0-3]'
	await omits poll roster
	await on ctl scontrol update NodeName=n1 State=RESUME
	await_node n1 idle
}

@test "a reason is kept whole when its node stops under a job, and when it returns with other GRES" {
	for reason in "${REASONS[0]}" "${REASONS[3]}"; do
		job=$(as_nobody -p every -w n1 --no-requeue --wrap 'exec sleep 3600')
		await on n1 pgrep -u nobody -x sleep
		on ctl scontrol update NodeName=n1 State=DRAIN "Reason=$reason"
		terminate n1
		await_clean_exit n1
		# The node was set down. If its slurmd registered once more after that, it is drained instead.
		await prints 'NODE_FAIL 0' job_history "$job"
		[[ $(node_state n1) =~ ^(down|drain) ]] || fail "n1 is $(node_state n1)"
		prints "$reason" reason_of n1
		n1_settings "gres: 'disk:$job'"
		replace n1
		await_log n1 'so it joins anew'
		await prints "$reason" reason_of n1
		await_node n1 drained
		on ctl scontrol update NodeName=n1 State=RESUME
		await_node n1 idle
	done
}

@test "a job's name and comment cannot hide it from a hold, or forge another job" {
	job=$(as_nobody -p batch -w c1 -J $'a|b\n' --comment $'|\n99|R|main|c1||N/A\n' --wrap 'exec sleep 3600')
	await prints RUNNING job_state "$job"
	conf '/^PartitionName=batch/d'
	deliver ctl
	await_watch ctl slurm held "slurm.conf: job $job (nobody) would be killed: "
	on ctl scancel "$job"
	await_watch ctl slurm applied
}

@test "a partition made with scontrol keeps its settings, whatever its name and texts say" {
	on ctl scontrol create 'PartitionName=a|b' Nodes=c1 'AllowGroups=nogroup,y RootOnly=YES' Hidden=YES MaxTime=90 LLN=YES
	job=$(as_nobody -p 'a|b' -t 60 --wrap 'exec sleep 3600')
	await prints RUNNING job_state "$job"
	before=$(partition 'a|b')
	conf 's/^MinJobAge=.*/MinJobAge=301/'
	deliver ctl
	await_watch ctl slurm applied 'the partition a|b, made with scontrol, is kept for its jobs'
	prints '301 sec' setting MinJobAge
	prints "$before" partition 'a|b'
	prints RUNNING job_state "$job"
	on ctl scancel "$job"
}

@test "a node and a login reach the controller at an IPv6 address, and tell a wrong munge key there" {
	prefix=fd51:$(printf %x $(($$ % 65536))):
	options=(--internal --ipv6 --subnet "$prefix:/64" --label "slurm-init.cluster=$CLUSTER")
	[[ $ENGINE != podman ]] || options+=(--disable-dns)
	engine network create "${options[@]}" "$CLUSTER-v6"
	engine network connect --ip6 "$prefix:10" "$CLUSTER-v6" "$CLUSTER-ctl"
	launch_node n6 -e "SLURM_CONF_SERVER=[$prefix:10]:6817"
	publish munge login
	launch login login -e "SLURM_CONF_SERVER=[$prefix:10]"
	engine network connect "$CLUSTER-v6" "$CLUSTER-n6"
	engine network connect "$CLUSTER-v6" "$CLUSTER-login"
	await_ready n6
	await_service login sackd ready
	prints n6 as nobody login timeout 30 srun -D / -p every -w n6 hostname

	put wrong/munge.key <<<'this is not the key that the controller has'
	"$ROOT/tests/lib/publish" "$FILES/wrong" "$WORK/client/munge"
	BESIDE=n6 launch client login -e "SLURM_CONF_SERVER=[$prefix:10]:6817"
	await_watch client munge waiting 'the controller does not accept this munge key'
}

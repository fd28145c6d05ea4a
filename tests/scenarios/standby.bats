#!/usr/bin/env bats
# Two controllers on one volume, under running and pending jobs. Each test goes on from the one before.

load ../lib/standby
load ../lib/servers

setup_file() {
	open_cluster
	# Each client waits this long for a primary that has gone.
	boot_standby_cluster TCPTimeout=1
	run_as_nobody -w c1 >/dev/null
	run_as_nobody -p every -w n1 >/dev/null
	queue_as_nobody -L matlab:1 >/dev/null
	work ctl >"$WORK/work"
}

work() {
	on "$1" timeout 20 squeue -h -S i -O JobID,State,RestartCnt,NodeList,Partition || return
	on c1 pgrep -x sleep || return
	on n1 pgrep -x sleep
}

# slurmctld saves its jobs up to 5 s after a change. What it has not saved, no controller can know.
await_save() {
	on "$1" touch /run/before-save
	on "$1" scontrol update JobId=3 Comment="$RANDOM"
	await on "$1" test /var/lib/slurm/slurmctld/job_state -nt /run/before-save
}

# works_under HOST: it is in control, no job has changed, and a new one runs on every node.
works_under() {
	await_control "$1"
	await prints "$(<"$WORK/work")" work "$1"
	DEADLINE=60 await prints 'c1 c2 n1' hosts_of_job c2 -p every -N3 -D /
	# A job that is completing at a handover or a reload stays so until Slurm asks its nodes again, within two minutes.
	DEADLINE=130 await prints "$(<"$WORK/work")" work "$1"
}

primary_returns() {
	engine start "$CLUSTER-ctl"
	works_under ctl
	await_standing_by ctl2
}

@test "the standby is ready, names the primary, and leaves the judging to it" {
	mentions 'standing by for ctl (' lock_note ctl2
	await mentions 'Slurmctld(backup) at ctl2 is UP' on c1 scontrol ping
	fails_with 'run plan on ctl' on ctl2 slurm-init plan /config
}

@test "the standby follows an edit that only the primary has mounted, and keeps its jobs when the primary is killed" {
	add_conf 'PartitionName=late Nodes=c[1-2]'
	change slurm ctl
	await_watch ctl slurm applied
	await mentions PartitionName=late on ctl2 cat /etc/slurm/slurm.conf
	await_ready ctl2
	run_as_nobody -p late -w c2 >/dev/null
	await_save ctl
	work ctl >"$WORK/work"
	halt ctl
	works_under ctl2
}

@test "while the standby is in control, an edit goes live on the nodes and a harmful one is held" {
	add_conf TmpFS=/var/tmp
	change slurm ctl2
	await_watch ctl2 slurm applied
	for host in c1 n1; do await mentions TmpFS=/var/tmp fetched_conf "$host"; done
	cp "$FILES/slurm/slurm.conf" "$WORK/good"
	conf /^PartitionName=late/d
	change slurm ctl2
	await_watch ctl2 slurm held 'late'
	cp "$WORK/good" "$FILES/slurm/slurm.conf"
	change slurm ctl2
	await prints current sh -c "$ENGINE exec $CLUSTER-ctl2 slurm-init status --cluster --json | jq -r .nodes.n1.state"
	works_under ctl2
}

@test "the primary returns, and takes control on the config that the standby has stored" {
	publish slurm ctl
	primary_returns
	prints /var/tmp setting TmpFS
	await_member n1 current
}

@test "a primary that is cut off from the network hands over, and takes control again when it is back" {
	cut_off ctl
	works_under ctl2
	prints 0 count_of ctl slurmctld
	reconnect ctl
	works_under ctl
	await_standing_by ctl2
}

@test "a primary whose host is lost keeps its lock until that is broken, and kills its slurmctld when it wakes" {
	await_save ctl
	on ctl sh -c 'kill -STOP -1'
	cut_off ctl
	works_under ctl2
	mentions 'breaking the lock of ctl' logs ctl2
	reconnect ctl
	on ctl sh -c 'kill -CONT -1'
	await_log ctl 'killed slurmctld'
	works_under ctl
	await_standing_by ctl2
}

@test "no job is lost if the primary is killed in the middle of a change" {
	await_save ctl
	add_conf KillWait=41 'PartitionName=later Nodes=c[1-2]'
	publish slurm ctl ctl2
	await on ctl grep -q KillWait=41 /etc/slurm/slurm.conf
	halt ctl
	works_under ctl2
	await mentions 'KillWait *= 41' on ctl2 scontrol show config
	primary_returns
}

@test "scontrol takeover moves control, until the primary is told to take it back" {
	await on ctl scontrol takeover
	works_under ctl2
	await fails_with 'control was handed to ctl2' on ctl slurm-init ready
	on ctl slurm-init restart slurmctld
	works_under ctl
	await_standing_by ctl2
}

@test "a standby that could not take over is not ready, and says why" {
	discard ctl2
	publish munge ctl2
	publish slurm ctl2
	launch ctl2 controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume other):/var/lib/slurm"
	await fails_with 'it could not take over: *volume' on ctl2 slurm-init ready
	prints 0 count_of ctl2 slurmctld
	works_under ctl
}

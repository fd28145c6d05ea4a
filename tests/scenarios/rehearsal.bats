#!/usr/bin/env bats
# Slurm itself shows what an edit would do to the saved jobs, and the rehearsal touches nothing live.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/busy

setup_file() {
	open_cluster
	find_slurm
	# A test counts the connections that c1 accepts, and each probe of its slurmd would be one.
	settings c1 <<<'s6: {slurmd: {watchdog: {interval: 1h}}}'
	boot_busy_cluster
	LICENSED=$(run_as_nobody -w c1 -L matlab)
	WIDE=$(run_as_nobody -p batch -N1 -w 'c[1-2]')
	DYNAMIC=$(run_as_nobody -p every -w n1)
	FAST=$(submit_as_nobody --hold -C fast -t 100 --wrap true)
	GPU=$(queue_as_nobody --gpus 1)
	ARRAY=$(queue_as_nobody -N2 -a 1-5)
	export LICENSED WIDE DYNAMIC FAST GPU ARRAY
	on ctl scontrol create reservation ReservationName=later Nodes=c2 Users=-slurm StartTime=now+10days Duration=60
	on ctl scontrol reconfigure # saves the state
	remember_queue
}

teardown() {
	show_logs_on_failure
	restore_busy_config
}

@test "an edit that would end jobs is held, with their owner, their fate and Slurm's words" {
	add_conf MaxJobCount=2
	is_held "$DYNAMIC (nobody) would be killed: Slurm says: *MaxJobCount*$FAST (nobody), $GPU (nobody)*would be removed from the queue"
	add_conf 'DownNodes=c1 Reason=fan'
	is_held "jobs $LICENSED (nobody), $WIDE (nobody) would be killed and requeued: Slurm says: *DOWN node c1"
	conf 's/^NodeName=c1.*/& State=DOWN/'
	is_held "$LICENSED (nobody)*would be killed"
	conf 's/^MaxNodeCount=.*/MaxNodeCount=2/'
	is_held "dynamic nodes would be dropped from the cluster: n1*job $DYNAMIC (nobody) would be killed"
}

@test "State=FUTURE on a busy node is held on Slurm 24.11, and goes live where the node keeps its state" {
	conf 's/^NodeName=c1.*/& State=FUTURE/'
	"$(by_release is_held goes_live)" "$(by_release "$LICENSED (nobody)*killed" NodeName=c1)"
}

@test "an edit that takes away what a job or a reservation has asked for is held" {
	conf '/^Licenses/d'
	is_held "job $LICENSED (nobody) would lose a license"
	conf '/^NodeName=c2/d; s/c\[1-2\]/c1/'
	is_held "the reservation later would be deleted*job $WIDE (nobody) would be killed"
}

@test "so is one after which a pending job could never start, even a held or a deferred one" {
	conf 's/ Feature=fast//'
	is_held "job $FAST (nobody) could never start: Slurm says: Invalid feature"
	conf 's/Default=YES/& MaxTime=10/'
	is_held "job $FAST (nobody) could never start: Slurm says: Requested time limit"
	conf 's/Default=YES/& MaxNodes=1/'
	is_held "job ${ARRAY}_?1-5? (nobody) could never start"
	conf 's/Default=YES/& AllowGroups=slurm/'
	is_held "$GPU (nobody)*could never start: Slurm says: User's group not permitted"
	conf 's/Default=YES/& State=DOWN/'
	is_held "$GPU (nobody)*could never start"
	add_conf MaxMemPerCPU=1
	is_held 'no new job could start*CPU count per node can not be satisfied'
	conf '/^GresTypes/d'
	is_held "job $GPU (nobody) could never start"
	add_conf TopologyPlugin=topology/tree
	put slurm/topology.conf <<<'SwitchName=s1 Nodes=c1,n1'
	is_held "${ARRAY}_?1-5? (nobody)* could never start"
}

@test "the same keys go live with values that harm no job" {
	add_conf MaxJobCount=500 MaxMemPerCPU=100000
	goes_live MaxJobCount
	conf 's/Default=YES/& MaxTime=200 MaxNodes=2 AllowGroups=nogroup/; s/matlab:2/matlab:1,other:1/'
	goes_live Licenses
	conf 's/Default=YES/& State=DRAIN/'
	goes_live PartitionName=main
}

@test "a rehearsal reaches no node, runs no site script, and writes nothing to the volume" {
	put prolog-slurmctld/mark <<<'touch /run/site-script-ran'
	put epilog-slurmctld/mark <<<'touch /run/site-script-ran'
	change prolog-slurmctld ctl
	change epilog-slurmctld ctl
	# With the real controller stopped, anything that happens is the rehearsal's doing.
	on ctl slurm-init stop slurmctld
	on ctl rm -f /run/site-script-ran
	before=$(on ctl sh -c 'find /var/lib/slurm/slurmctld -printf "%p %i %T@ %s\n" | sort')
	on c1 sh -c 'grep ^Tcp: /proc/net/snmp | cut -d" " -f7' >"$WORK/accepted"
	add_conf 'DownNodes=c1 Reason=fan' 'SlurmctldPrimaryOnProg=/usr/lib/slurm-init/prolog-slurmctld'
	is_held "$LICENSED (nobody)*would be killed"
	prints "$(<"$WORK/accepted")" on c1 sh -c 'grep ^Tcp: /proc/net/snmp | cut -d" " -f7'
	prints "$before" on ctl sh -c 'find /var/lib/slurm/slurmctld -printf "%p %i %T@ %s\n" | sort'
	on ctl test ! -e /run/site-script-ran
	on ctl slurm-init start slurmctld
	rm "$FILES"/{pro,epi}log-slurmctld/mark
	change prolog-slurmctld ctl
	change epilog-slurmctld ctl
}

@test "only the check can query a rehearsal: no other user, and no other process of the same user" {
	# This squeue keeps the check waiting, with both daemons up.
	install -D -m 755 /dev/stdin "$WORK/ctl/shims/squeue" <<-'END'
		#!/bin/sh
		case $SLURM_CONF in */next/*) echo "$SLURM_CONF" >/run/rehearsing ;; esac
		while [ -e /run/pause ]; do sleep 0.1; done
		exec /usr/bin/squeue "$@"
	END
	on ctl touch /run/pause
	settings ctl <<<'watch: {slurm: {env: {PATH: "/config/shims:/usr/sbin:/usr/bin"}}}'
	await on ctl slurm-init settle
	add_conf MaxJobCount=2
	publish slurm ctl
	await on ctl test -s /run/rehearsing
	client=(env "SLURM_CONF=$(on ctl cat /run/rehearsing)" LD_PRELOAD=/usr/lib/slurm-init/preload.so SLURM_INIT_TRIAL_CLIENT=0:0)
	fails_with 'slurm_load_jobs error' on ctl "${client[@]}" squeue
	fails_with 'Permission denied' as nobody ctl cat "${client[1]#*=}"
	# Only the ports of slurmctld and slurm-link are open.
	prints 2 on ctl sh -c 'cat /proc/net/tcp /proc/net/tcp6 | grep -c " 0A "'
	on ctl rm /run/pause
	await_watch ctl slurm held 'would be killed'
}

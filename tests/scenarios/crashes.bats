#!/usr/bin/env bats
# The worst moments: a container that is killed in the middle of a change, and a check that cannot run
# its trial, with a job that is submitted between that check and the change.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/nodes

setup_file() {
	open_cluster
	# The check finds this squeue first. After its Nth answer that has more than states and ids, it runs the
	# test's after-N, once.
	mkdir -p "$WORK/ctl/shims"
	install -m 755 /dev/stdin "$WORK/ctl/shims/squeue" <<-'END'
		#!/bin/sh
		/usr/bin/squeue "$@" || exit
		case "$*" in *"--format=%t %A") exit ;; esac
		echo >>/run/asked
		step=/config/shims/after-$(wc -l </run/asked)
		[ ! -e "$step" ] || sh "$step" >>/run/shim.log 2>&1
		exit 0
	END
	# The service slurm-roster finds this scontrol first. It asks for the nodes once in each poll.
	install -D -m 755 /dev/stdin "$WORK/ctl/roster-shims/scontrol" <<-'END'
		#!/bin/sh
		case "$*" in *show*node*) echo >>/run/roster-polls ;; esac
		exec /usr/bin/scontrol "$@"
	END
	put init/shims.yaml <<-'END'
		watch: {slurm: {env: {PATH: "/config/shims:/usr/sbin:/usr/bin"}}}
		s6: {slurm-roster: {env: {PATH: "/config/roster-shims:/usr/sbin:/usr/bin"}}}
	END
	publish init ctl
	boot_cluster
	load_cluster
}

teardown() {
	show_logs_on_failure
	rm -f "$WORK"/ctl/shims/{after-*,slurmctld}
	restore_config
}

# after_squeue N: take the trial away, and run the script on standard input right after the Nth squeue.
after_squeue() {
	install -m 755 /dev/stdin "$WORK/ctl/shims/slurmctld" <<<'#!/no/such/interpreter'
	on ctl rm -f /run/asked /run/shim.log
	cat >"$WORK/ctl/shims/after-$1"
}

add_spare_partition() {
	add_conf 'PartitionName=spare Nodes=c1'
	change slurm ctl
	reset_slurm_files
}

kill_controller() {
	engine kill "$CLUSTER-ctl"
	engine wait "$CLUSTER-ctl"
	rm -f "$WORK"/ctl/shims/after-*
}

start_controller() {
	engine start "$CLUSTER-ctl" || return
	await_ready ctl
}

# Until slurm-roster has made a whole poll that began after now, which is when a second one begins.
await_roster_poll() {
	on ctl rm -f /run/roster-polls
	await on ctl sh -c '[ "$(wc -l </run/roster-polls)" -ge 2 ]'
}

spare_state() { on ctl sinfo -h -p spare -o %a; }

@test "with no trial, a job that comes right after the queue was asked holds the change, and the cordon is lifted" {
	add_spare_partition
	after_squeue 1 <<<'sbatch --parsable -p spare -D / --begin now+1day --wrap true'
	change slurm ctl
	local job
	job=$(on ctl cat /run/shim.log)
	await_watch ctl slurm held "job $job (slurm) would be killed: the partition spare would be removed"
	await prints up spare_state
	same "$(job_state "$job")" PENDING
	on ctl scancel "$job"
	await_watch ctl slurm applied
}

@test "with no trial, after the last check of the queue, a job is turned away instead of taken and killed" {
	add_spare_partition
	after_squeue 2 <<<'sbatch -p spare -D / --begin now+1day --wrap true'
	change slurm ctl
	await_watch ctl slurm applied
	contains "$(on ctl cat /run/shim.log)" 'Required partition not available'
	assert_unharmed
}

@test "killed while a partition is cordoned, it boots with its jobs and lifts the cordon" {
	add_conf 'PartitionName=spare Nodes=c1' ReconfigFlags=KeepPartState
	change slurm ctl
	after_squeue 2 <<<'scontrol reconfigure; touch /run/cordoned; sleep 60'
	conf '/spare/d'
	publish slurm ctl
	await on ctl test -e /run/cordoned
	same "$(spare_state)" inactive
	kill_controller
	add_conf 'PartitionName=spare Nodes=c1'
	publish slurm ctl
	start_controller
	await prints up spare_state
	await on ctl test ! -e /var/lib/slurm/init/fence-slurm
	assert_unharmed
}

@test "killed after the swap and before the answer, it boots on the new config with its jobs" {
	add_spare_partition
	after_squeue 2 <<<'pkill -STOP ^slurmctld'
	publish slurm ctl
	await omits spare on ctl cat /etc/slurm/slurm.conf
	await_watch ctl slurm applying
	kill_controller
	start_controller
	await_watch ctl slurm applied
	prints '' spare_state
	assert_unharmed
}

@test "killed at moments spread over a change, it boots with its jobs each time" {
	for delay in 0 0.01 0.03 0.05 0.08 0.12; do
		conf "s/^MinJobAge=.*/MinJobAge=$((400 + 10#${delay#*.}))/"
		local init
		init=$(engine inspect -f '{{.State.Pid}}' "$CLUSTER-ctl")
		publish slurm ctl
		# This sleep picks the moment of the kill.
		sleep "$delay"
		kill -KILL "$init" 2>/dev/null || engine kill "$CLUSTER-ctl"
		engine wait "$CLUSTER-ctl"
		await start_controller
		await prints "$((400 + 10#${delay#*.})) sec" setting MinJobAge
	done
	assert_unharmed
}

@test "killed before it could send a change to a configless node, it sends it once it is back" {
	add_conf SlurmctldParameters=enable_configless
	change slurm ctl
	join n1
	local victim wait=50
	for victim in slurmctld container; do
		add_conf "KillWait=$((++wait))" 'PartitionName=spare Nodes=c1'
		change slurm ctl
		conf '/spare/d'
		add_conf "KillWait=$((++wait))"
		after_squeue 2 <<<'pkill -STOP ^slurmctld'
		publish slurm ctl
		await on ctl grep -q "KillWait=$wait" /etc/slurm/slurm.conf
		rm "$WORK"/ctl/shims/after-*
		if [[ $victim == slurmctld ]]; then
			send KILL ctl "$(pid_of ctl slurmctld)"
		else
			kill_controller
			start_controller
		fi
		await on n1 grep -q "KillWait=$wait" /run/slurm/conf/slurm.conf
		await_watch ctl slurm applied
	done
	discard n1
	on ctl scontrol delete NodeName=n1
	assert_unharmed
}

@test "a node that Slurm drains for a job it had forgotten is put back after a start, and no other" {
	local old
	# Make the last start look old, so that only the restart below can cause the undrain.
	on ctl touch -d '-11 min' /run/slurmctld.started
	on ctl scontrol update NodeName=c1 State=DRAIN Reason='Duplicate jobid'
	on ctl scontrol update NodeName=c2 State=DRAIN Reason=fan
	on ctl scontrol reconfigure # saves the state
	await_roster_poll
	same "$(node_reason c1)" 'Duplicate jobid'
	old=$(pid_of ctl slurmctld)
	send KILL ctl "$old"
	await_restart ctl slurmctld "$old"
	await_node c1 mixed
	await_roster_poll
	same "$(node_state c2)" draining
	on ctl scontrol update NodeName=c2 State=UNDRAIN
	assert_unharmed
}

poll_and_print_history() {
	on c1 s6-svc -h /run/slurm-init/services/slurm-node || return
	sleep 1 || return # between the polls, which would otherwise come once a minute
	job_history "$1"
}

@test "a batch job that a change has left with no process is requeued, and no other job is" {
	local job step script
	job=$(start_job -w c1)
	step=$(on c1 pgrep -f "^slurmstepd: .$job.batch")
	script=$(on c1 pgrep -P "$step")
	on c1 kill -KILL "$step" "$script"
	add_conf KillWait=42
	change slurm ctl
	same "$(job_history "$job")" 'RUNNING 0'
	DEADLINE=80 await prints 'PENDING 1' poll_and_print_history "$job"
	on ctl scancel "$job"
	assert_unharmed
}

@test "the draft of a write that a kill has cut short is removed, but not one that may be in use" {
	local drafts=(/var/lib/slurm/init/{fence-slurm,generations/controller/slurm}+draft.oldOLD)
	on ctl touch -d '-5 min' "${drafts[@]}"
	on ctl touch -d '+5 min' /var/lib/slurm/init/format+draft.newNEW
	add_conf KillWait=43
	change slurm ctl
	await prints format+draft.newNEW on ctl find /var/lib/slurm/init -name '*+draft.*' -printf %f
}

@test "a restart during a rejected or held change boots on the last good config" {
	add_conf Nonsense=1
	change slurm ctl c1
	kill_controller
	start_controller
	await_watch ctl slurm rejected Nonsense
	reset_slurm_files
	conf '/^PartitionName=batch/d'
	publish slurm ctl
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	await_watch ctl slurm held 'would be killed*Invalid partition (batch)'
	assert_unharmed
	same "$(on ctl cat /var/lib/slurm/init/format)" 1
}

@test "if the stored config will not start, it says why, stays, and takes apply --force" {
	engine stop "$CLUSTER-ctl"
	remove_containers "$CLUSTER-ctl"
	conf 's/^SlurmctldHost=.*/SlurmctldHost=lab/; $a SlurmdPort=6819'
	for mount in munge slurm; do publish "$mount" lab; done
	put init/quick.yaml <<<'s6: {slurmctld: {budget: 100}}'
	publish init lab
	launch lab controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	await_log lab 'slurmctld ended with exit code 1; next start in 800 ms'
	await mentions 'not a valid controller*held*apply --force slurm' on lab slurm-init status
	conf '$d'
	change slurm lab
	on lab slurm-init apply --force slurm
	await_ready lab
	same "$(on lab squeue -h -t running -o %i | wc -l)" 2

	engine stop "$CLUSTER-lab"
	discard lab
	rm "$FILES/init/quick.yaml"
	reset_slurm_files
	publish slurm ctl
	launch ctl controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	await on ctl slurm-init apply --force slurm
	await_ready ctl
	assert_unharmed
}

@test "a change goes live while many jobs are in their PrologSlurmctld" {
	local restarts
	cancel_all_jobs
	put prolog-slurmctld/slow <<<'[ ! -e /run/slow ] || exec sleep 600'
	change prolog-slurmctld ctl
	add_conf 'PartitionName=many Nodes=c[1-2] OverSubscribe=FORCE:100'
	deliver "${CONTROLLER_LAST[@]}"
	await_watch ctl slurm applied
	restarts=$(field ctl .services.slurmctld.restarts)
	on ctl touch /run/slow
	submit -p many -a 1-100 --wrap true
	await prints 100 count_of ctl sleep
	# The new slurmctld runs some of the prologs again.
	on ctl rm /run/slow
	conf 's/^MinJobAge=.*/MinJobAge=201/'
	change slurm ctl
	await_watch ctl slurm applied
	same "$(setting MinJobAge)" '201 sec'
	prints "$restarts" field ctl .services.slurmctld.restarts
	cancel_all_jobs
	restore_config
	load_cluster
	assert_unharmed
}

@test "with no sandbox the trial is inconclusive, and the other checks and --systemd still work" {
	cat >"$WORK/no-landlock.json" <<-'END'
		{"defaultAction": "SCMP_ACT_ALLOW",
		 "syscalls": [{"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38}]}
	END
	engine stop "$CLUSTER-ctl"
	remove_containers "$CLUSTER-ctl"
	boot_controller --security-opt "seccomp=$WORK/no-landlock.json"
	add_conf KillWait=44
	change slurm ctl
	await_watch ctl slurm applied 'the trial was inconclusive: there is no sandbox'
	same "$(setting KillWait)" '44 sec'

	add_conf TopologyPlugin=topology/tree
	put slurm/topology.conf <<<'SwitchName=s1 Nods=c2'
	change slurm ctl
	await_watch ctl slurm rejected 'slurmctld refused its new configuration*Nods'
	await on ctl test ! -e /etc/slurm/topology.conf
	await is_single_and_supervised ctl slurmctld
	assert_unharmed

	# Killed before slurmctld could refuse it, the container finds that out at boot and goes back.
	on ctl scontrol reconfigure # saves the state, which could otherwise be 5 s behind
	send STOP ctl "$(pid_of ctl slurmctld)"
	echo '# again' >>"$FILES/slurm/topology.conf"
	publish slurm ctl
	await_watch ctl slurm applying
	may_find_nothing on ctl pkill -x scontrol
	engine exec -d "$CLUSTER-ctl" sh -c 'slurm-init apply --force slurm & while sleep 0.1; do pkill -x scontrol; done'
	await on ctl test -e /etc/slurm/topology.conf
	kill_controller
	start_controller
	await_watch ctl slurm rejected
	assert_unharmed

	reset_slurm_files
	conf '/^PartitionName=batch/d'
	change slurm ctl
	await_watch ctl slurm held 'partition batch would be removed*warning: the change was NOT rehearsed'
}

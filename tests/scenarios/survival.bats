#!/usr/bin/env bats
# A lone controller under jobs: a second container on its volume, a slow or crowded daemon, damaged
# state, and a restore.

load ../lib/link
load ../lib/servers

setup_file() {
	open_cluster
	settings ctl <<<'s6: {slurmctld: &quick {watchdog: {interval: 500ms, timeout: 1s, failures: 2}}, munge: *quick}'
	boot_busy_cluster
	run_as_nobody -w c1 >/dev/null
	queue_as_nobody -L matlab:1 >/dev/null
	remember_queue
}

on_volume() {
	engine run --rm --network none -v "$(cluster_volume state):/var/lib/slurm" -w /var/lib/slurm \
		--entrypoint "$1" "$(image controller)" "${@:2}"
}

queue_is_kept() { await prints "$(<"$WORK/queue")" queue; }
warnings() { field ctl '.services.slurmctld.note'; }

# damage COMMAND: run it in StateSaveLocation while the controller is stopped.
damage() {
	engine stop "$CLUSTER-ctl"
	on_volume sh -ec "cd slurmctld; for name in job node; do cp -p \${name}_state \${name}_state.old; done; $1"
	engine start "$CLUSTER-ctl"
}

@test "a second container with the controller's hostname and volume waits, and says for whom" {
	publish munge twin
	publish slurm twin
	launch twin controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm" --hostname ctl
	move_name twin ctl 127.0.0.1
	await fails_with "whose lock is held by ctl ($(cluster_subnet).10, started" on twin slurm-init ready
	add_conf KillWait=42
	publish slurm twin
	goes_live
	prints 0 count_of twin slurmctld
	queue_is_kept
}

@test "SIGKILL releases the lock, and the container that has waited runs the same jobs" {
	halt ctl
	await_service twin slurmctld ready
	discard twin
	publish slurm ctl
	engine start "$CLUSTER-ctl"
	await_ready ctl
	queue_is_kept
}

@test "a standby whose name does not resolve is held" {
	add_conf SlurmctldHost=nowhere
	is_held "the backup controller's name nowhere does not resolve"
}

@test "a slurmctld that is slow to load is not ready meanwhile, and is not killed" {
	local starts
	starts=$(field ctl .services.slurmctld.restarts)
	# Only the real daemon, which has the live config, is slow: it works for as long as the flag is there.
	put slurm/job_submit.lua <<-'END'
		while true do
			local flag = io.open("/run/slow")
			if flag == nil then break end
			flag:close()
		end
		function slurm_job_submit() return slurm.SUCCESS end
		function slurm_job_modify() return slurm.SUCCESS end
	END
	add_conf JobSubmitPlugins=lua
	goes_live
	on ctl touch /run/slow
	on ctl sh -c 'scontrol reconfigure >/dev/null 2>&1 &'
	await fails_with 'slurmctld' on ctl slurm-init ready
	await_log ctl 'not restarted: it is loading a config'
	on ctl rm /run/slow
	await_ready ctl
	prints "$starts" field ctl .services.slurmctld.restarts
	restore_busy_config
}

@test "idle connections to slurmctld or munged restart neither" {
	local controller munged
	controller=$(pid_of ctl slurmctld)
	munged=$(pid_of ctl munge)
	# shellcheck disable=SC2016 # for perl
	on ctl timeout 25 perl -MIO::Socket -e '
		for (1 .. 600) { push @held, IO::Socket::INET->new(PeerAddr => "ctl:6817", Timeout => 1) }
		for (1 .. 10) { push @held, IO::Socket::UNIX->new("/run/munge/munge.socket.2") for 1 .. 40; sleep 1 }' || (($? == 124))
	await_log ctl 'slurmctld: not restarted: clients hold many connections to it'
	await_ready ctl
	prints "$controller" pid_of ctl slurmctld
	prints "$munged" pid_of ctl munge
	queue_is_kept
}

@test "a silent client keeps a change from neither slurmctld nor slurmd" {
	local address
	settings c2 <<<'s6: {slurmd: {watchdog: {interval: 500ms, timeout: 2s}}}'
	await prints 2 field c2 .watch.init.applies
	await_ready c2
	for address in ctl:6817 c2:6818; do keep_silent n1 "$address" 12; done
	add_conf TmpFS=/var/spool
	change slurm ctl
	DEADLINE=90 await_watch ctl slurm applied
	DEADLINE=60 await_member c2 current
	mentions /var/spool on ctl scontrol show config
	on n1 pkill -x perl
	await_ready c2
	queue_is_kept
	restore_busy_config
}

@test "a stuck slurmd or munged makes its node unready and is restarted, and the job runs on" {
	local job daemon frozen
	job=$(on c1 pgrep -x sleep)
	settings c1 <<<'s6: {slurmd: &quick {watchdog: {interval: 500ms, timeout: 2s, failures: 4}}, munge: *quick}'
	await prints 2 field c1 .watch.init.applies
	for daemon in slurmd munge; do
		await_ready c1
		frozen=$(pid_of c1 "$daemon")
		send STOP c1 "$frozen"
		await fails_with 'it does not answer' on c1 slurm-init ready
		await_restart c1 "$daemon" "$frozen"
	done
	prints "$job" on c1 pgrep -x sleep
	queue_is_kept
}

# restart_slurmd_after HOST FAILURES: of a probe that takes 2 s to fail.
restart_slurmd_after() {
	local before
	before=$(applies "$1" init)
	settings "$1" <<<"s6: {slurmd: {watchdog: {interval: 100ms, timeout: 2s, failures: $2}}}"
	await prints $((before + 1)) applies "$1" init
}

# slurmd 26.05 would wait for the job, deaf, and after twice MessageTimeout it spins.
@test "an edit reaches a node on which a job is slow to end, and the other jobs run on" {
	local job
	restart_slurmd_after c1 5
	add_conf KillWait=600 MessageTimeout=3
	change slurm ctl
	await_member c1 current
	job=$(submit_as_nobody -w c1 --wrap 'trap "" TERM; exec tail -f /dev/null')
	await on c1 pgrep -x tail
	on ctl scancel "$job"
	await prints COMPLETING job_state "$job"
	add_conf TmpFS=/var/tmp
	change slurm ctl
	await_watch ctl slurm applied
	await mentions TmpFS=/var/tmp fetched_conf c1
	# An earlier restart by the watchdog has doubled its patience.
	DEADLINE=90 await_member c1 current
	await_ready c1
	on c1 pkill -KILL -x tail
	DEADLINE=90 queue_is_kept
	restore_busy_config
}

@test "a node whose slurmd is mute or keeps failing for longer than SlurmdTimeout keeps its jobs, and its drain" {
	local host job stranded
	settings n2 <<<'s6: {slurmd: {budget: 1s}}'
	join n2
	job=$(run_as_nobody -p every -w n1)
	stranded=$(run_as_nobody -p every -w n2)
	job_processes >"$WORK/processes"
	for host in c1 c2 n1; do restart_slurmd_after "$host" 100; done
	break_daemon n2 slurmd slurmd
	await_log n2 'slurmd stays down, but the container is kept'
	add_conf SlurmdTimeout=20 MessageTimeout=3
	change slurm ctl
	await_watch ctl slurm applied
	for host in c1 c2 n1; do await_member "$host" current; done
	on ctl scontrol update NodeName=c1 State=DRAIN Reason='bad fan'
	for host in c1 n1; do send STOP "$host" "$(pid_of "$host" slurmd)"; done
	await_log n1 "the controller is told to keep this node's jobs"
	# c2 has no job to keep, and falls silent last. So once it is down, the others would be too.
	send STOP c2 "$(pid_of c2 slurmd)"
	DEADLINE=90 await mentions down node_state c2
	for host in c1 c2 n1; do send CONT "$host" "$(pid_of "$host" slurmd)"; done
	prints 'RUNNING 0' job_history "$job"
	prints 'RUNNING 0' job_history "$stranded"
	on n2 mv /usr/sbin/slurmd.away /usr/sbin/slurmd
	on n2 slurm-init restart slurmd
	await_node n2 mixed
	on n2 pgrep -x sleep
	await_node c1 draining
	prints 'bad fan' node_reason c1
	prints "$(<"$WORK/processes")" job_processes
	on ctl scancel "$job" "$stranded"
	await_node n2 idle
	discard n2
	on ctl scontrol delete NodeName=n2
	on ctl scontrol update NodeName=c1 State=RESUME
	restore_busy_config
	await nodes_in_service
}

@test "a truncated job_state is set aside, the save before it is used, and the status says so" {
	damage 'truncate -s 200 job_state'
	await_ready ctl
	mentions 'job_state was damaged and is set aside*job_state.old*may be lost' warnings
	prints 200 on ctl sh -c 'stat -c %s /var/lib/slurm/init/backups/*-damaged/job_state'
	queue_is_kept
}

@test "so are an empty job_state and a damaged node_state, together" {
	damage ': >job_state; truncate -s 60 node_state'
	await_ready ctl
	mentions 'job_state was damaged' warnings
	mentions 'node_state was damaged' warnings
	queue_is_kept
	await prints n1 hosts_of_job ctl -p every -w n1
}

@test "a file with no good save that holds no jobs is given up, and the status says so" {
	damage 'truncate -s 25 resv_state; rm -f resv_state.old'
	await_ready ctl
	mentions 'resv_state was damaged*all that it held is lost' warnings
	queue_is_kept
}

@test "with no good save of the jobs it refuses to start, and one variable restores a backup" {
	engine stop "$CLUSTER-ctl"
	on_volume sh -ec 'cp -r slurmctld init/backups/nightly; chown -R 401 init/backups/nightly'
	damage 'truncate -s 200 job_state job_state.old'
	await has_ended ctl
	mentions 'job_state is damaged, and so is every other save*SLURM_INIT_RESTORE' logs ctl
	discard ctl
	boot_controller -e SLURM_INIT_RESTORE=nightly
	mentions 'restored from the backup nightly' warnings
	queue_is_kept
}

@test "state that the controller may not read keeps it from starting, and a root controller takes it over" {
	damage 'chown root job_state job_state.old'
	await_log ctl 'cannot read /var/lib/slurm/slurmctld/job_state as uid 401'
	discard ctl
	boot ctl controller -v "$(cluster_volume state):/var/lib/slurm"
	queue_is_kept
}

@test "restore is one command, also for a root controller and a backup that only root can read" {
	engine stop "$CLUSTER-ctl"
	on_volume sh -ec 'cp -r slurmctld init/backups/weekly; chmod 700 init/backups/weekly'
	engine start "$CLUSTER-ctl"
	await_ready ctl
	queue_as_nobody >/dev/null
	mentions weekly on ctl slurm-init restore
	fails_with 'there is no backup monthly; the backups are' on ctl slurm-init restore monthly
	fails_with 'use --force' on ctl slurm-init restore weekly
	on ctl slurm-init restore --force weekly
	queue_is_kept
	mentions before-restore on ctl slurm-init restore
}

@test "a oneshot that is added live and fails is rejected, and the next start goes without it" {
	settings ctl <<<'s6: {broken: {type: oneshot, script: "echo no such disk; exit 3"}}'
	await_watch ctl init rejected 'broken*no such disk'
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	await_watch ctl init rejected 'broken*no such disk'
	queue_is_kept
}

@test "a controller with no volume warns that its jobs would be lost" {
	conf 's/^SlurmctldHost=.*/SlurmctldHost=lab/'
	boot lab controller
	mentions 'is on no volume' field lab .services.slurmctld.note
	discard lab
	boot lab controller "${LOCKED_DOWN[@]}" --tmpfs /var/lib/slurm:rw,mode=0777
	mentions 'is on no volume' field lab .services.slurmctld.note
	discard lab
	omits 'is on no volume' logs ctl
}

@test "a Slurm that is too old is refused at start, by name and version" {
	mkdir -p "$WORK/old"
	printf '#!/bin/sh\necho slurm-wlm 24.05.4\n' >"$WORK/old/scontrol"
	chmod +x "$WORK/old/scontrol"
	publish munge c3
	launch c3 compute -e SLURM_CONF_SERVER=ctl -v "$WORK/old:/usr/local/sbin:ro"
	await has_ended c3
	mentions 'Slurm 24.05.4 is too old; slurm-init needs Slurm 24.11 or later' logs c3
}

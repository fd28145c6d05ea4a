#!/usr/bin/env bats
# A real cluster: it runs jobs, takes changes, and outlives the death of any of its parts.

load ../lib/slurm

setup_file() {
	open_cluster
	boot_cluster
	load_cluster
}

# parent_of HOST PID
parent_of() { on "$1" ps -o ppid= -p "$2" | xargs; }

# kill_part HOST DAEMON LEVELS: SIGKILL the daemon, or the process that many levels above it.
kill_part() {
	local daemon victim level
	daemon=$(pid_of "$1" "$2")
	victim=$daemon
	for ((level = 0; level < $3; level++)); do victim=$(parent_of "$1" "$victim"); done
	send KILL "$1" "$victim"
	await_restart "$1" "$2" "$daemon"
	await is_single_and_supervised "$1" "$2"
}

@test "srun -N2 is answered from the login container" {
	two_node_job_runs
}

@test "munge is ready before the daemon starts, and each log line names its source" {
	in_order ctl '^slurm-init: munge is ready' '^slurmctld: ' '^slurm-init: slurmctld is ready'
	in_order c1 '^slurm-init: munge is ready' '^slurmd: '
	logs ctl >"$WORK/log"
	prints '' may_find_nothing grep -vE '^(slurm-init|munge|slurmctld): ' "$WORK/log"
}

@test "the controller runs as uid 401, read-only, with no capabilities and a noexec 0777 /run" {
	same "$(on ctl ps -e -o uid= | sort -u | xargs)" 401
	contains "$(on ctl grep CapBnd /proc/1/status)" 0000000000000000
	contains "$(on ctl grep ' /run ' /proc/mounts)" noexec
	same "$(on ctl stat -c %a /run)" 777
	fails_with 'Read-only file system' on ctl touch /var/tmp/x
}

@test "as root, each daemon gets its own user and its files their owner and mode" {
	same "$(on c1 ps -o uid= -C munged | xargs)" 400
	same "$(on c1 stat -L -c '%u:%g %a' /etc/munge/munge.key)" '400:400 400'
	same "$(on c1 stat -L -c '%a' /etc/slurm/slurm.conf)" 644
}

@test "an edit to slurm.conf goes live by a reconfigure, in each container's own time" {
	local restarts
	restarts=$(field ctl .services.slurmctld.restarts)
	conf 's/^MinJobAge=.*/MinJobAge=123/'
	change slurm ctl
	await_watch ctl slurm applied
	same "$(setting MinJobAge)" '123 sec'
	prints "$restarts" field ctl .services.slurmctld.restarts
	omits MinJobAge=123 on c1 cat /etc/slurm/slurm.conf

	local before
	before=$(pid_of c1 slurmd)
	change slurm c1 c2 login
	prints_other_than "$before" pid_of c1 slurmd
	contains "$(on login cat /etc/slurm/slurm.conf)" MinJobAge=123
	assert_unharmed
}

@test "many reconfigures, an admin's own among them, leave one supervised copy" {
	for age in 201 202 203 204 205; do
		conf "s/^MinJobAge=.*/MinJobAge=$age/"
		publish slurm "${EVERY_HOST[@]}"
		on login scontrol reconfigure
	done
	await prints '205 sec' setting MinJobAge
	for host in ctl c1 c2; do await_watch "$host" slurm applied; done
	await is_single_and_supervised ctl slurmctld
	await is_single_and_supervised c1 slurmd
	same "$(field ctl .services.slurmctld.restarts)" 0
	assert_unharmed
}

@test "a burst of s6-svc -h reaches the daemon and does not kill it" {
	local before
	before=$(pid_of c1 slurmd)
	on c1 sh -c 'for _ in 1 2 3 4 5 6 7 8 9 10; do s6-svc -h /run/slurm-init/services/slurmd; done'
	await_restart c1 slurmd "$before"
	await is_single_and_supervised c1 slurmd
	same "$(field c1 .services.slurmd.restarts)" 0
	assert_unharmed
}

@test "SIGKILL of slurmctld, its launcher or its s6-supervise leaves one copy and the jobs" {
	# A reconfigure saves the state, which a SIGKILL could otherwise be 5 s behind on.
	on ctl scontrol reconfigure
	for level in 1 2 0; do kill_part ctl slurmctld "$level"; done
	assert_unharmed
}

@test "SIGKILL of slurmd, its launcher or its s6-supervise leaves one copy and the jobs" {
	for level in 0 1 2; do kill_part c1 slurmd "$level"; done
	assert_unharmed
}

@test "SIGKILL of s6-svscan leaves one copy of each daemon and the jobs" {
	kill_part c2 slurmd 3
	await is_single_and_supervised c2 slurmd
	same "$(count_of c2 munged)" 1
	same "$(count_of c2 s6-supervise)" "$(on c2 ls /run/slurm-init/services | wc -l)"
	assert_unharmed
}

@test "munged comes back by itself, and the daemons beside it stay" {
	local munge slurmd
	munge=$(pid_of c1 munge) slurmd=$(pid_of c1 slurmd)
	send KILL c1 "$munge"
	await_restart c1 munge "$munge"
	assert_unharmed
	prints "$slurmd" pid_of c1 slurmd
}

@test "a slurmctld that stops answering is restarted" {
	put init/watchdog.yaml <<<'s6: {slurmctld: {watchdog: {interval: 500ms, timeout: 2s, failures: 2}}}'
	change init ctl
	await_ready ctl
	local frozen
	frozen=$(pid_of ctl slurmctld)
	send STOP ctl "$frozen"
	await_restart ctl slurmctld "$frozen"
	contains "$(logs ctl)" 'slurmctld stopped answering'
	rm "$FILES/init/watchdog.yaml"
	change init ctl
	await_ready ctl
	assert_unharmed
}

@test "SIGTERM lets slurmctld save a job that it has only just taken, before munge stops" {
	local job
	job=$(submit --begin now+1day --wrap true)
	engine stop "$CLUSTER-ctl"
	same "$(exit_code ctl)" 0
	[[ $(logs ctl | tail -n 30) == *'slurmctld has stopped'*'munge has stopped'* ]]
	engine start "$CLUSTER-ctl"
	await_ready ctl
	same "$(job_state "$job")" PENDING
	on ctl scancel "$job"
	assert_unharmed
}

@test "a controller that is away ends no compute container, and a new one starts without it" {
	engine stop "$CLUSTER-ctl"
	on c1 slurm-init restart slurmd
	on c1 slurm-init ready
	on c1 scontrol show slurmd
	engine restart "$CLUSTER-login"
	await_ready login
	engine start "$CLUSTER-ctl"
	await_ready ctl
	assert_unharmed
}

@test "the controller starts on the leftovers of a SIGKILLed one, under umask 077" {
	local options=(--user 401:401 --read-only --cap-drop ALL -v "$(cluster_volume state):/var/lib/slurm"
		-v "$(cluster_volume run):/run" --entrypoint sh -- -c 'umask 077; exec slurm-init run controller')
	engine run --rm --network none -v "$(cluster_volume run):/run" --entrypoint chmod \
		"$(image controller)" 777 /run
	engine stop "$CLUSTER-ctl"
	discard ctl
	boot ctl controller "${options[@]}"
	engine kill "$CLUSTER-ctl"
	engine wait "$CLUSTER-ctl"
	engine start "$CLUSTER-ctl"
	await_ready ctl
	as 1000 ctl sinfo
	is_single_and_supervised ctl slurmctld
	assert_unharmed
}

@test "on a node, a new munge key restarts munged alone" {
	cancel_all_jobs
	remember_jobs
	local munge slurmd
	munge=$(pid_of c1 munge) slurmd=$(pid_of c1 slurmd)
	put init/munge.yaml <<<'munge: {deliveryTime: 0}'
	change init ctl
	new_munge_key "$FILES/munge/munge.key"
	publish munge "${EVERY_HOST[@]}"
	await_restart c1 munge "$munge"
	for host in "${EVERY_HOST[@]}"; do
		await has_new_key "$host"
		await_watch "$host" munge applied
	done
	assert_unharmed
	prints "$slurmd" pid_of c1 slurmd
}

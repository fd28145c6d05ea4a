# shellcheck shell=bash
# The sweep's cluster: a locked-down controller, the static nodes c1 and c2, and the dynamic node n1.
# In the LAYOUT "mounted" each node has its own copy of the config.

NODES=(c1 c2 n1)
declare -A DAEMONS
# slurmctld enforces time limits every 30 s, and a limit's unit is a minute.
TIMER_S=32 LONGEST_DELAY_S=100

inside() { on c2 /sweep/inside "$@" 2>&1; }

# With --systemd, a slurmd that has taken a new config is a new process.
read_daemon() { read -r DAEMON 2>/dev/null <"$WORK/records/$1.pid" || DAEMON=none; }

daemons_differ() {
	local node
	for node in "${NODES[@]}"; do
		read_daemon "$node"
		[[ $DAEMON != "${DAEMONS[$node]}" ]] || return
	done
}

fill_cluster() {
	inside fill || return
	# This saves the state, and puts n1 under its switch.
	on ctl scontrol reconfigure
}

start_cluster() {
	local node options=(-v "$HERE:/sweep:ro" -v "$WORK/records:/records")
	cluster_remove
	rm -rf "${WORK:?}"/{ctl,c1,c2,n1,records,addresses}
	cluster_create
	install -d -m 777 "$WORK/records"
	write_base_config
	settings ctl <<<'controller: {watch: {topologyFileInterval: 0}}'
	boot_controller
	for node in "${NODES[@]}"; do
		publish munge "$node"
		if [[ $LAYOUT == mounted ]]; then
			publish slurm "$node"
			launch "$node" compute "${options[@]}"
		else
			launch "$node" compute "${options[@]}" -e SLURM_CONF_SERVER=ctl
		fi
	done
	for node in "${NODES[@]}"; do await_ready "$node"; done
	inside resume
	on ctl scontrol reconfigure
	fill_cluster
	inside works
	note_in_force
}

# deliver_edit COMMAND...: prints the controller's verdict and its reason. COMMAND is settle, or
# apply --force. Nodes with their own copy get the edit whatever that verdict is, as under Kubernetes.
deliver_edit() {
	local verdict node
	for node in "${NODES[@]}"; do read_daemon "$node" && DAEMONS[$node]=$DAEMON; done
	publish slurm ctl
	# shellcheck disable=SC2016 # for the shell inside
	verdict=$(on ctl sh -c 'timeout 60 slurm-init "$@" slurm >/dev/null 2>&1; slurm-init status --json' sh "$@" |
		jq -er '.watch.slurm | "\(.state)\t\(.reason // .note | gsub("\n"; " | "))"') || verdict=$'ended\tthe controller has ended'
	if [[ $LAYOUT == mounted ]]; then
		publish slurm "${NODES[@]}"
		for node in "${NODES[@]}"; do on "$node" timeout 30 slurm-init "$@" slurm >/dev/null 2>&1 || true; done
	elif [[ $verdict == applied*'reconfigure, for'* ]]; then
		DEADLINE=3 await daemons_differ 2>/dev/null || true
	fi
	echo "$verdict"
}

is_intact() { inside is_intact; }

gets_the_config() {
	DEADLINE=12 await prints "$(on ctl cat /etc/slurm/slurm.conf)" on "$1" cat /run/slurm/conf/slurm.conf &>/dev/null && return
	echo "$1 has not got the new config"
	return 1
}

admits_a_newcomer() {
	local status=0
	publish munge login
	launch login login -e SLURM_CONF_SERVER=ctl
	DEADLINE=20 await on login timeout 5 scontrol ping &>/dev/null || status=$?
	remove_containers "$CLUSTER-login" >&2
	((status == 0)) || echo 'a new configless container gets no config'
	return "$status"
}

# Such keys can cut off the commands that were started before the edit.
needs_session() { [[ $GUARD == idle || $CLASS == wiring ]]; }

is_emptied() { [[ -e $WORK/records/emptied ]]; }

# stays_intact SECONDS
stays_intact() {
	local end=$((SECONDS + $1))
	while ((SECONDS < end)); do
		is_intact || return
		sleep 4
	done
}

# A node that its line sets aside, as with State=FUTURE, returns only because a reconfigure has its
# slurmd register. The next slurmctld does not ask it to. No step is tried: on any config, one that
# comes before its node has registered waits for SlurmctldTimeout.
survives_a_restart() {
	local harm
	on ctl slurm-init restart slurmctld >/dev/null && await_ready ctl >&2 || return
	harm=$(is_intact) && return
	echo "after a restart of slurmctld, $harm"
	return 1
}

# As when slurmd is slow to restart. slurmctld tries to connect for 10 s before it counts a ping as missed.
survives_a_missed_ping() {
	local harm
	on c1 sh -c 'slurm-init stop slurmd && sleep 18 && slurm-init start slurmd' >/dev/null && await_ready c1 >&2 || return
	harm=$(is_intact) && return
	echo "after a missed ping, $harm"
	return 1
}

# find_harm VERDICT VALUE: prints the harm, or fails if there is none. Harm that comes with a delay is the
# controller's doing, so an edit that went live is watched in one layout only.
find_harm() {
	[[ $1 != @(rejected|held) || $LAYOUT == mounted ]] || { ! is_intact; return; }
	[[ $1 != forced ]] || ! needs_session || inside session_ends || return 0
	[[ $1-$LAYOUT != forced-configless ]] || gets_the_config c2 || return 0
	[[ $1 != forced ]] || inside takes_a_plain_job || return 0
	[[ $1-$CLASS != forced-delayed ]] || survives_a_missed_ping || return 0
	inside works || return 0
	[[ $1-$LAYOUT != forced-configless ]] || admits_a_newcomer || return 0
	! is_emptied || return 1
	if [[ $1-$GUARD == forced-idle ]]; then
		! inside jobs_can_end
		return
	fi
	[[ $1 != forced ]] || survives_a_restart || return 0
	[[ $CLASS == delayed ]] && ! is_emptied || return 1
	case $1-$LAYOUT in
	forced-*) ! { stays_intact "$LONGEST_DELAY_S" && inside works; } ;;
	applied-configless) [[ $2 != \(* ]] && ! stays_intact "$TIMER_S" ;;
	*) return 1 ;;
	esac
}

describe_cluster() {
	local container
	on ctl timeout 20 sh -c 'squeue -al; scontrol show node' || true
	for container in ctl "${NODES[@]}"; do
		echo "== $container"
		engine logs --timestamps --tail 150 "$CLUSTER-$container" || true
	done
}

restore_cluster() {
	write_base_config || return
	[[ $(deliver_edit apply --force) == applied* ]] || return
	touch "$WORK/records/session-over" && inside resume || return
	on ctl scancel -n session || return
	# A job that has run through a forced change of the wiring may no longer reach the controller.
	[[ $CLASS != wiring ]] && ! is_emptied && is_intact && inside works && ! is_emptied && return
	fill_cluster && inside works && ! is_emptied
}

# New containers are the last resort, as they take longest.
mend_cluster() {
	restore_cluster >/dev/null 2>&1 || start_cluster
	note_in_force
}

config_text() { tail -n +1 "$FILES"/slurm/*; }
# shellcheck disable=SC2034 # tests/sweep/run reads it
note_in_force() { IN_FORCE=$(config_text); }

has_tasks_left() { (($(<"$WORK/records/released") < 280)); }

# shellcheck shell=bash
# The soak's faults. Each one publishes the edit that goes with it.
# shellcheck disable=SC2153 # HOSTS is from cluster.bash

FAULT_KINDS=(slurmctld slurmd munged launcher s6-supervise s6-svscan container full-run nearly-full-run
	full-volume nearly-full-volume node-container network-cut slurmdbd)
# shellcheck disable=SC2034 # pick_next takes them by name
FAULTS_LEFT=() HOSTS_LEFT=() MOMENTS_LEFT=()
declare -A LIFE=([ctl]=1)

daemon_of() { if [[ $1 == ctl ]]; then echo slurmctld; else echo slurmd; fi; }

# losing_state COMMAND...: it kills slurmctld, which forgets what has happened since its last save.
losing_state() {
	local saved
	saved=$(inside c1 last_save) || return
	"$@" || return
	echo "$saved $((EPOCHSECONDS + 1))" >>"$WORK/records/forgotten"
}

# kill_process HOST SERVICE daemon|launcher|s6-supervise|s6-svscan
kill_process() {
	note "SIGKILL on $*"
	[[ "$2 $3" != 'slurmd launcher' ]] || touch "$WORK/lost-launcher-$1"
	if [[ $2 == slurmctld && $3 == daemon ]]; then
		losing_state inside "$1" kill_process "$2" "$3"
	else
		inside "$1" kill_process "$2" "$3"
	fi
}

# The engine's own kill takes so long that the change would be over.
kill_container() {
	kill -KILL "$1" 2>/dev/null || engine kill "$CLUSTER-ctl" >/dev/null
	engine wait "$CLUSTER-ctl" >/dev/null
}

restart_container() {
	losing_state kill_container "$1" && await engine start "$CLUSTER-ctl" || return
	LIFE[ctl]=$((LIFE[ctl] + 1))
	connect ctl
}

# at_some_moment COMMAND...
at_some_moment() {
	pick_next MOMENTS_LEFT just-before-a-change during-a-change during-a-change
	tally moments "$PICKED"
	draw 300
	if [[ $PICKED == just-before-a-change ]]; then
		"$@" && publish_edit
	else
		publish_edit || return
		# This sleep picks the moment of the kill.
		sleep "${DRAWN}e-3"
		"$@"
	fi
}

# Sets HOST and SERVICE.
choose_service() {
	local services
	pick_next HOSTS_LEFT ctl ctl c1 n1
	HOST=$PICKED
	services=("$(daemon_of "$HOST")" "$(daemon_of "$HOST")" munge slurm-node slurm-link)
	[[ $HOST != ctl ]] || services[3]=slurm-roster
	draw 5
	SERVICE=${services[DRAWN]}
}

# With a full disk, the edit still gets its verdict, or waits and says why.
judge_without_space() {
	[[ " ${JUDGES[*]} " != *" $1 "* ]] || ask_verdict "$1" 'No space left' >/dev/null
}

# fill_run KILOBYTES_LEFT: and while it is full, a service loses its daemon and then its launcher.
fill_run() {
	choose_service
	note "$1 kB left in /run on $HOST"
	inside "$HOST" fill /run "$1" && publish_edit && judge_without_space "$HOST" &&
		kill_process "$HOST" "$SERVICE" daemon && inside "$HOST" fill /run "$1" &&
		kill_process "$HOST" "$SERVICE" launcher && inside "$HOST" settled && inside "$HOST" free /run
}

# fill_volume KILOBYTES_LEFT: until a job has ended that Slurm may have been unable to save.
fill_volume() {
	local ended
	note "$1 kB left on the volume"
	inside ctl fill /var/lib/slurm "$1" || return
	ended=$(wc -l <"$WORK/records/completions")
	DEADLINE=2 await prints_other_than "$ended" grep -c '' "$WORK/records/completions" 2>/dev/null ||
		note 'no job ended: a full volume takes no new one, so there may have been none left'
	publish_edit && judge_without_space ctl && inside ctl free /var/lib/slurm
}

has_no_job_running() { prints '' on ctl squeue -h -n "$1" -t RUNNING; }
has_two_sleeps() { prints 2 count_of n2 sleep; }

restart_node() {
	engine kill "$CLUSTER-n2" >/dev/null && engine wait "$CLUSTER-n2" >/dev/null && await engine start "$CLUSTER-n2"
}

# n2 has a batch job and an srun when its container is killed. Neither may stay RUNNING.
kill_node() {
	on ctl sbatch -Q -J doomed -w n2 --no-requeue -o /dev/null -D / --wrap 'exec sleep 900' &&
		on c1 sh -c 'srun -J doomed -w n2 -D / sleep 900 >/dev/null 2>&1 &' && await has_two_sleeps &&
		at_some_moment restart_node && await has_no_job_running doomed && await_node n2 idle && await_member n2 current || return
	# This saves the state. A slurmctld that forgets the end of an srun shows it as running until its time limit.
	on ctl scontrol reconfigure
}

# n2 loses the network across an edit. Its job runs on, and it gets the config when it is back.
cut_node_off() {
	local job
	job=$(start_job -w n2 -J kept) && cut_off n2 && publish_edit && draw 12 || return
	# This sleep is the length of the cut.
	sleep $((2 + DRAWN))
	reconnect n2 && ask_verdict ctl >/dev/null && await_member n2 current &&
		prints 'RUNNING 0' job_history "$job" && on ctl scancel "$job" && await_node n2 idle
}

kill_slurmdbd() { await_service dbd slurmdbd ready && send KILL dbd "$(pid_of dbd slurmdbd)"; }

inject_fault() {
	local kind
	pick_next FAULTS_LEFT "${FAULT_KINDS[@]}"
	kind=$PICKED
	# One init must live long enough for a leak to show.
	[[ $kind != container ]] || ((EDIT <= EDITS / 2 || LIFE[ctl] == 1)) || kind=slurmctld
	tally faults "$kind"
	case $kind in
	slurmctld) at_some_moment kill_process ctl slurmctld daemon ;;
	slurmd) draw 2 && at_some_moment kill_process "${HOSTS[1 + DRAWN]}" slurmd daemon ;;
	munged) draw 3 && at_some_moment kill_process "${HOSTS[DRAWN]}" munge daemon ;;
	launcher | s6-*) choose_service && at_some_moment kill_process "$HOST" "$SERVICE" "$kind" ;;
	container) at_some_moment restart_container "$(engine inspect -f '{{.State.Pid}}' "$CLUSTER-ctl")" ;;
	node-container) kill_node ;;
	network-cut) cut_node_off ;;
	slurmdbd) at_some_moment kill_slurmdbd ;;
	full-run) fill_run 0 ;;
	nearly-full-run) draw 24 && fill_run $((4 + 4 * DRAWN)) ;;
	full-volume) fill_volume 0 ;;
	nearly-full-volume) draw 16 && fill_volume $((16 + 4 * DRAWN)) ;;
	esac
}

await_recovery() {
	local host
	for host in "${HOSTS[@]}"; do inside "$host" settled || return; done
}

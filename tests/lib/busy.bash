# shellcheck shell=bash
# The layout that we ship, with work on it: a locked-down controller, the configless static nodes c1
# and c2, the configless dynamic node n1, and jobs of a user who is not root.

# shellcheck source=tests/lib/nodes.bash
source "$(dirname "${BASH_SOURCE[0]}")/nodes.bash"

busy_config() {
	reset_slurm_files || return
	conf 's/^NodeName=c1.*/& Feature=fast/' || return
	add_conf SlurmctldParameters=enable_configless Licenses=matlab:2 'PartitionName=every Nodes=ALL' || return
	# A file's own additions.
	[[ ! -e $WORK/more.conf ]] || add_conf "$(<"$WORK/more.conf")"
}

boot_busy_cluster() {
	local host
	busy_config
	boot_controller
	for host in c1 c2; do
		publish munge "$host"
		launch "$host" compute -e SLURM_CONF_SERVER=ctl
	done
	join n1
	await nodes_in_service
}

submit_as_nobody() { as nobody c1 sbatch --parsable -o /dev/null -D / "$@"; }

# run_as_nobody OPTION...: print the id of a job that now runs until it is cancelled.
run_as_nobody() {
	local job
	job=$(submit_as_nobody "$@" --wrap 'exec sleep 3600') || return
	await prints RUNNING job_state "$job" || return
	await on "$(on ctl squeue -h -j "$job" -o %B)" pgrep -f "^slurmstepd: .$job.batch" >/dev/null || return
	echo "$job"
}

queue_as_nobody() { submit_as_nobody --begin now+1day "$@" --wrap true; }

queue() { on ctl squeue -h -S i -O JobID,State,RestartCnt,NodeList,Partition,Licenses,Feature; }

# Back to busy_config, with the same queue as at remember_queue, and a new job runs.
remember_queue() { queue >"$WORK/queue"; }

restore_busy_config() {
	busy_config || return
	publish slurm ctl || return
	await on ctl slurm-init settle || return
	await_watch ctl slurm applied || return
	await prints "$(<"$WORK/queue")" queue || return
	prints n1 as nobody c1 timeout 30 srun -D / -p every -w n1 hostname
}

job_processes() { on c1 pgrep -x sleep && on n1 pgrep -x sleep; }

# A running job on a static and on a dynamic node, and a pending one.
start_lasting_jobs() {
	run_as_nobody -w c1 >/dev/null
	run_as_nobody -p every -w n1 >/dev/null
	queue_as_nobody -L matlab:1 >/dev/null
	remember_queue
	job_processes >"$WORK/processes"
}

lasting_jobs_are_unharmed() {
	await prints "$(<"$WORK/queue")" queue || return
	prints "$(<"$WORK/processes")" job_processes
}

# is_held GLOB: deliver the edit, see it held for that reason, and begin the next edit afresh.
is_held() {
	change slurm ctl || return
	await_watch ctl slurm held "$1" || return
	busy_config
}

# goes_live [GLOB]: the same for an edit that is applied, after a rehearsal.
goes_live() {
	change slurm ctl || return
	await_watch ctl slurm applied "${1:-}" || return
	omits warning field ctl .watch.slurm.note || return
	busy_config
}

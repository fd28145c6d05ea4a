# shellcheck shell=bash
# A Slurm cluster with jobs on it: ctl, c1, c2 and login, each with its own copy of the config.

# shellcheck source=tests/lib/harness.bash
source "$(dirname "${BASH_SOURCE[0]}")/harness.bash"

EVERY_HOST=(ctl c1 c2 login)
# shellcheck disable=SC2034 # for the scenarios
CONTROLLER_LAST=(login c2 c1 ctl)

# shellcheck disable=SC2120 # some scenarios give options
boot_controller() { boot ctl controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm" "$@"; }

boot_cluster() {
	boot c1 compute
	boot c2 compute
	boot_controller
	boot login login
	await nodes_in_service
}

# conf SED_SCRIPT: edit slurm.conf. add_conf LINE...: add to its end.
conf() { sed -i -E "$1" "$FILES/slurm/slurm.conf"; }
add_conf() { printf '%s\n' "$@" >>"$FILES/slurm/slurm.conf"; }

# deliver [HOST...]: Slurm's files reach these hosts one after another. With none named they reach
# every host, the controller first; "${CONTROLLER_LAST[@]}" is the other order.
deliver() {
	(($#)) || set -- "${EVERY_HOST[@]}"
	change slurm "$@"
}

# Put the fixture's config back in force on every host.
restore_config() {
	local host
	reset_slurm_files || return
	publish slurm "${EVERY_HOST[@]}" || return
	for host in "${EVERY_HOST[@]}"; do await on "$host" slurm-init apply slurm || return; done
}

# setting KEY: the value that the running controller has.
setting() { on ctl scontrol show config | sed -n "s/^$1 *= //p"; }

nodes_in_service() {
	local states
	states=$(on ctl sinfo -h -N -n c1,c2 -o '%N %T' | sort -u | tr '\n' ' ') || return
	[[ $states =~ ^c1\ (idle|mixed|allocated)-?\ c2\ (idle|mixed|allocated)-?\ $ ]] || fail "$states"
}

submit() { as_user ctl sbatch --parsable -o /dev/null -D / "$@"; }
job_state() { on ctl squeue -h -t all -j "$1" -o %T; }

# start_job [OPTION...]: print the id of a job that now runs until it is cancelled.
start_job() {
	local job node
	job=$(submit "$@" --wrap 'exec sleep 3600') || return
	await prints RUNNING job_state "$job" || return
	node=$(on ctl squeue -h -j "$job" -o %B) || return
	await on "$node" sh -c "scontrol listpids $job | grep -E '^[0-9]+ +$job +batch +0' | cut -d' ' -f1 |
		xargs -r ps -o comm= -p | grep -qx sleep" || return
	echo "$job"
}

cancel_every_job() { on ctl sh -c 'squeue -h -o %F | sort -u | xargs -r scancel'; }

cancel_all_jobs() {
	cancel_every_job || return
	await prints '' on ctl squeue -h -o %i
}

# What must not change: each job's state, restarts and nodes, and the processes of those that run.
jobs_fingerprint() {
	on ctl squeue -h -S i -O JobID,State,RestartCnt,NodeList,Partition || return
	may_find_nothing on c1 pgrep -x sleep || return
	may_find_nothing on c2 pgrep -x sleep
}

# A running and a pending job in each partition, the running ones on a node and a GPU each.
load_cluster() {
	start_job -p main -w c1 --gres gpu:1 >"$WORK/job-main"
	start_job -p batch -w c2 --gres gpu:1 >"$WORK/job-batch"
	submit -p main --begin now+1day --wrap true >"$WORK/pending-main"
	submit -p batch --begin now+1day --wrap true >"$WORK/pending-batch"
	remember_jobs
}

remember_jobs() { jobs_fingerprint >"$WORK/jobs"; }

# hosts_of_job HOST SRUN_OPTION...: run a job from that host, and print the names of its nodes.
hosts_of_job() { as_user "$1" timeout 30 srun "${@:2}" hostname | sort | xargs; }
two_node_job_runs() { prints 'c1 c2' hosts_of_job login -N2; }

# The remembered jobs are still the same processes, every node is in service, and a new job runs.
assert_unharmed() {
	await nodes_in_service || return
	two_node_job_runs || return
	await prints "$(<"$WORK/jobs")" jobs_fingerprint
}

count_of() { may_find_nothing on "$1" pgrep -c -x "$2"; }

# There is one such daemon, status names it, and its ancestors are the launcher and s6.
is_single_and_supervised() {
	local pid
	pid=$(on "$1" pgrep -x "$2(-wlm)?") || return
	same "$pid" "$(field "$1" ".services[\"$2\"] | select(.state == \"ready\") | .pid")" || return
	# shellcheck disable=SC2016 # for the shell inside
	same "$(on "$1" sh -c 'p=$1; for _ in 1 2 3; do p=$(ps -o ppid= -p $p); ps -o comm= -p $p; done' sh "$pid" | xargs)" \
		'launcher s6-supervise s6-svscan'
}

key_checksum() { on "$1" cat /etc/munge/munge.key | sha256sum; }
has_new_key() { prints "$(sha256sum <"$FILES/munge/munge.key")" key_checksum "$1"; }
has_old_key() { prints_other_than "$(sha256sum <"$FILES/munge/munge.key")" key_checksum "$1"; }

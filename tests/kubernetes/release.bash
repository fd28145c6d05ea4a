# shellcheck shell=bash
# The release "slurm" in $NAMESPACE, and its Slurm cluster.

# shellcheck source=tests/lib/assert.bash
source "$ROOT/tests/lib/assert.bash"
# shellcheck source=tests/lib/suite.bash
source "$ROOT/tests/lib/suite.bash"

export TAG=${IMAGE_TAG:-latest}
CHART=$ROOT/images/chart
PATH=$ROOT/images/kube:$PATH

kube() { kubectl -n "$NAMESPACE" "$@"; }
on() { kube exec "slurm-$1" -- "${@:2}"; }
upgrade() { helm -n "$NAMESPACE" upgrade slurm "$CHART" --reuse-values --timeout 10m "$@"; }

# timed LABEL COMMAND...: print how long it took beside the results.
timed() {
	local start=${EPOCHREALTIME/[.,]/} tenths
	"${@:2}"
	tenths=$(((${EPOCHREALTIME/[.,]/} - start) / 100000))
	echo "# $1: $((tenths / 10)).$((tenths % 10)) s" >&3
}

await_ready() {
	local part
	for part; do kube rollout status "statefulset/slurm-$part" --timeout 15m; done
}

# Changes with any new pod or restarted container.
pod_identities() {
	kube get pods -l slurm-init/cluster=slurm -o json |
		jq -r '.items[] | "\(.metadata.name) \(.metadata.uid) \(.status.containerStatuses[0].restartCount)"'
}

keys() { kube get secret slurm-munge slurm-jwt slurm-ssh -o json | jq '.items[].data' | sha256sum; }

kill_wait() { on controller-0 scontrol show config | awk '$1 == "KillWait" { print $3 }'; }

# await_kill_wait SECONDS: one command polls in the pod, as each exec is slow.
await_kill_wait() {
	on controller-0 timeout 240 sh -c "until scontrol show config | grep -q '^KillWait *= $1 '; do sleep 1; done"
}

# start_job NAME SBATCH_OPTION...: it runs until /tmp/end is made on its node.
start_job() {
	on login-0 sbatch -J "$1" -D /tmp -o /dev/null "${@:2}" --wrap 'until [ -e /tmp/end ]; do sleep 5; done'
	await job_is "$1" 'RUNNING 0'
}

# job_is NAME 'STATE RESTARTS'
job_is() { prints "$2" job_history "$1"; }
job_history() { on controller-0 squeue -h -t all -n "$1" -O State,RestartCnt | xargs; }

# The job "steady" has its process still, whatever the controller believes.
job_is_unharmed() { job_is steady 'RUNNING 0' && on cpu-1 pgrep -f slurm_script; }

two_node_job() { same "$(on login-0 timeout 240 srun -N2 -D /tmp hostname | sort | xargs)" 'slurm-cpu-0 slurm-cpu-1'; }

show_cluster() {
	local pod
	kube get pods -o wide
	kube get events --field-selector type=Warning | tail -n 10
	for pod in $(kube get pods -o name); do kube logs --prefix --tail 15 "$pod"; done # unchecked: only for the report
}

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
upgrade() { "${HELM:-helm}" -n "$NAMESPACE" upgrade slurm "$CHART" --reuse-values --timeout 10m "$@"; }
only_emulated() { [[ -n ${EMULATED:-} ]] || skip "only in the emulated cluster, as $1"; }

# Each file has a namespace of its own.
open_namespace() {
	NAMESPACE=$(kubectl create -o 'jsonpath={.metadata.name}' -f - <<<'{"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "slurm-init-test-"}}')
	export NAMESPACE
}

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || show_cluster; }

# The release has objects outside its namespace too.
teardown_file() {
	[[ -z ${KEEP:-} ]] || return 0
	helm -n "$NAMESPACE" uninstall slurm --ignore-not-found || return
	kubectl delete namespace "$NAMESPACE" --timeout 10m
}

# The release's chart has no `users`.
install_chart() {
	local users=(--set users.passwd=ada:x:2000:2000::/tmp:/bin/sh)
	[[ $TAG != "${RELEASE_TAG:-}" ]] || users=()
	helm -n "$NAMESPACE" install slurm "$CHART" -f "$BATS_TEST_DIRNAME/values.yaml" --timeout 10m \
		--set "image.repository=$REPOSITORY" --set-string "image.tag=$TAG" "${users[@]}" "$@"
}

# timed LABEL COMMAND...: print how long it took beside the results.
timed() {
	local start=${EPOCHREALTIME/[.,]/} tenths
	"${@:2}"
	tenths=$(((${EPOCHREALTIME/[.,]/} - start) / 100000))
	echo "# $1: $((tenths / 10)).$((tenths % 10)) s" >&3
}

# kubectl cannot follow the rollout of a group, which the syncer makes.
await_ready() {
	local part
	for part; do
		if prints OnDelete kube get "statefulset/slurm-$part" -o 'jsonpath={.spec.updateStrategy.type}' 2>/dev/null; then
			await mentions "$part: ? of ? up to date" progress || return
			kube exec deployment/slurm-syncer -- timeout 900 slurm-init-syncer status --wait || return
			await prints true is_all_ready "$part" || return
		else
			kube rollout status "statefulset/slurm-$part" --timeout 15m || return
		fi
	done
}

is_all_ready() { kube get "statefulset/slurm-$1" -o json | jq '.status.readyReplicas == .spec.replicas'; }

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

submit() { on "${SUBMIT_HOST:-cpu-0}" runuser -u "${JOB_USER:-ada}" -- sbatch -D /tmp -o /dev/null "$@"; }

# start_job NAME SBATCH_OPTION...: it runs until end_job.
start_job() {
	submit -J "$1" "${@:2}" --wrap "until [ -e /tmp/end-$1 ]; do sleep 5; done"
	await job_is "$1" 'RUNNING 0'
}

# end_job NAME POD: it has run exactly once.
end_job() {
	job_is "$1" 'RUNNING 0' || return
	on "$2" touch "/tmp/end-$1" || return
	await job_is "$1" 'COMPLETED 0'
}

# job_is NAME 'STATE RESTARTS'
job_is() { prints "$2" job_history "$1"; }
job_history() { on "${CONTROLLER:-controller-0}" squeue -h -t all -n "$1" -O State,RestartCnt | xargs; }

# The job "steady" has its process still, whatever the controller believes.
job_is_unharmed() { job_is steady 'RUNNING 0' && on cpu-1 pgrep -f slurm_script; }

is_protected() { prints true kube get pod "slurm-$1" -o 'jsonpath={.metadata.labels.slurm-init/busy}'; }
is_kept() { prints '' kube get pod "slurm-$1" -o 'jsonpath={.metadata.deletionTimestamp}'; }
progress() { kube exec deployment/slurm-syncer -- slurm-init-syncer status "$@"; }

two_node_job() { same "$(on login-0 timeout 240 srun -N2 -D /tmp hostname | sort | xargs)" 'slurm-cpu-0 slurm-cpu-1'; }

show_cluster() {
	local pod
	kube get pods -o wide
	kube get events --field-selector type=Warning | tail -n 10
	for pod in $(kube get pods -o name); do kube logs --prefix --tail 15 "$pod"; done # unchecked: only for the report
}

# shellcheck shell=bash
# The syncer between a real control plane and real Slurm daemons. The tests act as the scheduler and
# the kubelets: they bind each pod, run a container for it, and end that when the pod is deleted.

# shellcheck source=tests/lib/chart.bash
source "$(dirname "${BASH_SOURCE[0]}")/chart.bash"

CTL=slurm-controller-0
# shellcheck disable=SC2034 # for cluster_run
CLUSTER_HOSTS=("$CTL" api slurm-cpu-0 slurm-cpu-1 slurm-cpu-2 gpu-pod)

start_control_plane() {
	open_api
	need socat
	need_program kube-controller-manager kubernetes-server
	background controllers kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
		--use-service-account-credentials --kube-api-qps 200 --kube-api-burst 200 \
		--controllers statefulset-controller,daemonset-controller,disruption-controller,garbage-collector-controller
	# The API server is on this host's loopback, and the containers reach it through a socket.
	mkdir "$WORK/relay"
	background relay socat "UNIX-LISTEN:$WORK/relay/socket,fork" \
		"TCP:$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}' | sed 's|https://||'),nodelay"
	launch api test-servers -v "$WORK/relay:/relay" -- sleep infinity
	connect_api
}

connect_api() { engine exec -d "$CLUSTER-api" socat TCP-LISTEN:443,bind=127.0.0.1,fork,reuseaddr,nodelay UNIX-CONNECT:/relay/socket; }
cut_api() { on api pkill -x socat; }

# add_host NAME [LABEL=VALUE...]. A new host has a taint until a controller finds it ready.
add_host() {
	kubectl create -f - < <(jq -n --arg name "$1" '{apiVersion: "v1", kind: "Node", metadata: {$name}}')
	kubectl taint node "$1" node.kubernetes.io/not-ready-
	(($# == 1)) || kubectl label node "$@"
}

start_controller() {
	head -c 36 /dev/urandom | base64 | put syncer/syncer.key
	publish munge "$CTL"
	publish syncer "$CTL" syncer
	mount_maps "$CTL"
	launch "$CTL" controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	await_ready "$CTL"
}

# As its Deployment says, with its own account's token.
start_syncer() {
	local settings account=$WORK/account
	settings=$(get deployment/slurm-syncer '.spec.template.spec.containers[0].env[] | select(.name == "SLURM_INIT_SYNCER").value')
	mkdir -p "$account"
	kubectl create token slurm-syncer >"$account/token"
	printf default >"$account/namespace"
	install -m 644 "$WORK/api/apiserver.crt" "$account/ca.crt"
	remove_containers "$CLUSTER-syncer"
	BESIDE=api launch syncer kube --read-only --cap-drop ALL -v "$account:/var/run/secrets/kubernetes.io/serviceaccount:ro" \
		-e KUBERNETES_SERVICE_HOST=127.0.0.1 -e "SLURM_INIT_SYNCER=$settings" -- slurm-init-syncer run
}

progress() { on syncer slurm-init-syncer status; }
# With syncer.logLevel=debug. Those of `status` are not logged.
count_api_requests() { logs syncer | grep -c 'request: [A-Z]* https:'; }

bind_pod() {
	kubectl create -f - < <(jq -n --arg pod "$1" --arg host "$2" '{apiVersion: "v1", kind: "Binding", metadata: {name: $pod}, target: {name: $host}}')
}

set_ready() {
	kubectl patch pod "$1" --subresource status --type merge \
		-p "{\"status\": {\"phase\": \"Running\", \"conditions\": [{\"type\": \"Ready\", \"status\": \"${2:-True}\"}]}}"
}

# mount_host_settings POD [CONTAINER]: the downward API's volume.
mount_host_settings() {
	get "pod/$1" '.metadata.annotations["slurm-init/host-settings"] // ""' | put init.d/slurm-init-host/host.yaml || return
	publish init.d/slurm-init-host "${2:-$1}"
}

# run_pod POD HOST [CONTAINER]: the container has the pod's environment.
run_pod() {
	local container=${3:-$1} variables
	await kubectl get "pod/$1"
	bind_pod "$1" "$2"
	# shellcheck disable=SC2016 # for jq
	variables=$(get "pod/$1" '. as $pod | .spec.containers[0].env[] |
		"--env=\(.name)=\(.value // (.valueFrom.fieldRef.fieldPath / ".") as $path | $pod | getpath($path))"')
	mapfile -t variables <<<"$variables"
	publish munge "$container"
	for mount in init users health; do mount_map "slurm-$mount" "$mount" "$container"; done
	mount_host_settings "$1" "$container"
	launch "$container" compute "${variables[@]}"
	await_ready "$container"
	set_ready "$1"
}

is_deleted() { prints true get "pod/$1" '.metadata.deletionTimestamp != null'; }
is_kept() { prints null get "pod/$1" .metadata.deletionTimestamp; }
is_protected() { prints true get "pod/$1" '.metadata.labels["slurm-init/busy"]'; }
is_unprotected() { prints null get "pod/$1" '.metadata.labels["slurm-init/busy"]'; }

# end_pod POD [CONTAINER]: once it is deleted.
end_pod() {
	await is_deleted "$1"
	engine stop -t 30 "$CLUSTER-${2:-$1}"
	discard "${2:-$1}"
	kubectl delete pod "$1" --force
}

replace_pod() {
	end_pod "$1"
	run_pod "$@"
}

# node_is NODE 'STATE REASON'
node_is() { prints "$2" on "$CTL" sinfo -h -n "$1" -p all -o '%T %E'; }
is_in_service() { prints idle on "$CTL" sinfo -h -n "$1" -p all -o %T; }

# start_job_on NAME NODE [OPTION...]: it runs until end_job.
start_job_on() {
	as_user "$CTL" sbatch -J "$1" -w "$2" -D /tmp -o /dev/null "${@:3}" --wrap "until [ -e /tmp/end-$1 ]; do sleep 0.1; done"
	await job_is "$1" 'RUNNING 0'
}

# end_job NAME CONTAINER: it has run exactly once.
end_job() {
	job_is "$1" 'RUNNING 0'
	on "$2" touch "/tmp/end-$1"
	await job_is "$1" 'COMPLETED 0'
}

# job_is NAME 'STATE RESTARTS'
job_is() { prints "$2" job_history "$1"; }
job_history() { on "$CTL" squeue -h -t all -n "$1" -O State,RestartCnt | xargs; }

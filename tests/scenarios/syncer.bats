#!/usr/bin/env bats
# The syncer, with Kubernetes' own API server and controllers. The tests share a release of three
# compute pods, slurm-cpu-N on the host hN, and each leaves all three in service.

load ../lib/syncer

OUTDATED='syncer: outdated pod'

# Each upgrade keeps the values of those before it.
set_values() { helm upgrade --no-hooks --reuse-values slurm "$CHART" "$@" >/dev/null; }
evict() { kubectl create --raw "/api/v1/namespaces/default/pods/$1/eviction" -f - <<<"{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$1\"}}"; }
images() { get pods '[.items[] | select(.metadata.name | startswith("slurm-cpu")) | .spec.containers[0].image | sub(".*:"; "")] | join(" ")'; }
all_in_service() { for number in 0 1 2; do await is_in_service "slurm-cpu-$number"; done; }
refusals() { get events '.items[] | select(.reason == "FailedDelete").message'; }

setup_file() {
	start_control_plane
	for number in 0 1 2; do add_host "h$number"; done
	upgrade -f - <<-END
		syncer:
		  logLevel: debug
		  nodesetUpdateJobPreemption: {enabled: true, method: partition, partitions: spot}
		compute:
		  image: {tag: first}
		  partitions: "PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE\nPartitionName=spot Nodes=ALL"
		  dynamicFeatures: {example.org/class: {}, example.org/nvme: {prefix: nvme_}}
		  health: {scripts: {flag: "test ! -e /tmp/sick"}, interval: 1s}
		  nodes: {cpu: {replicas: 3}}
		controller: {watch: {topologyFileInterval: 1}}
		slurmConfig: {SchedulerParameters: batch_sched_delay=0}
	END
	start_controller
	start_syncer
	for number in 0 1 2; do run_pod "slurm-cpu-$number" "h$number"; done
	all_in_service
	await mentions cpu on "$CTL" sinfo -h -p cpu -o %P
}

teardown() {
	show_logs_on_failure
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || { progress && on "$CTL" sinfo -N -o '%N %T %E'; }
}

@test "the syncer's account can label and evict pods of its namespace, and only read the rest" {
	may() { kubectl auth can-i --as system:serviceaccount:default:slurm-syncer "$@" || (($? == 1)); }
	same "$(may patch pods) $(may create pods --subresource eviction) $(may watch nodes -A)" 'yes yes yes'
	for verb in 'delete pods' 'create pods' 'create pods --subresource exec' 'get secrets' 'list configmaps' 'patch nodes -A' \
		'patch statefulsets' 'list pods -n kube-system'; do
		# shellcheck disable=SC2086 # several words
		prints no may $verb
	done
	kubectl create namespace restricted
	kubectl label namespace restricted pod-security.kubernetes.io/enforce=restricted
	get deployment/slurm-syncer '{apiVersion: "v1", kind: "Pod", metadata: {name: "p"}, spec: .spec.template.spec}' |
		kubectl -n restricted create --dry-run=server -f -
}

@test "a pod is protected from evictions and autoscalers while it has a job, even a suspended one" {
	marks() { get "pod/$1" '.metadata.annotations | "\(.["cluster-autoscaler.kubernetes.io/safe-to-evict"]) \(.["karpenter.sh/do-not-disrupt"])"'; }
	start_job_on guarded slurm-cpu-1
	await is_protected slurm-cpu-1
	prints 'false true' marks slurm-cpu-1
	fails_with 'disruption budget' evict slurm-cpu-1
	is_unprotected slurm-cpu-0
	on "$CTL" sh -c 'squeue -h -o %i | xargs scontrol suspend'
	# The syncer has seen the suspension once it has seen the next job.
	start_job_on witness slurm-cpu-0
	await is_protected slurm-cpu-0
	is_protected slurm-cpu-1
	on "$CTL" sh -c 'squeue -h -n guarded -o %i | xargs scontrol resume'
	end_job guarded slurm-cpu-1
	end_job witness slurm-cpu-0
	await is_unprotected slurm-cpu-1
	prints 'null null' marks slurm-cpu-1
}

@test "a job costs two requests to the API server, and other changes to a pod cost none" {
	local before
	await is_unprotected slurm-cpu-0
	before=$(count_api_requests)
	kubectl annotate pods --all note=one
	kubectl label nodes --all unrelated=yes
	start_job_on counted slurm-cpu-2
	await is_protected slurm-cpu-2
	end_job counted slurm-cpu-2
	await is_unprotected slurm-cpu-2
	prints $((before + 2)) count_api_requests
}

@test "kubectl drain returns when the host's job has ended, and the pod's successor is in service" {
	local drain
	start_job_on evicted slurm-cpu-1
	await is_protected slurm-cpu-1
	kubectl annotate node h1 $'slurm-init/cordon-reason=a "new"\nkernel; $HOME'
	kubectl drain h1 --delete-emptydir-data --timeout 120s >"$WORK/drain" 2>&1 3>&- &
	drain=$!
	await node_is slurm-cpu-1 "draining syncer: cordoned host h1: a \"new\" kernel; \$HOME"
	await mentions 'will retry' cat "$WORK/drain"
	mentions 'slurm-cpu-1: cordoned host h1*it waits for job * (ada)' progress
	is_kept slurm-cpu-1
	end_job evicted slurm-cpu-1
	end_pod slurm-cpu-1
	wait "$drain"
	kubectl uncordon h1
	kubectl annotate node h1 slurm-init/cordon-reason-
	run_pod slurm-cpu-1 h1
	all_in_service
}

@test "uncordoning lifts only the syncer's drain, and not an admin's or a failed health check's" {
	on "$CTL" scontrol update NodeName=slurm-cpu-0 State=DRAIN Reason=before
	kubectl cordon h0 h1
	kubectl taint node h2 ToBeDeletedByClusterAutoscaler=1:NoSchedule
	await node_is slurm-cpu-1 'drained syncer: cordoned host h1'
	await node_is slurm-cpu-2 'drained syncer: autoscaler removes host h2'
	on slurm-cpu-1 touch /tmp/sick
	await on slurm-cpu-1 test -e /run/slurm-init/node/unhealthy
	kubectl uncordon h0 h1
	kubectl taint node h2 ToBeDeletedByClusterAutoscaler-
	await is_in_service slurm-cpu-2
	await mentions 'drained*cannot run jobs*flag' on "$CTL" sinfo -h -n slurm-cpu-1 -o '%T %E'
	node_is slurm-cpu-0 'drained before'
	on slurm-cpu-1 rm /tmp/sick
	on "$CTL" scontrol update NodeName=slurm-cpu-0 State=RESUME
	all_in_service
}

@test "a rollout takes idle nodes first and one at a time, waits for a job, and outlasts the syncer" {
	local lifts
	count_lifts() { logs "$CTL" | may_find_nothing grep -c 'drain of slurm-cpu-2 is lifted'; }
	start_job_on week slurm-cpu-2 -t 7-0
	start_job_on spot slurm-cpu-1 -t 1-0 -p spot
	await is_protected slurm-cpu-1
	set_values --set compute.image.tag=second
	await is_deleted slurm-cpu-0
	mentions 'cpu: 0 of 3 up to date, 2 ready, 2 outdated and still in service (maxUnavailable is 1)' progress
	job_is spot 'RUNNING 0'
	replace_pod slurm-cpu-0 h0
	await job_is spot 'PENDING 1'
	on "$CTL" scancel -n spot
	await is_deleted slurm-cpu-1
	# The successor resumes by itself.
	engine kill "$CLUSTER-syncer"
	replace_pod slurm-cpu-1 h1
	await is_in_service slurm-cpu-1
	start_syncer
	await node_is slurm-cpu-2 "draining $OUTDATED"
	mentions 'slurm-cpu-2: outdated pod; it waits for job * (ada), until 20??-??-?? ??:?? UTC at the latest' progress
	lifts=$(count_lifts)
	start_syncer
	# The third request follows the answer to its first orders.
	await_log syncer 'request: POST*request: POST*request: POST'
	prints "$lifts" count_lifts
	is_kept slurm-cpu-2
	end_job week slurm-cpu-2
	replace_pod slurm-cpu-2 h2
	mentions 'cpu: 3 of 3 up to date, 3 ready' on syncer timeout 30 slurm-init-syncer status --wait
	prints 'second second second' images
	all_in_service
}

@test "a rollout stops at a pod that does not start, and a rollback replaces only that pod" {
	set_values --set compute.image.tag=broken
	end_pod slurm-cpu-2
	await bind_pod slurm-cpu-2 h2
	await mentions 'slurm-cpu-2: it is not ready' progress
	prints 'second second broken' images
	is_kept slurm-cpu-1
	helm rollback --no-hooks slurm
	await is_deleted slurm-cpu-2
	kubectl delete pod slurm-cpu-2 --force
	run_pod slurm-cpu-2 h2
	on syncer timeout 30 slurm-init-syncer status --wait
	prints 'second second second' images
	all_in_service
}

@test "a scale-down waits for a job, and one that is called off puts the node back" {
	start_job_on scaled slurm-cpu-2
	await is_protected slurm-cpu-2
	kubectl scale statefulset/slurm-cpu --replicas 2
	await node_is slurm-cpu-2 'draining syncer: scale-down'
	await mentions 'the pod has Slurm jobs' refusals
	kubectl scale statefulset/slurm-cpu --replicas 3
	await omits drain on "$CTL" sinfo -h -n slurm-cpu-2 -p all -o %T
	set_values --set compute.nodes.cpu.replicas=1 --force-conflicts
	end_pod slurm-cpu-1
	is_kept slurm-cpu-2
	fails_with 'disruption budget' evict slurm-cpu-2
	end_job scaled slurm-cpu-2
	end_pod slurm-cpu-2
	await mentions 'slurm-init: stopped' on "$CTL" sinfo -h -n slurm-cpu-2 -o %E
	set_values --set compute.nodes.cpu.replicas=3
	for number in 1 2; do run_pod "slurm-cpu-$number" "h$number"; done
	all_in_service
}

@test "the default labels give a path from the top down, and a switch that two of them name counts once" {
	local aws=topology.k8s.aws/network-node-layer nvidia=network.topology.nvidia.com
	settings_of() { get "pod/$1" '.metadata.annotations["slurm-init/host-settings"]'; }
	kubectl label node h1 $nvidia/{core=c,spine=s,leaf=l}
	kubectl label node h2 $aws-{1=top,2=c,3=s,4=l} $nvidia/{core=c,spine=s,leaf=l}
	await mentions '"switchPath": "c/s/l"' settings_of slurm-cpu-1
	await mentions '"switchPath": "top/c/s/l"' settings_of slurm-cpu-2
	kubectl label node h1 h2 $aws-{1,2,3,4}- $nvidia/{core,spine,leaf}-
	await prints null settings_of slurm-cpu-2
}

@test "a host's labels become its node's features and switches, while a job runs" {
	features() { on "$CTL" sinfo -h -n slurm-cpu-0 -p all -o %f | tr , '\n' | sort | xargs; }
	deliver_settings() { mount_host_settings slurm-cpu-0 && prints "$1" features; }
	set_values --set 'compute.topologyLabels={example.org/spine,example.org/leaf}'
	start_syncer
	start_job_on labelled slurm-cpu-0
	kubectl label node h0 example.org/class=fast example.org/nvme=true example.org/spine=s1 \
		example.org/leaf=a-name-that-is-longer-than-the-48-characters-of-a-switch
	await deliver_settings 'fast group_cpu nvme_true'
	await mentions 'SwitchName=s1 *Switches=a-name-that-is-longer-than-the-48-chara-????????' on "$CTL" scontrol show topology s1
	kubectl label node h0 example.org/class- example.org/nvme-
	await deliver_settings group_cpu
	end_job labelled slurm-cpu-0
}

@test "with no rights outside its namespace it rolls two at a time, and an idle node takes a busy one's turn" {
	set_values --set syncer.nodePermissions.enabled=false,compute.nodes.cpu.maxUnavailable=2
	omits slurm-init kubectl get clusterroles,validatingadmissionpolicies -o name
	start_syncer
	for number in 0 1 2; do start_job_on "turn$number" "slurm-cpu-$number" -t "$((number + 1))-0"; done
	await is_protected slurm-cpu-2
	fails_with 'disruption budget' evict slurm-cpu-2
	set_values --set compute.image.tag=third
	await node_is slurm-cpu-0 "draining $OUTDATED"
	await node_is slurm-cpu-1 "draining $OUTDATED"
	mentions '3 ready, 1 outdated and still in service (maxUnavailable is 2)' progress
	end_job turn2 slurm-cpu-2
	await is_deleted slurm-cpu-2
	await omits drain on "$CTL" sinfo -h -n slurm-cpu-0 -p all -o %T
	replace_pod slurm-cpu-2 h2
	for number in 0 1; do end_job "turn$number" "slurm-cpu-$number"; done
	await is_deleted slurm-cpu-0
	await is_deleted slurm-cpu-1
	for number in 0 1; do replace_pod "slurm-cpu-$number" "h$number"; done
	prints 'third third third' images
	set_values --set syncer.nodePermissions.enabled=true
	all_in_service
}

@test "a group with a pod on each host names its nodes after them, and its removal waits for a job" {
	local pod
	gpu_pod() { kubectl get pods -l app.kubernetes.io/component=gpu -o json | jq -er '.items[0].metadata.name'; }
	add_host gpu-1.example.org kind=gpu
	set_values --set compute.nodes.gpu.enabled=true,compute.nodes.gpu.onePerHost=true,compute.nodes.gpu.nodeSelector.kind=gpu
	start_syncer
	await gpu_pod
	run_pod "$(gpu_pod)" gpu-1.example.org gpu-pod
	await is_in_service gpu-1.example.org
	set_values --set compute.nodes.gpu.image.tag=newer
	end_pod "$(gpu_pod)" gpu-pod
	await gpu_pod
	pod=$(gpu_pod)
	run_pod "$pod" gpu-1.example.org gpu-pod
	await mentions gpu on "$CTL" sinfo -h -p gpu -o %P
	start_job_on last gpu-1.example.org
	await is_protected "$pod"
	set_values --set compute.nodes.gpu.enabled=false
	start_syncer
	await node_is gpu-1.example.org 'draining syncer: removed group'
	is_kept "$pod"
	end_job last gpu-pod
	end_pod "$pod" gpu-pod
}

@test "the syncer catches up with what it has missed while the API server was away" {
	cut_api
	await_log syncer 'cannot read the hosts'
	fails_with 'cannot read the' progress
	kubectl cordon h0
	start_job_on unseen slurm-cpu-1
	connect_api
	await node_is slurm-cpu-0 'drained syncer: cordoned host h0'
	await is_protected slurm-cpu-1
}

@test "with another key it changes nothing, and once it is turned off its drains are lifted" {
	printf '%s\r\n' "$(head -c 36 /dev/urandom | base64)" | put syncer/syncer.key
	publish syncer syncer
	kubectl cordon h2
	await_log syncer 'no controller answers*it has another syncer.key'
	is_in_service slurm-cpu-2
	is_protected slurm-cpu-1
	echo short | put syncer/syncer.key
	publish syncer "$CTL"
	await_watch "$CTL" syncer rejected 'syncer.key is too short'
	rm "$FILES/syncer/syncer.key"
	publish syncer "$CTL"
	await is_in_service slurm-cpu-0
	end_job unseen slurm-cpu-1
}

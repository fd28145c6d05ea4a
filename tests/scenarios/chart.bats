#!/usr/bin/env bats
# The Helm chart against a real API server, and its config in real containers. No pod runs here:
# `make test-kubernetes` has the kubelet.

load ../lib/chart

setup_file() { open_api; }

generations() { get statefulsets '[.items[] | "\(.metadata.name)=\(.metadata.generation)"] | join(" ")'; }

# admits LEVEL STATEFULSET: the API server takes its pod in a namespace of that pod security level.
admits() {
	get "statefulset/$2" '{apiVersion: "v1", kind: "Pod", metadata: {name: "p"}, spec: .spec.template.spec}
		| .spec.volumes += [{name: "state", emptyDir: {}}]' | kubectl -n "$1" create --dry-run=server -f -
}

# What `kubectl slurm-sync` has the controller do.
verdict() {
	{
		get statefulset/slurm-controller '.spec.template + {kind: "Pod"}' &&
			get configmaps '.items[]'
	} | jq -s '{items: .}' | engine exec -i "$CLUSTER-slurm-controller-0" slurm-init-hook await-configmaps
}

# create_pod NAME: no kubelet runs it, so `kubectl exec` is sent to the container of that name.
create_pod() {
	get statefulset/slurm-controller ".spec.template * {apiVersion: \"v1\", kind: \"Pod\", metadata: {name: \"$1\"}} |
		.spec.volumes |= (. + [{name: \"state\", emptyDir: {}}] | unique_by(.name))" | kubectl create -f -
	install -D -m 755 /dev/stdin "$WORK/shims/kubectl" <<-END
		#!/bin/bash
		[[ \$1 == exec ]] || exec $(command -v kubectl) "\$@"
		exec $ENGINE exec -i "$CLUSTER-\$3" "\${@:7}"
	END
}

# A job that is submitted just before the reconfigure for the node's partition waits for the next full pass.
start_chart_job() {
	await mentions cpu on slurm-cpu-0 sinfo -h -p cpu -o %P
	as_user slurm-cpu-0 sbatch --parsable -o /dev/null -D / --wrap 'sleep 3600'
	await on slurm-cpu-0 pgrep -x sleep
}

sync_plugin() { PATH=$WORK/shims:$PATH "$ROOT/images/kube/kubectl-slurm_sync" slurm; }
dry_run() { helm template slurm "$CHART" --set "$ADA" "$@" | PATH=$WORK/shims:$PATH "$ROOT/images/kube/kubectl-slurm_sync" --dry-run -f - slurm; }

@test "the chart lints, and its schema and templates name what is wrong with a value" {
	helm lint --strict "$CHART"
	helm lint --strict "$CHART" "${EVERYTHING[@]}"
	refuses() { run -1 helm template slurm "$CHART" --set "$1" && contains "$output" "$2"; }
	refuses compute.partition=x "'partition' not allowed"
	refuses compute.nodes.cpu.initialState=asleep /compute/nodes/cpu/initialState
	refuses 'slurmConfig.selectTypeParameters=CR_Core Prolog=/x' selectTypeParameters
	refuses compute.nodes.login.enabled=true 'not that of another part'
	refuses 'compute.nodes.cpu.definitions={nope}' 'has no definition nope'
	refuses 'compute.nodes.cpu.definitions={cpu}' 'name each other'
	refuses slurmConfig.slurmCtld.procTrackType=proctrack/cgroup,compute.securityContext.privileged=false 'which the group cpu turns off'
	refuses accounting.enabled=true,mysql.external.enabled=true 'mysql.external needs a host'
	refuses controller.replicas=2 'needs controller.stateVolume.existingClaim'
	refuses auth.type=none /auth/type
}

@test "the API server takes all that the chart renders, hooks too" {
	accepted() { helm template slurm "$CHART" "$@" | kubectl apply --server-side --dry-run=server --validate=strict -f -; }
	contains "$(accepted)" 'job.batch/slurm-sync'
	contains "$(accepted "${EVERYTHING[@]}")" 'service/slurm-login-1*statefulset.apps/slurm-h100'
	run -0 accepted --set accounting.enabled=true,mysql.external.enabled=true,mysql.external.host=db \
		--set mysql.auth.existingSecret=a,munge.existingSecret=b,jwt.existingSecret=c,login.sshKeys.existingSecret=d,syncer.existingSecret=e
	lacks "$output" slurm-database
	lacks "$output" slurm-secrets
	omits slurm-accounting accepted --set accounting.enabled=true,accounting.external.enabled=true,accounting.external.host=dbd
}

@test "no pod is privileged, has a token or mounts by subPath, and the servers are restricted" {
	upgrade --set accounting.enabled=true,rest.enabled=true
	for level in baseline restricted; do
		kubectl create namespace "$level"
		kubectl label namespace "$level" "pod-security.kubernetes.io/enforce=$level"
	done
	for part in controller accounting database rest; do admits restricted "slurm-$part"; done
	for part in login cpu; do admits baseline "slurm-$part"; done
	fails_with 'violates PodSecurity' admits restricted slurm-cpu
	same "$(get statefulsets '[.items[].spec.template.spec.automountServiceAccountToken] | unique | tojson')" '[false]'
	omits subPath helm template slurm "$CHART" "${EVERYTHING[@]}"
}

@test "a change to the config touches no pod, and one to an image only its own" {
	local before
	upgrade
	before=$(generations)
	upgrade --set slurmConfig.killWait=5,slurmConfig.treeWidth=9,metrics.enabled=true,compute.generateTopology=false \
		--set 'compute.nodes.cpu.staticFeatures={x},compute.nodes.cpu.config.weight=3,munge.args={-v},compute.ssh.enabled=true' \
		--set 'compute.s6.a.type=oneshot,compute.s6.a.script=:,compute.plugstackConfig={x},login.authorizedKeys.a={k}' \
		--set 'users.group=a:x:600:,compute.health.scripts.a=date,compute.health.interval=1m,compute.pyxis.mountHome=false' \
		--set 'compute.memoryGuard.enabled=false,compute.dynamicFeatures.a.prefix=b,compute.maxUnavailable=3,s6Overlay.enabled=true' \
		--set 'maintenance.w.nodes=a,directoryService.sudoGroups={g},syncer.nodesetUpdateJobPreemption.method=qos'
	prints "$before" generations
	upgrade --set compute.image.tag=next
	same "$(generations | tr ' ' '\n' | grep -vxF "${before// /$'\n'}" | cut -d= -f1)" slurm-cpu
}

@test "keys are made once, by an account that cannot read them" {
	local account=system:serviceaccount:default:slurm-secrets first
	helm template slurm "$CHART" -s templates/secret-job.yaml | kubectl apply -f -
	make_secrets() { "$ROOT/images/kube/make-secrets" munge=slurm-munge ssh=slurm-ssh jwt=slurm-jwt syncer=slurm-syncer; }
	make_secrets
	first=$(get secret/slurm-munge '.data["munge.key"]')
	same "$(base64 -d <<<"$first" | wc -c)" 128
	contains "$(make_secrets)" 'slurm-munge is kept'
	prints "$first" get secret/slurm-munge '.data["munge.key"]'
	kubectl auth can-i --as "$account" create secrets
	run -1 kubectl auth can-i --as "$account" get secret/slurm-munge
	same "$output" no
	omits 'name: "slurm-secrets"' helm upgrade slurm "$CHART" --dry-run=server
}

@test "the hook may touch the cluster's own pods, and nothing else" {
	helm template slurm "$CHART" -s templates/sync-job.yaml | kubectl apply -f -
	may() { kubectl auth can-i --as system:serviceaccount:default:slurm-sync "$@" || (($? == 1)); }
	same "$(may patch pod/slurm-cpu-1) $(may create pod/slurm-controller-0 --subresource exec)" 'yes yes'
	same "$(may patch pod/other) $(may list pods) $(may delete pod/slurm-cpu-1) $(may get secret/slurm-munge)" 'no no no no'
	same "$(may create pod/slurm-login-0 --subresource exec) $(may patch configmap/slurm-slurm)" 'no no'
	local map maps
	maps=$(get statefulset/slurm-controller '.spec.template.spec.volumes[].configMap.name // empty')
	for map in ${maps:?}; do prints yes may get "configmap/$map"; done
}

@test "with every value set, slurm-init accepts the config for every role" {
	helm uninstall slurm
	upgrade "${EVERYTHING[@]}"
	run -0 check_release
	lacks "$output" 'ignoring'
	engine run --rm --network none -v "$WORK/lab:/config:ro" -e SLURM_INIT_NODE_GROUP=h100 "$(image controller)" check --role compute
	contains "$(<"$FILES/slurm/slurm.conf")" 'DefMemPerCPU=1000000*ResumeRate=100*TreeWidth=200'
	contains "$(<"$FILES/init/values.yaml")" 'h100:*gracePeriod: 3595s*- ib*- nvlink'
	same "$(<"$FILES/slurm/plugstack.conf")" 'optional /usr/lib/none.so'
	contains "$output" 'health: accepted'
	contains "$output" 'users: accepted'
	contains "$(<"$FILES/slurm/oci.conf")" 'RunTimeRun="crun'
	omits sesame get configmaps .
}

@test "compute pods get shared memory, and with cgroups an ssh session is put in its job" {
	local cgroups=slurmConfig.slurmCtld.procTrackType=proctrack/cgroup,compute.securityContext.privileged=true,compute.ssh.enabled=true
	# shellcheck disable=SC2016 # for jq
	prints Memory get statefulset/slurm-h100 '.spec.template.spec | (.containers[0].volumeMounts[] | select(.mountPath == "/dev/shm").name) as $name
		| .volumes[] | select(.name == $name).emptyDir.medium'
	mentions PrologFlags=Contain helm template slurm "$CHART" --set "$cgroups"
	omits PrologFlags=Contain helm template slurm "$CHART" --set "$cgroups,slurmConfig.extraConfig=prologflags=X11"
}

@test "the default config runs a job, and the controller gives the hook its verdicts" {
	local ctl=slurm-controller-0 job
	# shellcheck disable=SC2034 # for cluster_run
	CLUSTER_HOSTS=("$ctl" slurm-cpu-0)
	helm uninstall slurm
	upgrade
	for host in "$ctl" slurm-cpu-0; do publish munge "$host"; done
	mount_maps "$ctl"
	for mount in init users; do mount_map "slurm-$mount" "$mount" slurm-cpu-0; done
	launch "$ctl" controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	launch slurm-cpu-0 compute -e "SLURM_CONF_SERVER=$ctl" -e SLURM_INIT_NODE_GROUP=cpu
	await_ready slurm-cpu-0
	job=$(start_chart_job)
	create_pod "$ctl"
	mentions 'slurm: accepted, action: reload*KillWait' dry_run --set slurmConfig.killWait=7
	fails_with "slurm: held*job $job (*) would be" dry_run --set compute.partitions=null
	mentions 'KillWait *= 30 sec' on "$ctl" scontrol show config
	upgrade --set slurmConfig.killWait=7
	PATH=$WORK/shims:$PATH mentions 'action: reload*KillWait' "$ROOT/images/kube/kubectl-slurm_sync" slurm --dry-run
	run -1 verdict
	contains "$output" 'has not delivered slurm-slurm yet'
	mount_maps "$ctl"
	run -0 verdict
	contains "$(on "$ctl" scontrol show config)" 'KillWait *= 7 sec'
	upgrade --set slurmConfig.extraConfig=MinJobAg=1
	mount_maps "$ctl"
	run -65 verdict
	contains "$output" 'slurm: rejected: extraConfig.conf:1: unknown key MinJobAg'
	ALLOW_HELD=1 fails_with 'slurm: rejected' sync_plugin
	upgrade --set compute.partitions=null
	mount_maps "$ctl"
	run -65 verdict
	contains "$output" "slurm: held: *job $job (*) would be killed"
	fails_with 'slurm: held' sync_plugin
	ALLOW_HELD=1 mentions 'slurm: held*goes live by itself' sync_plugin
	run -1 on "$ctl" slurm-init settle
	run -0 on "$ctl" slurm-init settle init
	same "$(on "$ctl" squeue -h -j "$job" -o %T)" RUNNING
}

@test "with a standby and auth/slurm the config runs a job, and the plugin asks the controller in control" {
	local values=(--set 'auth.type=slurm,controller.replicas=2,controller.stateVolume.existingClaim=shared,slurmConfig.slurmCtld.timeout=20')
	local pod servers job
	discard slurm-controller-0 slurm-cpu-0
	CLUSTER_HOSTS=(slurm-controller-0 slurm-cpu-0 slurm-controller-1)
	helm uninstall slurm
	upgrade "${values[@]}"
	omits munge get statefulsets '.items[].spec.template.spec.volumes'
	prints 'shared null' get statefulset/slurm-controller '"\(.spec.template.spec.volumes[].persistentVolumeClaim.claimName // empty) \(.spec.volumeClaimTemplates)"'
	prints slurm-controller-1 get service/slurm-controller-1 '.spec.selector["statefulset.kubernetes.io/pod-name"]'
	"$ROOT/images/kube/make-secrets" auth=slurm-auth
	get secret/slurm-auth '.data["slurm.key"]' | base64 -d | put slurm.d/key/slurm.key
	for pod in "${CLUSTER_HOSTS[@]}"; do publish slurm.d/key "$pod"; done
	for pod in slurm-controller-{0,1}; do
		mount_maps "$pod"
		launch "$pod" controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume shared):/var/lib/slurm"
	done
	for mount in init users; do mount_map "slurm-$mount" "$mount" slurm-cpu-0; done
	servers=$(get statefulset/slurm-cpu '.spec.template.spec.containers[0].env[] | select(.name == "SLURM_CONF_SERVER").value')
	launch slurm-cpu-0 compute -e "SLURM_CONF_SERVER=$servers" -e SLURM_INIT_NODE_GROUP=cpu
	await_ready slurm-cpu-0
	await_ready slurm-controller-1
	job=$(start_chart_job)
	engine stop "$CLUSTER-slurm-controller-0"
	DEADLINE=60 await prints 'in control' field slurm-controller-1 '.services["slurm-lock"].note'
	create_pod slurm-controller-1
	mentions 'slurm: accepted, action: reload*KillWait' dry_run "${values[@]}" --set slurmConfig.killWait=7
	prints RUNNING on slurm-cpu-0 squeue -h -j "$job" -o %T
}

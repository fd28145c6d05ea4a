#!/usr/bin/env bats
# What the chart makes of its values: groups for GPU work, SUNK's values, and GitOps.

load ../lib/chart

SUNK=(-f "$ROOT/tests/fixtures/chart/sunk.yaml")
POD=.spec.template.spec
SLURMD="$POD.containers[0]"

setup_file() {
	open_api
	HELM_3=$(conda_program helm kubernetes-helm=3.15)
	export HELM_3
}

setup() { helm uninstall slurm --ignore-not-found --no-hooks; }

notes() { helm get notes slurm; }
refuses() { fails_with "$2" helm template slurm "$CHART" --set "$1"; }
file_of() { get "configmap/slurm-$1" ".data[\"$2\"]"; }
capabilities() { get "statefulset/slurm-$1" "$SLURMD.securityContext.capabilities.add | sort | join(\" \")"; }

@test "a group's requests follow its limits unless they are given" {
	requests() { get "statefulset/slurm-$1" "$SLURMD.resources.requests | \"\(.cpu) \(.memory)\""; }
	upgrade -f - <<-END
		compute:
		  nodes:
		    h100: {enabled: true, resources: {limits: {nvidia.com/gpu: 8, cpu: 120, memory: 900Gi}}}
		    lean: {enabled: true, definitions: [h100], resources: {requests: {cpu: 0}}}
	END
	prints '120 900Gi' requests h100
	prints '0 900Gi' requests lean
	prints '100m 256Mi' requests cpu
}

@test "pods get the capabilities that sshd, the Slurm settings and RDMA need, unless they drop them" {
	upgrade --set 'slurmConfig.extraConfig=#TaskPlugin=task/affinity,login.securityContext.runAsUser=0'
	prints 'AUDIT_WRITE SYS_CHROOT' capabilities cpu
	prints 'AUDIT_WRITE SYS_CHROOT' capabilities login
	upgrade -f - <<-END
		slurmConfig: {extraConfig: " taskplugin = task/affinity\r\n"}
		compute:
		  nodes:
		    ib: {enabled: true, resources: {limits: {rdma/hca_shared: 1}}, securityContext: {capabilities: {add: [SYSLOG], drop: [AUDIT_WRITE]}}}
	END
	prints 'AUDIT_WRITE SYS_CHROOT SYS_NICE' capabilities cpu
	prints 'IPC_LOCK SYSLOG SYS_CHROOT SYS_NICE SYS_RESOURCE' capabilities ib
	prints null get statefulset/slurm-cpu "$SLURMD.securityContext.privileged"
	for value in slurmConfig.ProctrackType=proctrack/cgroup compute.oci.enabled=true compute.pyxis.enabled=true; do
		upgrade --set "$value"
		prints true get statefulset/slurm-cpu "$SLURMD.securityContext.privileged"
		mentions 'compute pods are privileged' notes
	done
}

@test "with an RDMA resource, jobs keep their node's limit on locked memory, unless the values say what is propagated" {
	local rdma=compute.nodes.cpu.resources.limits.rdma/ib=1 except=PropagateResourceLimitsExcept=MEMLOCK
	omits "$except" helm template slurm "$CHART"
	mentions "$except" helm template slurm "$CHART" --set "$rdma"
	omits "$except" helm template slurm "$CHART" --set "$rdma,slurmConfig.PropagateResourceLimits=NONE"
	omits "$except" helm template slurm "$CHART" --set "$rdma,slurmConfig.extraConfig=propagateresourcelimitsexcept=CORE"
}

@test "a group can share its host's network and IPC, and run on each host" {
	upgrade -f - <<-END
		controller: {podSecurityContext: {supplementalGroups: [5]}}
		compute:
		  envFrom: [{configMapRef: {name: nccl}}]
		  nodes:
		    cpu: {hostNetwork: true, hostIPC: true, podSecurityContext: {supplementalGroups: [44]}}
		    each: {enabled: true, onePerHost: true, envFrom: [{secretRef: {name: token}}]}
	END
	prints 'true true ClusterFirstWithHostNet [44]' get statefulset/slurm-cpu "$POD | \"\(.hostNetwork) \(.hostIPC) \(.dnsPolicy) \(.securityContext.supplementalGroups)\""
	prints metadata.name get statefulset/slurm-cpu "$SLURMD.env[] | select(.name == \"SLURM_INIT_NODE_NAME\").valueFrom.fieldRef.fieldPath"
	prints 'OnDelete nccl token' get daemonset/slurm-each "[.spec.updateStrategy.type, $SLURMD.envFrom[][].name] | join(\" \")"
	prints '401 [5]' get statefulset/slurm-controller "$POD.securityContext | \"\(.fsGroup) \(.supplementalGroups)\""
}

@test "SUNK's defaults install and pass the check, and each value that is ignored is listed once" {
	local text key
	upgrade "${SUNK[@]}"
	run -0 check_release
	lacks "$output" ignoring
	text=$(notes)
	for key in scheduler controlPlane slurmConfig.poolSize syncer.livenessProbe login.sshKeyVolume munge.resources rest.securityContext.runAsUser; do
		same "$(grep -oE " $key(,|$)" <<<"$text" | wc -l)" 1
	done
	contains "$text" 'slurmNodeCleanUp*Use compute.removeAfter'
	upgrade "${SUNK[@]}" --set rest.enabled=true,login.sshdLivenessProbe.enabled=true \
		--set 'directoryService.directories[0].enabled=true,directoryService.directories[0].ldapUri=ldap://ldap'
	prints 402 get statefulset/slurm-rest "$SLURMD.securityContext.runAsUser"
	prints null get statefulset/slurm-controller "$SLURMD.securityContext.runAsUser"
	prints 22 get statefulset/slurm-login "$SLURMD.livenessProbe.tcpSocket.port"
	upgrade
	omits ignored notes
}

@test "every value in the table of SUNK's is accepted and listed" {
	local keys key text options=()
	keys=$(grep -v '^#\|advice:' "$CHART/files/sunk-values.yaml" | sed 's/keys://; s/\*/cpu/g; s/^ *- //' | tr -d '[],')
	for key in $keys; do options+=(--set "$key=x"); done
	upgrade "${options[@]}"
	text=$(notes)
	for key in ${keys:?}; do contains "$text" " $key"; done
}

@test "Slurm's own keys, maps for files, and SUNK's newer places for values all work" {
	upgrade -f - <<-END
		slurmConfig:
		  PreemptMode: REQUEUE
		  PreemptType: preempt/partition_prio
		  PreemptExemptTime: "-1"
		  Killwait: 5
		  MaxJobCount: 1000000
		  DisableRootJobs: true
		  GresTypes: ""
		  ProctrackType: proctrack/cgroup
		  TaskPlugin: [task/cgroup, task/affinity]
		  SlurmctldParameters: rl_enable
		  JobCompLoc: "/tmp/jobs #1"
		  Prolog: /usr/share/sunk/bin/prolog.sh
		  StateSaveLocation: /var/spool/slurmctld/save
		  AuthAltTypes: auth/jwt
		  AuthAltParameters: jwt_key=/etc/jwt/jwt.key
		  cgroupConfig: {CgroupPlugin: cgroup/v2, constrainCores: false, AllowedRAMSpace: 99.5}
		  slurmd: {prologConfigMap: older}
		compute: {prologConfigMap: newer, epilogConfigMap: [one, two]}
		controller: {etcConfigMap: [lua, more]}
		login: {sshdConfig: {PasswordAuthentication: false}}
		accounting: {enabled: true, config: {PurgeJobAfter: 12month}}
		syncer: {config: {syncer: {nodesetUpdateJobPreemption: {enabled: true, method: qos, qos: spot}}}}
	END
	run -0 check_release
	run -0 file_of slurm slurm.conf
	contains "$output" 'jwt_key=/config/jwt/*DisableRootJobs=yes*KillWait=5*MaxJobCount=1000000*PreemptMode=REQUEUE'
	contains "$output" 'SlurmctldParameters=enable_configless,rl_enable*StateSaveLocation=/var/lib/slurm/*TaskPlugin=task/cgroup,task/affinity'
	lacks "$output" KillWait=30
	lacks "$output" GresTypes
	lacks "$output" sunk
	prints $'AllowedRAMSpace=99.5\nCgroupPlugin=cgroup/v2\nConstrainDevices=yes\nConstrainRAMSpace=yes\nIgnoreSystemd=yes\nconstrainCores=no' file_of slurm cgroup.conf
	mentions 'PurgeJobAfter=12month*PasswordAuthentication no*method: qos' file_of init values.yaml
	mentions 'prolog.d/older*prolog.d/newer*epilog.d/one*epilog.d/two' get statefulset/slurm-cpu "$SLURMD.volumeMounts[].mountPath"
	mentions 'lua*more' get statefulset/slurm-controller "$POD.volumes[].configMap.name"
}

@test "a typo still fails, and so does an image of SUNK's" {
	refuses slurmConfig.PreemptMod=REQUEUE 'slurmConfig.PreemptMod: slurm.conf has no such key'
	refuses slurmConfig.preemptMode=REQUEUE preemptMode
	refuses $'slurmConfig.MinJobAge=1\nProlog=/x' MinJobAge
	refuses schedular.enabled=true schedular
	refuses syncer.config.syncer.pollIntervall=1s pollIntervall
	refuses compute.prologConfigmap=x prologConfigmap
	refuses controller.image.repository=registry.gitlab.com/coreweave/sunk/controller "one of SUNK's images"
	refuses syncer.image.repository=images.coreweave.com/cluster-images/sunk/operator "one of SUNK's images"
	refuses compute.nodes.cpu.image.repository=ghcr.io/coreweave/slurm-containers/slurmd "one of SUNK's images"
	refuses login.image.tag=24.11.5-coreweave.1-ubuntu22.04 "one of SUNK's images"
	helm template slurm "$CHART" --set image.repository=registry.example.org/coreweave/slurm-init
}

@test "the chart's list of Slurm's keys is the key table's, and its two lists of defaults agree" {
	engine run --rm --network none --entrypoint slurm-init-hook "$(image controller)" keys |
		awk -F'\t' '$1 == "slurm.conf" && $2 == "-" { print $3; if ($8 != "-") print $8 }' | LC_ALL=C sort -u |
		diff - "$CHART/files/slurm-keys.txt"
	prints "$(helm template slurm "$CHART")" helm template slurm "$CHART" -f "$CHART/files/defaults.yaml"
}

# The places of the values that were rendered and that the API server does not have.
dropped_fields() {
	kubectl create --dry-run=client -f "$WORK/manifests" -o json >"$WORK/rendered" || return
	kubectl get -f "$WORK/manifests" -o json | jq -r --slurpfile rendered "$WORK/rendered" '
		.items as $live | $rendered | to_entries[] | $live[.key] as $object | .value | . as $own
		| paths as $path | select($object | getpath($path) == null) | "\($own.kind) \($own.metadata.name) \($path)"'
}

@test "with Helm 3 and 4, nothing is rendered that the API server drops, and a diff after an install is empty" {
	local helm values
	for helm in helm "$HELM_3"; do
		for values in '' "${SUNK[*]}" "${EVERYTHING[*]}" "${EVERYTHING[*]} --set syncer.enabled=false"; do
			# shellcheck disable=SC2086 # several words
			"$helm" install --no-hooks slurm "$CHART" $values
			"$helm" get manifest slurm >"$WORK/manifests"
			prints '' dropped_fields
			kubectl apply --server-side --field-manager gitops -f "$WORK/manifests"
			kubectl diff --server-side --field-manager gitops -f "$WORK/manifests"
			"$helm" uninstall slurm
		done
	done
}

@test "with Helm 3 and 4, turning the syncer off and on changes no compute pod" {
	local helm before
	for helm in helm "$HELM_3"; do
		"$helm" install --no-hooks slurm "$CHART" --set syncer.enabled=false
		before=$(get statefulset/slurm-cpu .spec.template)
		for state in true:OnDelete false:RollingUpdate true:OnDelete; do
			"$helm" upgrade --no-hooks slurm "$CHART" --set "syncer.enabled=${state%:*}"
			prints "${state#*:}" get statefulset/slurm-cpu .spec.updateStrategy.type
			prints "$before" get statefulset/slurm-cpu .spec.template
		done
		"$helm" upgrade --no-hooks slurm "$CHART" --set login.updateStrategy.type=OnDelete
		"$helm" uninstall slurm
	done
	omits 'kind: ClusterRole' helm template slurm "$CHART" --set syncer.nodePermissions.enabled=false
	omits ValidatingAdmissionPolicy helm template slurm "$CHART" --kube-version 1.29.0
}

@test "a hook that fails deletes its own account, and Argo CD runs it without waiting for the pods" {
	local token
	helm template slurm "$CHART" -s templates/sync-job.yaml | kubectl apply -f -
	prints Sync get job/slurm-sync '.metadata.annotations["argocd.argoproj.io/hook"]'
	token=$(kubectl create token slurm-sync)
	kubectl config view --raw -o json | jq --arg token "$token" '.users[0].user.token = $token' >"$WORK/hook-config"
	run_hook() {
		KUBECONFIG=$WORK/hook-config sh -c "$(get job/slurm-sync "$SLURMD.command[2]")" slurm-sync "$1"
	}
	run_hook true
	kubectl get serviceaccount/slurm-sync
	run -1 run_hook false
	fails_with NotFound kubectl get serviceaccount/slurm-sync
}

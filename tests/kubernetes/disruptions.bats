#!/usr/bin/env bats
# What used to kill a job on Kubernetes. The pods' grace period is the default, so a job that outlasts
# it shows that its pod was not deleted.

bats_require_minimum_version 1.5.0
load ../../images/await
load release

setup_file() {
	open_namespace
	install_chart --set login.enabled=false,compute.resources.limits.memory=512Mi
	await_ready controller cpu
	await mentions cpu on controller-0 sinfo -h -p cpu -o %P
}

tags() { kube get pods -l app.kubernetes.io/component=cpu -o json | jq -r '.items[].spec.containers[0].image | sub(".*:"; "")' | xargs; }
state_of() { on controller-0 sinfo -h -p all -n "slurm-$1" -o '%T %E'; }
restarts_of() { kube get pod "slurm-$1" -o 'jsonpath={.status.containerStatuses[0].restartCount}'; }

@test "a new image reaches the idle pod first, requeues a spot job, and waits for the other job" {
	start_job week -w slurm-cpu-1
	start_job spot -p cpu -w slurm-cpu-1
	await is_protected cpu-1
	timed 'upgrade to a new image' upgrade --wait --set-string "compute.image.tag=$TAG-next"
	await prints "$TAG-next $TAG" tags
	await job_is spot 'PENDING 1'
	on controller-0 scancel -n spot
	await mentions 'cpu: 1 of 2 up to date*slurm-cpu-1: outdated pod; it waits for job * (ada)' progress
	is_kept cpu-1
	roll() { end_job week cpu-1 && await_ready cpu; }
	timed 'from the end of the last job to a new pod that is ready' roll
	prints "$TAG-next $TAG-next" tags
}

@test "helm rollback brings the old image and the old config back, and waits for a job too" {
	upgrade --set slurmConfig.killWait=31
	start_job rolled -w slurm-cpu-0
	await is_protected cpu-0
	helm -n "$NAMESPACE" rollback slurm 1 --timeout 10m
	prints 30 kill_wait
	await prints "$TAG-next $TAG" tags
	await mentions 'draining*outdated pod' state_of cpu-0
	is_kept cpu-0
	end_job rolled cpu-0
	await_ready cpu
	prints "$TAG $TAG" tags
}

@test "kubectl drain completes when the job has ended" {
	local drain
	only_emulated 'it cordons a host'
	start_job evicted -w slurm-cpu-1
	await is_protected cpu-1
	kubectl drain host-1 --delete-emptydir-data --pod-selector app.kubernetes.io/component=cpu --timeout 10m >"$WORK/drain" 2>&1 3>&- &
	drain=$!
	await mentions 'cordoned host host-1' state_of cpu-1
	await mentions 'pod/slurm-cpu-0 evicted' cat "$WORK/drain"
	mentions 'slurm-cpu-1*disruption budget' cat "$WORK/drain"
	is_kept cpu-1
	end_job evicted cpu-1
	wait "$drain"
	kubectl uncordon host-1
	await_ready cpu
	await mentions idle state_of cpu-1
}

@test "a scale-down waits for the job" {
	start_job scaled -w slurm-cpu-1
	await is_protected cpu-1
	upgrade --set compute.nodes.cpu.replicas=1
	await mentions 'scale-down' state_of cpu-1
	is_kept cpu-1
	end_job scaled cpu-1
	await fails_with NotFound kube get pod slurm-cpu-1
}

@test "a GPU pod that finds no host does not keep Helm 3 or 4 from its verdict" {
	upgrade --wait --set 'slurmConfig.killWait=32,compute.nodes.gpu.enabled=true,compute.nodes.gpu.resources.limits.nvidia\.com/gpu=8'
	prints 32 kill_wait
	HELM=$HELM_3 upgrade --atomic --set slurmConfig.killWait=33
	prints 33 kill_wait
	mentions 'slurm-gpu-0: it has no host yet' progress --wait
}

@test "a held change fails an upgrade only with failIfHeld, and a rejected one leaves no account" {
	local good
	start_job bystander --mem 100
	good=$(helm -n "$NAMESPACE" status slurm -o json | jq .version)
	mentions 'slurm: held*would be killed' upgrade --rollback-on-failure --set 'compute.partitions=PartitionName=other Nodes=ALL Default=YES'
	fails_with 'slurm: held*would be killed' upgrade --set syncJob.failIfHeld=true
	helm -n "$NAMESPACE" rollback slurm "$good" --timeout 10m
	HELM=$HELM_3 fails_with 'post-upgrade hooks failed' upgrade --set slurmConfig.extraConfig=MinJobAg=1
	fails_with NotFound kube get serviceaccount slurm-sync
	HELM=$HELM_3 upgrade --set slurmConfig.extraConfig=
	job_is bystander 'RUNNING 0'
}

@test "a job that exceeds its memory is killed alone, and without the guard it takes the pod with it" {
	hog() { submit -J "$1" "${@:2}" --no-requeue --wrap 'tail /dev/zero'; }
	prints 1 on cpu-0 cat /sys/fs/cgroup/memory.oom.group
	hog asked --mem 100
	await job_is asked 'FAILED 0'
	mentions 'the node ran out of memory*share was 100 MB' kube logs slurm-cpu-0
	hog unasked
	await job_is unasked 'FAILED 0'
	job_is bystander 'RUNNING 0'
	on cpu-0 pgrep -f slurm_script
	prints 0 restarts_of cpu-0
	upgrade --set compute.memoryGuard.enabled=false
	await prints 0 may_find_nothing on cpu-0 pgrep -c -f 'hook guard-memor[y]'
	hog unguarded --mem 100
	await prints 1 restarts_of cpu-0
	await job_is bystander 'PENDING 1'
}

@test "a pod on its host's network keeps its name, has shared memory, and gets features from the host" {
	on controller-0 scancel -n bystander
	upgrade -f - <<-END
		compute:
		  nodes:
		    cpu: {replicas: 0}
		    net: {enabled: true, replicas: 1, hostNetwork: true, hostIPC: true, dynamicFeatures: {kubernetes.io/os: {prefix: os_}}}
	END
	await_ready net
	await mentions os_linux on controller-0 sinfo -h -n slurm-net-0 -o %f
	await mentions net on controller-0 sinfo -h -p net -o %P
	SUBMIT_HOST=net-0 submit -J shared -C os_linux --wrap 'head -c 100M /dev/zero >/dev/shm/large'
	await job_is shared 'COMPLETED 0'
}

@test "a job in a group with an RDMA resource can lock memory, and the pod has its envFrom and security context" {
	only_emulated 'it gives a host a resource that has no device'
	kubectl patch node host-1 --subresource status --type merge -p '{"status": {"capacity": {"rdma/ib": "1"}}}'
	kube create configmap site --from-literal NCCL_IB_HCA=mlx5
	upgrade -f - <<-END
		compute:
		  nodes:
		    net: {replicas: 0}
		    ib:
		      enabled: true
		      replicas: 1
		      resources: {limits: {rdma/ib: 1}}
		      envFrom: [{configMapRef: {name: site}}]
		      podSecurityContext: {supplementalGroups: [4321]}
	END
	await_ready ib
	prints mlx5 on ib-0 printenv NCCL_IB_HCA
	mentions 4321 on ib-0 id -G
	await mentions ib on controller-0 sinfo -h -p ib -o %P
	on ib-0 prlimit --memlock=65536 runuser -u ada -- sbatch -D /tmp -o /dev/null -J locked -p ib --wrap 'ulimit -l >/tmp/memlock'
	await job_is locked 'COMPLETED 0'
	prints unlimited on ib-0 cat /tmp/memlock
}

#!/usr/bin/env bats
# From the released chart and images to these, by the steps of docs/guides/kubernetes.md.

bats_require_minimum_version 1.5.0
load ../../images/await
load release

setup_file() { open_namespace; }

@test "the upgrade from the release kills neither a batch job nor an srun in the login pod" {
	local before
	only_emulated "it needs the release's images"
	CHART=$WORK/release/images/chart TAG=$RELEASE_TAG install_chart
	await_ready controller login cpu
	await mentions cpu on controller-0 sinfo -h -p cpu -o %P
	JOB_USER=nobody start_job batch -w slurm-cpu-1
	on login-0 setsid -f sh -c "exec runuser -u nobody -- srun -J session -D /tmp -w slurm-cpu-1 \
		sh -c 'until [ -e /tmp/end-session ]; do sleep 5; done' >/dev/null 2>&1"
	await job_is session 'RUNNING 0'
	before=$(pod_identities | grep 'cpu-1\|login')

	kube patch statefulset slurm-login -p '{"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}'
	timed 'upgrade from the release' upgrade --set-string "image.tag=$TAG" --set login.updateStrategy.type=OnDelete
	await mentions 'cpu: 1 of 2 up to date*slurm-cpu-1: outdated pod; it waits for jobs' progress
	same "$(pod_identities | grep 'cpu-1\|login')" "$before"
	end_job session cpu-1
	end_job batch cpu-1
	await_ready cpu
	kube delete pod slurm-login-0
	await two_node_job
}

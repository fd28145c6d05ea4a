#!/usr/bin/env bats
# The chart on a real kubelet. The tests share one release, and each builds on those before it.

bats_require_minimum_version 1.5.0
load ../../images/await
load release

setup_file() { open_namespace; }

@test "the chart installs, and Slurm's pods have no API token" {
	install_all() { install_chart && await_ready controller login cpu; }
	timed 'install, until all is ready' install_all
	on cpu-0 test ! -e /var/run/secrets/kubernetes.io
	same "$(kube get pods -l slurm-init/cluster=slurm -o json |
		jq '[.items[] | select([.spec.volumes[].projected.sources[]?.serviceAccountToken] == [])] | length')" 4
	pod_identities >"$WORK/pod_identities"
	keys >"$WORK/keys"
}

@test "a job runs on two nodes" {
	two_node_job
	start_job steady -w slurm-cpu-1
}

@test "an upgrade returns when its setting is live" {
	timed 'upgrade with the hook' upgrade --set slurmConfig.killWait=31
	prints 31 kill_wait
}

@test "the annotation has the kubelet deliver a change that it would otherwise sit on" {
	upgrade --no-hooks --set slurmConfig.killWait=32
	annotate() { kube annotate pod slurm-controller-0 test=now && await_kill_wait 32; }
	timed 'from the ConfigMap to live, with the annotation' annotate
	upgrade --no-hooks --set slurmConfig.killWait=33
	timed 'from the ConfigMap to live, without it' await_kill_wait 33
}

@test "a bad upgrade fails with its reason, while a job keeps running" {
	timed 'bad upgrade' run -1 upgrade --set slurmConfig.extraConfig=MinJobAg=120,slurmConfig.killWait=34
	contains "$output" 'unknown key MinJobAg; did you mean MinJobAge?'
	prints 33 kill_wait
	job_is_unharmed
}

# edit_map KEY TEXT: under Helm's name, or the next upgrade would meet a conflict.
edit_map() {
	kube get configmap slurm-slurm -o json | jq --arg key "$1" --arg text "$2" '.data[$key] = $text' |
		kube apply --server-side --field-manager helm --force-conflicts -f -
}

@test "kubectl slurm-sync fails for a held edit, and returns when a good one is live" {
	local partitions
	partitions=$(kube get configmap slurm-slurm -o 'jsonpath={.data.partitions\.conf}')
	edit_map extraConfig.conf KillWait=35
	edit_map partitions.conf 'PartitionName=other Nodes=ALL Default=YES'
	run -1 kubectl slurm-sync -n "$NAMESPACE" slurm
	contains "$output" 'would be killed*Invalid partition (all)'
	edit_map partitions.conf "$partitions"
	timed 'kubectl slurm-sync' kubectl slurm-sync -n "$NAMESPACE" slurm
	prints 35 kill_wait
	job_is_unharmed
}

@test "those changes restarted no container and replaced no key" {
	prints "$(<"$WORK/pod_identities")" pod_identities
	prints "$(<"$WORK/keys")" keys
}

@test "a job outlives the controller's pod" {
	replace() { kube delete pod slurm-controller-0 && await mentions 'is UP' on login-0 scontrol ping; }
	timed "from deleting the controller's pod to its answer" replace
	job_is_unharmed
	two_node_job
}

@test "the login Service answers ssh with the Secret's host key" {
	local key
	key=$(kube get secret slurm-ssh -o json | jq -r '.data["ssh_host_ed25519_key.pub"] | @base64d | split(" ")[1] | rtrimstr("\n")')
	contains "$key" AAAA
	mentions "$key" on cpu-0 ssh-keyscan -T 60 -t ed25519 slurm-login
}

# rest_get PATH: from the login pod, which has no HTTP client but bash.
rest_get() {
	# shellcheck disable=SC2016 # for the pod's shell
	on login-0 bash -c 'export "$(scontrol token)" && exec 3<>/dev/tcp/slurm-rest/6820 &&
		printf "GET $0 HTTP/1.1\r\nHost: slurm-rest\r\nConnection: close\r\nX-SLURM-USER-TOKEN: $SLURM_JWT\r\n\r\n" >&3 &&
		timeout 60 cat <&3' "$1"
}

@test "an upgrade turns on accounting and REST, and both answer" {
	timed 'upgrade that adds accounting and REST' upgrade --set accounting.enabled=true,rest.enabled=true,syncJob.timeoutSeconds=540
	await_ready rest
	await mentions slurm on login-0 sacctmgr -nP show cluster format=cluster
	await mentions '"slurm-cpu-1"' rest_get "/slurm/$(rest_version rest-0)/nodes"
}

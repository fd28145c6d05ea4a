#!/usr/bin/env bats
# Compute pods on two hosts, each with a kubelet of its own.

bats_require_minimum_version 1.5.0
load ../../images/await
load release

setup_file() { open_namespace; }
setup() { only_emulated 'it drains a host'; }

# pod_on HOST GROUP: its name, less that of the release.
pod_on() {
	kube get pods -l "app.kubernetes.io/component=$2" --field-selector "spec.nodeName=$1" -o json |
		jq -er '.items[].metadata.name | ltrimstr("slurm-")'
}

state_of() { on controller-0 sinfo -h -p all -n "$1" -o '%T %E'; }

@test "a job spans both hosts, and a drain of one waits for it and then moves the pod to the other" {
	local far near drain
	install_chart -f - <<-END
		login: {enabled: false}
		compute:
		  tolerations: [{key: second, operator: Exists}]
		  nodes:
		    cpu:
		      affinity:
		        podAntiAffinity:
		          preferredDuringSchedulingIgnoredDuringExecution:
		            - weight: 100
		              podAffinityTerm:
		                topologyKey: kubernetes.io/hostname
		                labelSelector: {matchLabels: {app.kubernetes.io/component: cpu}}
	END
	await_ready controller cpu
	await mentions cpu on controller-0 sinfo -h -p cpu -o %P
	near=$(pod_on host-1 cpu) far=$(pod_on host-2 cpu)
	submit -J wide -N2 --wrap "srun sh -c 'touch /tmp/began; until [ -e /tmp/end-wide ]; do sleep 5; done'"
	await on "$far" test -e /tmp/began
	await is_protected "$far"
	kubectl drain host-2 --delete-emptydir-data --timeout 10m >"$WORK/drain" 2>&1 3>&- &
	drain=$!
	await mentions 'draining*cordoned host host-2' state_of "slurm-$far"
	omits drain state_of "slurm-$near"
	await mentions 'disruption budget' cat "$WORK/drain"
	on "$near" touch /tmp/end-wide
	end_job wide "$far"
	wait "$drain"
	await mentions "$far" pod_on host-1 cpu
	await_ready cpu
	await mentions idle state_of "slurm-$far"
	submit -J moved -N2 --wrap 'srun true'
	await job_is moved 'COMPLETED 0'
	kubectl uncordon host-2
}

@test "a group with a pod on each host takes a new image on the idle host first" {
	local busy
	tag_on() { kube get pod "slurm-$(pod_on "$1" each)" -o json | jq -er '.spec.containers[0].image | sub(".*:"; "")'; }
	upgrade --set compute.nodes.cpu.enabled=false,compute.nodes.each.enabled=true,compute.nodes.each.onePerHost=true
	await mentions 'each: 2 of 2 up to date, 2 ready' progress
	await prints 2 on controller-0 sinfo -h -p each -t idle -o %D
	busy=$(pod_on host-2 each)
	SUBMIT_HOST=$busy start_job daemon -w host-2
	await is_protected "$busy"
	upgrade --set-string "compute.image.tag=$TAG-next"
	await prints "$TAG-next" tag_on host-1
	await mentions 'draining*outdated pod' state_of host-2
	is_kept "$busy"
	end_job daemon "$busy"
	await mentions 'each: 2 of 2 up to date, 2 ready' progress
	prints "$TAG-next" tag_on host-2
	await mentions idle state_of host-2
}

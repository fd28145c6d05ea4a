#!/usr/bin/env bats
# Bad input at boot: one clear message, nothing lost, and a start as soon as it is put right.

load ../lib/slurm

setup_file() { open_cluster; }

setup() {
	reset_slurm_files
	rm -rf "$FILES/init"
}

teardown() {
	show_logs_on_failure
	discard ctl c3 lab
}

# says_once HOST GLOB: the container waits, not ready, with this in its status and its log.
says_once() {
	await mentions "$2" on "$1" slurm-init status
	run -1 on "$1" slurm-init ready
	contains "$output" "$2"
	on "$1" slurm-init live
	local log line count=0
	log=$(logs "$1")
	while read -r line; do
		# shellcheck disable=SC2053 # it is a glob
		[[ $line != *$2* ]] || count=$((count + 1))
	done <<<"$log"
	same "$count" 1
}

@test "broken declarations are named with file and line, and mending them starts the container" {
	put init/my.yaml <<<$'s6:\n  a:\n    type: [oneshot\n'
	for mount in init munge slurm; do publish "$mount" lab; done
	launch lab login
	says_once lab 'my.yaml:[0-9]: not valid YAML'

	put init/my.yaml <<<$'s6:\n  a:\n    type: oneshot\n    scirpt: "true"'
	change init lab
	says_once lab 'my.yaml:4: unknown key scirpt; did you mean script?'

	put init/my.yaml <<<$'s6:\n  a:\n    type: oneshot\n    script: "true"\n    depends: [mnuge]'
	change init lab
	says_once lab 'my.yaml:5: a: depends names mnuge, which is not a service; did you mean munge?'

	put init/my.yaml <<<$'s6:\n  a: {type: oneshot, script: "true", depends: b}\n  b: {type: oneshot, script: "true", depends: a}'
	change init lab
	says_once lab 'my.yaml:2: dependency cycle: a -> b -> a'

	put init/my.yaml <<<'s6: {a: {type: oneshot, script: "true"}}'
	publish init lab
	await_ready lab
}

@test "a missing, empty or short munge key is named, and none is invented" {
	publish slurm lab
	launch lab login
	says_once lab 'there is no munge.key in /config/munge'
	mv "$FILES/munge/munge.key" "$WORK/good.key"
	put munge/munge.key </dev/null
	change munge lab
	says_once lab 'munge.key is empty'
	put munge/munge.key <<<too-short
	change munge lab
	says_once lab 'munge.key is too short; munge needs 32 bytes'
	run -1 on lab test -e /etc/munge/munge.key
	run -1 on lab pgrep munged
	mv "$WORK/good.key" "$FILES/munge/munge.key"
	publish munge lab
	await_ready lab

	local munge
	munge=$(pid_of lab munge)
	put short/munge.key <<<too-short
	"$ROOT/tests/lib/publish" "$FILES/short" "$WORK/lab/munge"
	await_watch lab munge rejected 'too short'
	prints "$munge" pid_of lab munge
	on lab slurm-init ready
}

@test "a missing slurm.conf is waited for" {
	publish munge ctl
	launch ctl controller
	says_once ctl 'there is no slurm.conf in /config/slurm'
	await_watch ctl slurm waiting
	publish slurm ctl
	await_ready ctl
	same "$(on ctl ps -o user= -C slurmctld)" slurm
}

@test "directories that slurm.conf names are made, and log files leave the container's log whole" {
	conf 's|^SlurmdSpoolDir=.*|SlurmdSpoolDir=/var/spool/slurm/d|; s|^StateSaveLocation=.*|StateSaveLocation=/var/spool/slurm/ctld|'
	conf 's/NodeName=c2/NodeName=c3/; s/c\[1-2\]/c3/'
	add_conf SlurmdLogFile=/var/log/site/slurmd.log SlurmctldLogFile=/var/log/site/slurmctld.log
	boot c3 compute
	boot ctl controller
	same "$(on ctl timeout 30 srun hostname)" c3
	on ctl test -s /var/log/site/slurmctld.log
	contains "$(logs ctl)" 'slurmctld: *Running as primary controller'
	contains "$(logs c3)" 'slurmd: *slurmd version'
}

@test "a hostname that slurm.conf does not know is told with both names" {
	conf '/^MaxNodeCount/d'
	for mount in munge slurm; do publish "$mount" c3 lab; done
	launch c3 compute
	launch lab controller
	says_once c3 'hostname is c3, but the NodeName lines name c1, c2; *MaxNodeCount'
	says_once lab 'slurm.conf:2: SlurmctldHost is ctl, but this container?s hostname is lab'
}

@test "a required SPANK plugin is waited for, so that a oneshot can install it" {
	conf 's/NodeName=c2/NodeName=c3/; s/c\[1-2\]/c3/'
	put slurm/plugstack.conf <<<'required /opt/site.so'
	for mount in munge slurm; do publish "$mount" c3; done
	launch c3 compute
	says_once c3 'plugstack.conf:1: the required plugin /opt/site.so is not here'
	put init/spank.yaml <<<'s6: {spank: {type: oneshot, script: "cp /usr/lib/*/slurm-wlm/spank_pbs.so /opt/site.so"}}'
	publish init c3
	await_ready c3
}

@test "an unwritable state directory is named with the uid" {
	for mount in munge slurm; do publish "$mount" ctl; done
	launch ctl controller "${LOCKED_DOWN[@]}"
	says_once ctl 'cannot write to the state directory /var/lib/slurm/slurmctld as uid 401'
}

@test "a mount at /etc/slurm ends the container and names the right path" {
	publish munge lab
	launch lab login -v "$FILES/slurm:/etc/slurm:ro"
	await has_ended lab
	same "$(exit_code lab)" 1
	contains "$(logs lab)" '/etc/slurm is a mount*mount the files at /config/slurm instead'
}

@test "a single-file mount works, with a warning that it never updates" {
	cluster_run lab login -v "$FILES/munge:/config/munge:ro" -v "$FILES/slurm/slurm.conf:/config/slurm/slurm.conf:ro"
	await_ready lab
	contains "$(logs lab)" 'warning: watch slurm: /config/slurm/slurm.conf is a single-file (subPath) mount'
}

@test "a read-only /run ends the container and says what to mount" {
	launch lab login --read-only
	await has_ended lab
	same "$(exit_code lab)" 1
	contains "$(logs lab)" 'cannot use /run/slurm-init*mount a tmpfs or an emptyDir at /run'
}

@test "no image holds a key or sets SLURM_CONF, and munge and slurm have their ids" {
	for image in controller login compute; do
		run -0 engine run --rm --network none --entrypoint sh "$(image "$image")" -c \
			'find / -xdev -name munge.key -o -name "ssh_host_*"; env | grep SLURM_CONF; id -u munge; id -g munge; id -u slurm; id -g slurm'
		same "$(xargs <<<"$output")" '400 400 401 401'
	done
}

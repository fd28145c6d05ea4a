#!/usr/bin/env bats
# Declarations and mounts that must not crash, cripple or stall the init.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/harness

setup_file() { open_cluster; }

setup() { rm -rf "$FILES/init" && mkdir "$FILES/init"; }

teardown() {
	show_logs_on_failure
	discard lab
}

start_lab() {
	publish init lab
	boot lab login "$@"
}

# is_rejected DECLARATION REASON: on the second line of its file, both live and by `check`.
is_rejected() {
	printf '# edited\n%s\n' "$1" | put init/a.yaml
	change init lab
	await_watch lab init rejected "a.yaml:2: *$2"
	run -1 on lab slurm-init check --role login
	contains "$output" "init: rejected*a.yaml:2: *$2"
}

takes_a_good_edit() {
	put init/a.yaml <<<'s6: {good: {type: longrun, command: [sleep, infinity]}}'
	change init lab
	await_service lab good ready
}

@test "a node boots on a declaration that would remove its init watch, and takes the correction" {
	put init/a.yaml <<<'watch: {init: {targets: [controller]}}'
	for mount in init munge slurm; do publish "$mount" lab; done
	launch lab compute
	await_watch lab init rejected 'a.yaml:1: init: targets cannot be changed'
	run -1 on lab slurm-init check
	contains "$output" 'init: rejected*a.yaml:1: init: targets cannot be changed'
	takes_a_good_edit
}

@test "no edit removes, disables or cripples the init watch" {
	start_lab
	is_rejected 'watch: {init: {targets: [controller]}}' 'targets cannot be changed'
	is_rejected 'login: {watch: {init: {enabled: false}}}' 'enabled cannot be changed'
	is_rejected 'watch: {init: {declarations: false}}' 'declarations cannot be changed'
	is_rejected 'watch: {init: {check: ["false"]}}' 'check cannot be changed'
	is_rejected 'watch: {init: {from: [/elsewhere]}}' 'from cannot be changed'
	is_rejected 'watch: {init: {timeout: 1ms}}' 'timeout must be 10s or more'
	is_rejected 'watch: {more: {from: [/config/more], into: init}}' 'init cannot have layers'
	takes_a_good_edit
}

@test "a name with an equals sign is rejected with its line" {
	start_lab
	is_rejected 's6: {a: {type: longrun, command: x, depends: [munge=ready]}}' 'depends names munge=ready'
	is_rejected 'watch: {w: {from: [/config/w], restart: [munge=HUP]}}' 'restart names munge=HUP'
	is_rejected 's6: {a: {type: longrun, command: x, needs: [slurm=x]}}' 'needs names slurm=x'
	takes_a_good_edit
}

# CPU time, unlike the time to answer, does not depend on what else the machine is doing.
init_cpu_ms() { on lab sh -c 'set -- $(cat /proc/1/stat); echo $(((${14} + ${15}) * 1000 / $(getconf CLK_TCK)))'; }

@test "large maps do not stall the init" {
	local before after file
	start_lab
	for file in {1..19}; do
		{ echo 'other:' && seq -f '  a-key-of-some-other-program-%g: x' 4900; } | put "init/$file.yaml"
	done
	before=$(init_cpu_ms)
	change init lab
	await_watch lab init applied
	after=$(init_cpu_ms)
	echo "the init took $((after - before)) ms"
	((after - before < 1000))
}

# A FUSE mount whose server never answers blocks its readers as a dead NFS server does.
hang_mount() {
	engine exec -d "$CLUSTER-lab" sh -c 'exec 3<>/dev/fuse
		mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung /srv/hung && exec sleep 4711'
	await on lab grep -q ' /srv/hung fuse' /proc/mounts
	await on lab pgrep -x slurm-init --parent 1 --older 2
}

@test "a hung mount delays only its own watch" {
	[[ -c /dev/fuse ]] || skip 'this machine has no /dev/fuse'
	put init/a.yaml <<-'END'
		watch:
		  hung: {from: [/srv/hung], to: /run/hung, optional: true, rescan: 1s, timeout: 10s}
		  quiet: {from: [/config/quiet], to: /run/quiet, rescan: 1s}
	END
	mkdir -p "$WORK/lab/quiet"
	echo before >"$WORK/lab/quiet/f"
	ln "$WORK/lab/quiet/f" "$WORK/unwatched-name"
	start_lab --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined --tmpfs /srv/hung
	hang_mount
	echo after >"$WORK/unwatched-name"
	DEADLINE=6 await prints after on lab cat /run/quiet/f
	await_watch lab hung waiting 'is a mount hung'
	run -1 on lab slurm-init apply hung
	on lab sh -c 'umount -lc /srv/hung && pkill -f "^sleep 4711" && echo back >/srv/hung/f'
	await prints back on lab cat /run/hung/f
}

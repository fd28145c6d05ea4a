#!/usr/bin/env bats
# `slurm-init plan` says what a change would do, and `slurm-init history` what the last ones did.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/busy

setup_file() {
	open_cluster
	boot_busy_cluster
	RUNNING=$(run_as_nobody -p batch -w c1)
	export RUNNING
	remember_queue
}

teardown() {
	show_logs_on_failure
	busy_config
}

plan_archive() { engine exec -i "$CLUSTER-ctl" slurm-init plan "$@" -; }
# plan MOUNT...: the admin's files for these mounts.
plan() { tar -C "$FILES" -c "$@" | plan_archive; }

# All that a check could leave behind, and how often slurmctld was reconfigured.
traces() {
	on ctl find /var/lib/slurm/init /run/slurmctld.gate /dev/shm /run/config -mindepth 1 -printf '%p %T@\n' || return
	on ctl ls /run /run/slurm-init || return
	on ctl sinfo -h -N -o '%N %R %a %T %E' | sort || return
	logs ctl | may_find_nothing grep -c 'Attempting to reconfigure'
}

@test "plan accepts, holds and rejects as the live cluster would, and changes nothing" {
	local before
	await on ctl grep -qs n1 /var/lib/slurm/init/roster/topology.conf
	await on ctl slurm-init settle
	on ctl slurm-init history >/dev/null # waits until it is written
	before=$(traces)
	prints $'munge: accepted, action: none\nslurm: accepted, action: none' plan munge slurm

	add_conf MinJobAg=120
	run -1 plan slurm
	contains "$output" 'slurm: rejected*slurm.conf:*did you mean MinJobAge'

	busy_config
	conf '/^PartitionName=batch/d'
	run -1 plan slurm
	contains "$output" "slurm: held*$RUNNING"

	# For real, this change would drain c2 for a moment.
	busy_config
	conf 's/^(NodeName=c2.*)CPUs=[0-9]+/\1CPUs=1/'
	tar -C "$FILES" -c slurm | plan_archive --json >"$WORK/plan.json"
	prints 'true accepted reload' jq -r '"\(.ok) \(.watch.slurm.state) \(.watch.slurm.action)"' "$WORK/plan.json"
	omits warning jq -r .watch.slurm.note "$WORK/plan.json"

	mkdir -p "$WORK/new/munge"
	new_munge_key "$WORK/new/munge/munge.key"
	fails_with "munge: held*until these jobs end: $RUNNING" plan -C "$WORK/new" munge

	prints "$before" traces
	prints "$(<"$WORK/queue")" queue
}

@test "plan judges a layer and settings on top of the files in force, and runs no command of the tree" {
	put extra/extra.conf <<<'MinJobAge=77'
	mentions 'extra: accepted, action: reload*MinJobAge' plan extra
	put init/values.yaml <<-'END'
		extra: {reservedKeys: [MinJobAge]}
		watch:
		  slurm: {check: [touch, /run/ran]}
	END
	fails_with 'init: accepted*slurm: accepted*was not run*extra: rejected*MinJobAge' plan init extra
	on ctl test ! -e /run/ran
	put init/values.yaml <<<'s6: {x: {tipe: oneshot}}'
	fails_with 'init: rejected*values.yaml:1*extra: accepted' plan init extra
	mentions 'slurm: accepted, action: none' on ctl slurm-init plan /config
}

@test "plan refuses a bad archive, another role, another user and a container with no init" {
	local tree=$WORK/bad
	mkdir -p "$tree/locked"
	echo text >"$tree/locked/file"
	ln -s /etc/munge "$tree/slurm"
	mkfifo "$tree/pipe"
	truncate -s 1G "$tree/sparse"
	archive() { tar -C "$tree" -c "$@" 2>/dev/null | plan_archive; }
	fails_with 'slurm is a link that leaves the archive' archive slurm
	fails_with 'pipe in the archive is not a regular file' archive pipe
	fails_with "cannot unpack*Member name contains '..'" archive -P --transform 's,^,../../../,' locked/file
	fails_with 'cannot unpack*uncompressed' archive -z locked
	fails_with 'cannot unpack*too large' archive -S sparse
	fails_with 'there is nothing to check in the archive' archive --mode 0 locked
	prints '' on ctl ls -A /dev/shm
	fails_with 'standard input is empty' on ctl slurm-init plan -
	fails_with 'cannot read /nowhere' on ctl slurm-init plan /nowhere
	run -2 on ctl slurm-init plan

	fails_with 'only on the controller*role is compute' on c1 slurm-init plan /config
	fails_with 'permission denied*may plan' as nobody ctl slurm-init plan /config
	fails_with 'the init is not running here*slurm-init check' engine run --rm --network none "$(image controller)" plan /config
}

last_change() { on ctl slurm-init history --json "$1" | jq -c "last | $2"; }

@test "history has each verdict with its reason and its keys' old and new values, also after a restart" {
	conf 's/^MinJobAge=.*/minjobage = 120/; s/Default=YES/& MaxTime=90/'
	goes_live
	applied=$(field ctl .watch.slurm.applied)
	prints "[\"$applied\",\"applied\"]" last_change slurm '[.digest[:8], .verdict]'
	prints '[[null,"MinJobAge","300","120"],["PartitionName=main","MaxTime",null,"90"]]' \
		last_change slurm '[.changes[] | [.record, .key, .old, .new]]'
	add_conf MinJobAg=1
	change slurm ctl
	busy_config
	conf '/^PartitionName=batch/d'
	is_held "$RUNNING"
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	mentions "Z  ${applied:0:8}  slurm  applied*slurm.conf: MinJobAge: 300 -> 120*slurm  rejected*unknown key MinJobAg*slurm  held*$RUNNING (nobody)" \
		on ctl slurm-init history
	mentions '==> slurm.conf <==*minjobage = 120' on ctl slurm-init history show "${applied:0:8}"
	fails_with 'no change with the digest' on ctl slurm-init history show 00000000
	fails_with 'there is no watch slurn' on ctl slurm-init history slurn
	fails_with 'cannot read the history' as nobody ctl slurm-init history
	restore_busy_config
}

@test "history keeps no secret, and only the last 50 changes of a watch" {
	add_conf JobCompPass=sesame-1 'JobCompLoc=http://user:sesame-2@host/' 'Include more.conf'
	put slurm/more.conf <<<$'accountingstoragepass = \\\n sesame-3'
	put slurm/slurm.key <<<sesame-4-0123456789abcdef0123456789abcdef
	put init/values.yaml <<<'s6: {x: {type: oneshot, command: [/bin/true], env: {password: sesame-5}}}'
	publish init ctl
	change slurm ctl
	mentions 'JobCompPass: (not set) -> (hidden)*slurm.key differs' on ctl slurm-init history slurm
	mentions 'slurm.key <==*not kept' on ctl slurm-init history show "$(field ctl .watch.slurm.wanted)"
	prints '' may_find_nothing on ctl grep -rl sesame /var/lib/slurm/init/history

	for number in {1..52}; do
		put epilog-slurmctld/README <<<"$number"
		publish epilog-slurmctld ctl
		on ctl slurm-init settle epilog-slurmctld >/dev/null
	done
	mentions README on ctl slurm-init history epilog-slurmctld
	prints 50 jq length <(on ctl slurm-init history --json epilog-slurmctld)
}

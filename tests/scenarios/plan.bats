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
	on ctl find /var/lib/slurm/init /run/slurmctld.gate /dev/shm /run/config -printf '%p %T@\n' || return
	on ctl ls /run /run/slurm-init || return
	on ctl sinfo -h -N -o '%N %R %a %T %E' || return
	logs ctl | may_find_nothing grep -c 'Attempting to reconfigure'
}

@test "plan accepts, holds and rejects as the live cluster would, and changes nothing" {
	local before
	await on ctl slurm-init settle
	on ctl slurm-init status >/dev/null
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

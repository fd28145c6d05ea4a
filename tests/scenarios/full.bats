#!/usr/bin/env bats
# A /run or a state volume with little or no space left. Both are small file systems in memory.

load ../lib/slurm

setup_file() {
	open_cluster
	boot ctl controller "${LOCKED_DOWN[@]/%mode=0777/mode=0777,size=8m}" -v "$ROOT/tests/soak:/soak:ro" \
		--tmpfs /var/lib/slurm:rw,mode=0777,size=16m
}

teardown() {
	show_logs_on_failure
	on ctl rm -f /run/filler /var/lib/slurm/filler
	reset_slurm_files
	publish slurm ctl
	await on ctl slurm-init apply slurm
}

# fill DIRECTORY KILOBYTES_LEFT
fill() { on ctl /soak/inside fill "$@"; }

@test "with little space in /run, a good change waits and is not rejected, and a bad one stays out" {
	local left
	for left in 0 24 40 56 72; do
		fill /run "$left"
		add_conf "KillWait=$((100 + left))"
		change slurm ctl
		await_watch ctl slurm waiting 'No space left'
	done
	on ctl rm /run/filler
	await_watch ctl slurm applied
	same "$(setting KillWait)" '172 sec'

	fill /run 72
	add_conf 'PartitionName=odd Nodes=c1 AllowGroups=x MaxTime=1 PriorityTier=x'
	change slurm ctl
	await_watch ctl slurm waiting 'No space left'
	on ctl rm /run/filler
	await_watch ctl slurm rejected PriorityTier
}

@test "a verdict does not count if /run filled up during the check" {
	put init/greedy.yaml <<-'END'
		watch:
		  greedy:
		    from: [/config/greedy]
		    optional: true
		    check: [sh, -c, '! test -e "$CANDIDATE/file" || ! mkdir /run/once || head -c 9M /dev/zero >/run/filler']
	END
	change init ctl
	await_watch ctl greedy applied
	put greedy/file <<<new
	change greedy ctl
	await_watch ctl greedy waiting 'No space left'
	on ctl rm /run/filler
	await_watch ctl greedy applied
}

@test "a service that was started with /run full is still stopped when its launcher is killed" {
	local daemon
	on ctl slurm-init stop slurm-roster
	fill /run 0
	on ctl slurm-init start slurm-roster
	daemon=$(pid_of ctl slurm-roster)
	send KILL ctl "$(on ctl ps -o ppid= -p "$daemon" | xargs)"
	await_restart ctl slurm-roster "$daemon"
	same "$(on ctl pgrep -fc 'hook keep-roste[r]')" 1
}

@test "a change is held while slurmctld could not save its jobs, which a reconfigure would bring back" {
	local job comment
	comment=$(printf '%01000d' 0)
	for _ in {1..100}; do job=$(submit --hold --comment "$comment" --wrap true); done
	on ctl scontrol reconfigure # saves the state
	fill /var/lib/slurm 64
	on ctl scancel "$job"
	add_conf KillWait=45
	change slurm ctl
	same "$(job_state "$job")" CANCELLED
	await_watch ctl slurm held '/var/lib/slurm/slurmctld: No space left*make room on the volume'
	on ctl rm /var/lib/slurm/filler
	await_watch ctl slurm applied
	same "$(job_state "$job")" CANCELLED
}

@test "a core dump beside the state, longer than the whole volume, does not count as state to be saved" {
	on ctl truncate -s 200M /var/lib/slurm/slurmctld/core
	add_conf KillWait=46
	change slurm ctl
	await_watch ctl slurm applied
	same "$(setting KillWait)" '46 sec'
	on ctl rm /var/lib/slurm/slurmctld/core
}

@test "a new munge key, which restarts slurmctld, is held for the same reason" {
	put init/munge.yaml <<<'munge: {deliveryTime: 0s}'
	change init ctl
	await on ctl slurm-init apply munge
	fill /var/lib/slurm 64
	new_munge_key "$FILES/munge/munge.key"
	change munge ctl
	await_watch ctl munge held 'No space left'
	has_old_key ctl
	on ctl rm /var/lib/slurm/filler
	await has_new_key ctl
	await_watch ctl munge applied
}

#!/usr/bin/env bats
# The gate has the last word on the exact state: at a reconfigure, whoever asks for it, and at a restart.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/busy

setup_file() {
	open_cluster
	# Once a check has let a change through, it runs the test's script, once.
	settings ctl <<-'END'
		watch:
		  slurm:
		    check:
		      - sh
		      - -c
		      - |
		        slurm-init-hook check-slurm; code=$?
		        case $code in 0 | 10) [ ! -e /run/after-check ] || { mv /run/after-check /run/now; sh /run/now >/run/now.log 2>&1; } ;; esac
		        exit $code
	END
	boot_busy_cluster
	RUNNING=$(run_as_nobody -w c1 -L matlab:1)
	export RUNNING
	remember_queue
}

teardown() {
	show_logs_on_failure
	restore_busy_config
}

after_check() { on ctl sh -c 'printf "%s\n" "$1" >/run/after-check' sh "$1"; }
late_job() { on ctl tail -n 1 /run/now.log; }
LATE='sbatch --parsable -D / -o /dev/null --begin now+1day --wrap true'
pauses() { logs ctl | may_find_nothing grep -c 'Attempting to reconfigure'; }
hand_edit() { on ctl sed -i --follow-symlinks -E "$1" /etc/slurm/slurm.conf; }

@test "a job that comes after the check holds the change, which is then retried without pausing the controller" {
	after_check "$LATE -p batch"
	conf '/^PartitionName=batch/d'
	change slurm ctl
	job=$(late_job)
	await_watch ctl slurm held "job $job (slurm) would be removed from the queue"
	omits 'watch slurm: rejected' logs ctl
	prints PENDING job_state "$job"
	await on ctl grep -q ^PartitionName=batch /etc/slurm/slurm.conf
	run -1 on ctl slurm-init apply slurm
	before=$(pauses)
	run -1 on ctl slurm-init apply slurm
	prints "$before" pauses
	on ctl scancel "$job"
	await_watch ctl slurm applied PartitionName=batch
}

@test "a partition that is made and used after the check is kept, even by a harmless edit" {
	after_check "scontrol create PartitionName=late Nodes=c2; $LATE -p late"
	conf 's/^MinJobAge=.*/MinJobAge=222/'
	change slurm ctl
	await_watch ctl slurm applied 'the partition late, made with scontrol, is kept'
	prints PENDING job_state "$(late_job)"
	on ctl scancel "$(late_job)"
}

@test "an admin's own reconfigure after a hand edit is refused if it would harm a job, and else goes through" {
	hand_edit '/^Licenses/d'
	fails_with error on ctl scontrol reconfigure
	await_log ctl "job $RUNNING (nobody) would lose a license"
	prints matlab:1 on ctl squeue -h -j "$RUNNING" -o %W
	hand_edit '$a Licenses=matlab:7'
	on ctl scontrol reconfigure
	mentions Total=7 on ctl scontrol show licenses
	on ctl slurm-init apply slurm
}

@test "a slurmctld that crashes after a harmful hand edit starts on the config that it last ran" {
	on ctl scontrol reconfigure # saves the state
	old=$(pid_of ctl slurmctld)
	hand_edit '$a DownNodes=c1 Reason=fan'
	send KILL ctl "$old"
	await_restart ctl slurmctld "$old"
	await_log ctl 'starts on the config that it last ran'
	prints 'RUNNING 0' job_history "$RUNNING"
	add_conf MaxJobCount=777
	goes_live
	prints 777 setting MaxJobCount
}

# Fails if the gate was done before the signal came. Sets `old` and `limit` to what ran before.
reconfigure_and_kill() {
	local killer status=0
	old=$(pid_of ctl slurmctld) && limit=$(setting MaxJobCount) || return
	killer=$(on ctl sh -c '(until trial=$(pgrep -o -f "^/usr/sbin/slurmctld -D"); do :; done
		review=$(ps -o ppid= -p $trial); kill -SEGV '"$1"') >/dev/null 2>&1 & echo $!') || return
	hand_edit "\$a MaxJobCount=$((limit + 1))" || return
	fails_with error on ctl scontrol reconfigure || status=$?
	on ctl sh -c '[ ! -e "/proc/$1" ] || kill "$1"' sh "$killer" || return
	return "$status"
}

@test "a gate that is killed, or whose review crashes, leaves the old daemon running" {
	local old limit misses=0
	# The review is the gate's child, and the gate is an orphan that the launcher has adopted.
	for victim in '$review' '$(ps -o ppid= -p $review)'; do
		until reconfigure_and_kill "$victim"; do ((++misses < 10)); done
		prints "$old" pid_of ctl slurmctld
		prints "$limit" setting MaxJobCount
	done
	await_log ctl 'the last check of the change crashed'
	on ctl slurm-init apply slurm
}

@test "--force passes the gate, once" {
	job=$(queue_as_nobody -p batch)
	conf '/^PartitionName=batch/d'
	is_held "job $job (nobody)"
	on ctl slurm-init apply --force slurm
	prints '' on ctl sinfo -h -p batch
	hand_edit '/^Licenses/d'
	fails_with error on ctl scontrol reconfigure
	on ctl slurm-init apply --force slurm
	busy_config
	change slurm ctl
	on ctl scancel -t PENDING
}

@test "a job that comes after the check holds a change that needs a restart, too" {
	on ctl scancel "$RUNNING"
	await prints '' queue
	remember_queue
	after_check "$LATE"
	add_conf JobAcctGatherType=jobacct_gather/linux
	change slurm ctl
	await on ctl test ! -e /run/after-check
	await prints_other_than '' late_job
	job=$(late_job)
	await_watch ctl slurm held "job $job (slurm) could be lost"
	await prints PENDING job_state "$job"
	omits linux setting JobAcctGatherType
	busy_config
	change slurm ctl
	on ctl scancel "$job"
}

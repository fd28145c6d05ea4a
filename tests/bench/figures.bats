#!/usr/bin/env bats
# The figures in docs/performance.md. They are printed, not judged.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/slurm

setup_file() {
	open_cluster
	boot_controller -v "$WORK/ctl:/writable"
	boot c1 compute
	boot c2 compute
	await nodes_in_service
	chmod -R a+rwX "$WORK/ctl"
}

# report LABEL: the median and range of the microseconds on standard input.
report() {
	sort -n | awk -v label="$1" '{ v[NR] = $1 / 1000 }
		END { if (NR == 0) exit 1; printf "# %s: %.0f ms (%.0f to %.0f, %d runs)\n", label, v[int((NR + 1) / 2)], v[1], v[NR], NR }' >&3
}

# timed RUNS PAUSE BEFORE START UNTIL: in the controller, so that no engine's time is counted.
timed() {
	on ctl bash -c 'for ((run = 1; run <= $1; run++)); do
		sleep "$2"; eval "$3"; begin=${EPOCHREALTIME/./}; eval "$4"; until eval "$5"; do :; done
		echo $((${EPOCHREALTIME/./} - begin)); done' bash "$@"
}

@test "a change, from the commit to the new value" {
	local shown='scontrol show config | grep -q "^MinJobAge *= $((500 + run)) "'
	timed 15 1 'sed -i "s/^MinJobAge=.*/MinJobAge=$((500 + run))/" /etc/slurm/slurm.conf' 'scontrol reconfigure' "$shown" |
		report 'scontrol reconfigure by hand'
	timed 15 1 'cd /writable/slurm; cp -rL ..data ..$run; ln -s ..$run ..data_tmp
		sed -i "s/^MinJobAge=.*/MinJobAge=$((500 + run))/" ..$run/slurm.conf' 'mv -T ..data_tmp ..data' "$shown" |
		report 'ConfigMap commit, with every check'
}

@test "a killed service" {
	timed 5 11 'old=$(pgrep -x munged)' 'kill -KILL $old' 'read -r new </run/munge/munged.pid && [[ $new != "$old" ]]' 2>/dev/null |
		report 'SIGKILL of munged to a new munged'
}

@test "memory and wake-ups" {
	on ctl sh -c 'for pid in $(pgrep "^(slurm-init|s6-.*|launcher)$"); do cat /proc/$pid/smaps_rollup; done' |
		awk '/^Private_(Clean|Dirty)/ { total += $2 } END { print "# private memory of init, s6 and launchers: " total " kB" }' >&3
	on ctl sh -c 'count() { sed -n "s/^voluntary_ctxt_switches:\t//p" /proc/1/status; }
		before=$(count); sleep 60; echo "# wake-ups of an idle PID 1 in a minute: $(($(count) - before))"' >&3
}

@test "the check with 5,000 nodes and 10,000 queued jobs" {
	conf '/^MaxNodeCount/d; /^SchedulerParameters/d'
	add_conf MaxJobCount=20000 'NodeName=n[0001-5000] CPUs=64 State=FUTURE' 'PartitionName=spare Nodes=n[0001-5000]'
	change slurm ctl
	on ctl sh -c 'seq 10000 | xargs -P2 -I{} sbatch -Q -H -D / -p batch --wrap true'
	conf '/^PartitionName=batch/d'
	change slurm ctl
	await_watch ctl slurm held '9990 more'
	timed 9 0.2 : 'slurm-init apply slurm >/dev/null 2>&1' : | report 'a held partition removal, staged and checked'
}

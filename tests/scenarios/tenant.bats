#!/usr/bin/env bats
# The tenant's block, prolog and epilog scripts, and rate limits.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/slurm

setup_file() {
	open_cluster
	boot_controller
	boot c1 compute --tmpfs /run:rw,noexec
	boot c2 compute
	boot login login
	await nodes_in_service
	load_cluster
}

block() {
	printf '%b' "$1" | put extra/extra.conf
	change extra "${@:2}" ctl
}

# What the scripts have noted since the last call.
trace() { on "$1" sh -c 'cat /run/trace; : >/run/trace' | xargs; }

run_job() {
	local job
	job=$(submit -w c1 --wrap true)
	await prints COMPLETED job_state "$job"
}

@test "a block as Windows saves it reaches slurm.conf without its comments, in every container" {
	block '\xef\xbb\xbf# why: a secret plan\r\nMinJobAge = 120\r\n\r\n  DebugFlags=Backfill,Steps\r\n' c1 c2 login
	await_watch ctl extra applied 'reconfigure, for DebugFlags, MinJobAge'
	same "$(setting MinJobAge)" '120 sec'
	contains "$(on login cat /etc/slurm/slurm.conf)" DebugFlags=Backfill,Steps
	omits 'secret plan' on ctl cat /etc/slurm/slurm.conf
	assert_unharmed
}

@test "removing a line removes the setting" {
	block '# with the line ends of an old Mac\rKillWait=61\r'
	same "$(setting MinJobAge)/$(setting KillWait)/$(setting DebugFlags)" '300 sec/61 sec/(null)'
}

@test "every problem is told at once, by line, and the last good block stays" {
	block 'KillWait=1\nno equals\n9key=1\nTmpFS=/tmp Prolog=/x\nschedulertype=sched/builtin\nKILLWAIT=2\nControlMachine=evil\nTmpFS=/a\\\n'
	await_watch ctl extra rejected 'extra.conf:2: *not a valid Key=Value line*:3: 9key is not a valid slurm.conf key*:4: the value for TmpFS contains characters that are not allowed*:5: schedulertype is managed by the platform*:6: KILLWAIT is set more than once*:7: ControlMachine is managed*SlurmctldHost*:8: '
	same "$(setting KillWait)" '61 sec'
	await_watch ctl slurm applied
}

@test "a block that only Slurm can fault is rejected by line too" {
	block '# fine\nKillWait=soon\n'
	await_watch ctl extra rejected 'extra.conf:2: *soon'
}

@test "a bad block stops neither the operator's changes nor a boot" {
	add_conf TreeWidth=33
	change slurm ctl
	await_watch ctl slurm applied
	same "$(setting TreeWidth)/$(setting KillWait)" '33/61 sec'
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	await_watch ctl extra rejected soon
	same "$(setting KillWait)" '61 sec'
	assert_unharmed
}

@test "the operator can change the reserved keys, even against a block in force" {
	block 'KillWait=62\nPriorityMaxAge=1-0\n'
	await_watch ctl extra rejected PriorityMaxAge
	put init/tenant.yaml <<<'extra: {allow: [PriorityMaxAge]}'
	change init ctl
	await_watch ctl extra applied
	same "$(setting KillWait)" '62 sec'
	put init/tenant.yaml <<<'extra: {reservedKeys: [killwait]}'
	change init ctl
	await_watch ctl extra rejected 'KillWait is managed by the platform'
	await_watch ctl slurm applied "the tenant's block no longer fits"
	same "$(setting KillWait)" '30 sec'
	block 'TmpFS=/scratch\n'
	await_watch ctl extra applied
}

@test "apply pushes the stored config again and undoes a hand edit" {
	on ctl sh -c 'echo KillWait=99 >>/etc/slurm/slurm.conf && scontrol reconfigure'
	same "$(setting KillWait)" '99 sec'
	local munge
	munge=$(pid_of ctl munge)
	on ctl slurm-init apply
	same "$(setting KillWait)/$(setting TmpFS)" '30 sec//scratch'
	prints "$munge" pid_of ctl munge
	on ctl sh -c 'echo Broken >>/etc/slurm/slurm.conf'
	on ctl slurm-init apply slurm
	assert_unharmed
}

@test "all four kinds run in name order, from several volumes, beside the operator's hooks" {
	on c1 sh -c 'printf "#!/bin/sh\necho operator >>/run/trace\n" >/opt/hook; chmod +x /opt/hook'
	put slurm/in-mount.sh <<<'echo in-mount >>/run/trace'
	add_conf Prolog=/opt/hook Epilog=/etc/slurm/in-mount.sh
	change slurm c1
	local before
	before="$(pid_of ctl slurmctld) $(pid_of c1 slurmd)"
	printf '\xef\xbb\xbf#!/usr/bin/env bash\r\necho p30 >>/run/trace\r\n' | put prolog/30-windows.sh
	printf '#!/usr/bin/perl\nopen F, ">>/run/trace"; print F "p10\\n"; print "job $ENV{SLURM_JOB_ID}\\n"' | put prolog/10-perl
	put prolog/README.md <<<'Not (a script'
	put other/20-plain <<<'echo p20 >>/run/trace'
	put epilog/1 <<<'echo e1 >>/run/trace'
	put prolog-slurmctld/1 <<<'echo cp >>/run/trace'
	put epilog-slurmctld/1 <<<'echo ce >>/run/trace'
	chmod 600 "$FILES/prolog/10-perl"
	"$ROOT/tests/lib/publish" "$FILES/other" "$WORK/c1/prolog.d/other"
	await on c1 test -e /run/config/prolog/20-plain
	for mount in prolog epilog; do change "$mount" c1; done
	same "$(pid_of ctl slurmctld) $(pid_of c1 slurmd)" "$before"
	for mount in prolog-slurmctld epilog-slurmctld; do change "$mount" ctl; done
	run_job
	await on c1 grep -q e1 /run/trace
	await on ctl grep -q ce /run/trace
	same "$(trace c1)" 'operator p10 p20 p30 in-mount e1'
	same "$(trace ctl)" 'cp ce'
	contains "$(logs c1)" 'slurmd: job [0-9]'
}

@test "an edit takes effect on the next job; one with a syntax error is rejected" {
	put prolog/10-perl <<<'echo edited >>/run/trace'
	change prolog c1
	put prolog/40-bad.sh <<<$'#!/bin/sh\nif true; then'
	change prolog c1
	await_watch c1 prolog rejected '40-bad.sh: 3: Syntax error'
	run_job
	contains "$(trace c1)" 'operator edited p20 p30'
}

@test "a failing prolog drains the node with the script's name, and later scripts do not run" {
	rm "$FILES/prolog/40-bad.sh"
	put prolog/15-check-gpu <<<'exit 7'
	change prolog c1
	local job
	job=$(submit -w c1 --wrap true)
	await_log c1 'prolog 15-check-gpu failed with exit code 7'
	await prints PENDING job_state "$job"
	same "$(on ctl sinfo -h -n c1 -p main -o %E)" 'prolog pre-hook failed: 15-check-gpu'
	omits p20 trace c1
	on ctl scancel "$job"
	rm "$FILES/prolog/15-check-gpu"
	change prolog c1
	on ctl scontrol update NodeName=c1 State=UNDRAIN
	assert_unharmed
}

switch() { on ctl scontrol show topology | grep -o 'SwitchName=[^ ]*'; }

change_topology() {
	put slurm/topology.conf <<<"SwitchName=$1 Nodes=c[1-2]"
	change slurm ctl
}

@test "topology.conf alone reconfigures at most once in its interval, and delays nothing else" {
	reset_slurm_files
	add_conf TopologyPlugin=topology/tree
	change_topology first
	change_topology second
	await_watch ctl slurm waiting 'topology.conf is rate-limited'
	prints true field ctl .watch.slurm.deferred
	same "$(switch)" SwitchName=first
	add_conf KillOnBadExit=1
	change slurm ctl
	same "$(setting KillOnBadExit) $(switch)" '1 SwitchName=second'
	prints null field ctl .watch.slurm.deferred

	change_topology third
	await_watch ctl slurm waiting
	put init/tenant.yaml <<<'controller: {watch: {topologyFileInterval: 3, interval: 60, livenessProbe: {exec: {}}}}'
	change init ctl
	await prints SwitchName=third switch
	assert_unharmed
}

@test "a watch has a rate limit of its own, and can be turned off" {
	put init/tenant.yaml <<<'watch: {slurm: {interval: 1h}}'
	change init ctl
	add_conf OverTimeLimit=5
	change slurm ctl
	await_watch ctl slurm waiting 'slurm.conf is rate-limited'
	put init/tenant.yaml <<<'controller: {watch: {enabled: false}}'
	change init ctl
	await_watch ctl slurm waiting 'the watch is turned off'
	same "$(setting OverTimeLimit)" '0 min'
	on ctl slurm-init apply slurm
	same "$(setting OverTimeLimit)" '5 min'
}

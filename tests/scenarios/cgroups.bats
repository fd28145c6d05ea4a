#!/usr/bin/env bats
# A node with no cgroup that it may write to. tests/machine/cgroups has the nodes that have one.

load ../lib/slurm

setup_file() { open_cluster; }

teardown() {
	show_logs_on_failure
	discard c1
	reset_slurm_files
}

start_node() {
	publish munge c1
	publish slurm c1
	launch c1 compute
}

@test "a node that cannot hold jobs to their limits does not start, and says what to do" {
	conf 's/linuxproc/cgroup/; s,task/none,task/cgroup,'
	put slurm/cgroup.conf <<<$'CgroupPlugin=autodetect\nIgnoreSystemd=yes\nConstrainRAMSpace=yes'
	start_node
	await_watch c1 slurm rejected 'slurm.conf:6: ProctrackType needs cgroups, and *CgroupPlugin=disabled'
	run -1 on c1 pgrep -x slurmd
	reset_slurm_files
	publish slurm c1
	await_ready c1
}

@test "linuxproc alone is not enough, since slurmd sets up cgroups unless they are disabled" {
	rm "$FILES/slurm/cgroup.conf"
	start_node
	await_watch c1 slurm rejected 'slurmd needs cgroups, and *CgroupPlugin=disabled'
}

@test "a limit that Slurm would ignore is noted" {
	echo ConstrainCores=yes >>"$FILES/slurm/cgroup.conf"
	start_node
	await_watch c1 slurm applied 'cgroup.conf:2: ConstrainCores has no effect without task/cgroup'
}

@test "a configless node says what it lacks before it knows its config" {
	publish munge c1
	launch c1 compute -e SLURM_CONF_SERVER=ctl
	await_log c1 'slurmd will fail if its config uses cgroups: '
}

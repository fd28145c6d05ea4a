#!/usr/bin/env bats
# Jobs under cgroup v2. c1 is run as Kubernetes runs a privileged pod, and c2 by podman. c3 is a
# different container in each test.

load containers

write_config() {
	reset_slurm_files
	conf 's/linuxproc/cgroup/; s,task/none,task/cgroup,; s/CR_CPU/CR_Core_Memory/; s/RealMemory=100/RealMemory=400/'
	conf 's/Nodes=c\[1-2\]/Nodes=ALL/; /^NodeName=c2/a NodeName=c3 CPUs=2 RealMemory=400'
	add_conf DefMemPerCPU=50 MessageTimeout=60 SlurmctldParameters=enable_configless
	put slurm/gres.conf <<<'NodeName=c[1-2] Name=gpu File=/dev/full'
	printf '%s\n' CgroupPlugin=autodetect IgnoreSystemd=yes ConstrainCores=yes ConstrainDevices=yes \
		ConstrainRAMSpace=yes | put slurm/cgroup.conf
}

setup_file() {
	open_cluster
	write_config
	cp -r "$FILES/slurm" "$WORK/base"
	publish slurm ctl c1 c2
	with_containerd ctl controller
	with_containerd c1 compute --memory-limit $((600 << 20))
	with_podman c2 compute --privileged --memory 600m
	await nodes_in_service || { show_logs_on_failure; return 1; }
}

teardown() {
	show_logs_on_failure
	discard c3 lab db
	cp "$WORK"/base/* "$FILES/slurm/"
}

# job NODE [OPTION...] COMMAND...
job() { on ctl timeout 100 srun -w "$1" "${@:2}"; }

# tail holds a line in memory until it ends.
uses_memory() { job "$1" --mem 60 sh -c "head -c $2 /dev/zero | tail -n 1 >/dev/null && echo survived"; }

holds_memory() {
	fails_with 'Detected 1 oom_kill event' uses_memory "$1" 120M
	prints survived uses_memory "$1" 20M
}

# A job that asks for every CPU gets only those of its cpuset.
cpus_of_job() { job "$@" taskset -c 0-1 grep Cpus_allowed_list /proc/self/status | cut -f2; }

every_cgroup() { find /sys/fs/cgroup -type d | sort && cgroups_above; }

in_service() { mentions idle on ctl sinfo -h -p main -n "$1" -o %T; }

# refuses GLOB: c3 gets the config, and turns it away.
refuses() { await mentions "$1" field c3 .watch.slurm.reason; }

@test "a job is killed at its memory limit, and the node carries on" {
	holds_memory c1
	holds_memory c2
	await nodes_in_service
}

@test "a job cannot leave its cores" {
	local node first
	for node in c1 c2; do
		first=$(start_job -w "$node")
		same "$(taskset -c -p "$(pgrep -n -fx 'sleep 3600')" | sed 's/.*: //')" 0
		prints 1 cpus_of_job "$node"
		on ctl scancel "$first"
	done
	cancel_all_jobs
}

@test "a job can open only the devices that it asked for" {
	fails_with 'Operation not permitted' job c1 head -c 1 /dev/full
	fails_with 'Operation not permitted' job c2 head -c 1 /dev/full
	job c2 --gres gpu:1 head -c 1 /dev/full >/dev/null
}

@test "jobs are inside the container's cgroup, which keeps its limit, and nothing is made above it" {
	mentions '0::/pods/c1/container/system.slice/c1_slurmstepd.scope/job_' job c1 cat /proc/self/cgroup
	mentions '0::/system.slice/c2_slurmstepd.scope/job_' job c2 cat /proc/self/cgroup
	same "$(cat "$PODS"/c1/container/memory.max "$PODS"/c2/libpod-*/memory.max | xargs)" "$((600 << 20)) $((600 << 20))"
	same "$(cgroups_above | cut -d' ' -f1 | grep -vE 'conmon|podman_probe' | xargs)" \
		"/sys/fs/cgroup $PODS $PODS/c1 $PODS/c2 $PODS/ctl"
}

@test "the engines can still exec into the container" {
	ctr tasks exec --exec-id probe c1 slurm-init ready </dev/null
	podman --cgroup-manager cgroupfs exec --latest slurm-init ready
}

@test "reconfigures and a restart of slurmd leave jobs, and every cgroup, where they were" {
	local node value before
	start_job -w c1
	start_job -w c2
	remember_jobs
	before=$(every_cgroup)
	for value in 41 42; do
		add_conf "KillWait=$value"
		change slurm c1 c2 ctl
		for node in c1 c2; do await_watch "$node" slurm applied; done
		conf '/^KillWait/d'
	done
	for node in c1 c2; do
		prints null field "$node" .services.slurmd.reason
		on "$node" slurm-init restart slurmd
		await_ready "$node"
	done
	prints "$before" every_cgroup
	await nodes_in_service
	prints "$(<"$WORK/jobs")" jobs_fingerprint
	holds_memory c2
	cancel_all_jobs
	change slurm c1 c2 ctl
}

@test "a configless node with no privileges but a writable cgroup holds jobs, also after a reconfigure" {
	local before
	with_podman c3 compute --security-opt unmask=/sys/fs/cgroup -e SLURM_CONF_SERVER=ctl
	await_ready c3
	before=$(pid_of c3 slurmd)
	on ctl scontrol reconfigure
	await_restart c3 slurmd "$before"
	await in_service c3
	holds_memory c3
}

@test "a dynamic node registers with its container's quota and memory" {
	publish slurm lab
	with_containerd lab compute --cpus 1.5 --memory-limit $((500 << 20))
	await in_service lab
	mentions 'CPUEfctv=1 CPUTot=1 *RealMemory=500 ' on ctl scontrol show node lab
	prints 0 cpus_of_job lab
}

@test "a dynamic node with a cpuset runs its jobs on those CPUs" {
	with_podman db compute --privileged --cpuset-cpus 1 --memory 450m -e SLURM_CONF_SERVER=ctl
	await in_service db
	mentions 'CPUEfctv=1 CPUTot=2 *RealMemory=450 ' on ctl scontrol show node db
	# shellcheck disable=SC2016 # for the job's shell
	prints 1 job db sh -c 'cat /sys/fs/cgroup/system.slice/db_*/job_$SLURM_JOB_ID/cpuset.cpus'
}

@test "a node changes from linuxproc to cgroups while a job runs" {
	local running sleeper
	conf 's,proctrack/cgroup,proctrack/linuxproc,; s,task/cgroup,task/none,'
	put slurm/cgroup.conf <<<CgroupPlugin=disabled
	change slurm ctl
	publish slurm c3
	with_containerd c3 compute
	await_ready c3
	await in_service c3
	prints survived uses_memory c3 120M
	running=$(start_job -w c3)
	sleeper=$(on c3 pgrep -x sleep)
	cp "$WORK"/base/* "$FILES/slurm/"
	change slurm ctl c3
	await_watch c3 slurm applied
	holds_memory c3
	prints RUNNING job_state "$running"
	prints "$sleeper" on c3 pgrep -x sleep
	cancel_all_jobs
}

@test "a read-only cgroup is turned away" {
	publish slurm c3
	with_podman c3 compute
	refuses 'ProctrackType needs cgroups, and this container may not write to its cgroup (Read-only'
}

@test "a cgroup that the container shares with the host is turned away and left alone" {
	local before
	mkdir -p "$PODS/c3"
	before=$(cgroups_above)
	publish slurm c3
	with_podman c3 compute --privileged --cgroups disabled --cgroupns host --cgroup-parent ''
	refuses 'shares its cgroup with processes outside it'
	prints "$before" cgroups_above
}

@test "a container in the host's PID namespace is turned away" {
	publish slurm c3
	with_containerd c3 compute --with-ns pid:/proc/1/ns/pid
	refuses 'give the container a PID namespace of its own'
}

# The runtime enables every controller on its way down, so cpuset is taken away afterwards.
@test "a controller that the host withholds is named, and is not taken from above" {
	local before
	with_containerd c3 compute
	echo -cpuset >"$PODS/c3/cgroup.subtree_control"
	before=$(cgroups_above)
	echo EnableControllers=yes >>"$FILES/slurm/cgroup.conf"
	publish slurm c3
	refuses 'cgroup.conf:3: ConstrainCores needs the cpuset controller'
	sed -i /ConstrainCores/d "$FILES/slurm/cgroup.conf"
	publish slurm c3
	await_ready c3
	await in_service c3
	holds_memory c3
	prints "$before" cgroups_above
}

@test "devices cannot be constrained without the right to load BPF programs" {
	put slurm/gres.conf <<<'Name=gpu File=/dev/full'
	publish slurm c3
	with_podman c3 compute --security-opt unmask=/sys/fs/cgroup
	refuses 'cgroup.conf:4: ConstrainDevices needs a BPF program'
}

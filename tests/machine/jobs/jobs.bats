#!/usr/bin/env bats
# An ordinary user's jobs under cgroup v2, on a host with two sockets of two cores. The nodes are configless and dynamic,
# and are run as Kubernetes runs a privileged pod. Two device files stand in for a GPU at each socket.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../cgroups/containers

write_config() {
	reset_slurm_files
	conf 's/linuxproc/cgroup/; s,task/none,task/cgroup,; s/CR_CPU/CR_Core/; /^NodeName/d; s/c\[1-2\]/ALL/'
	add_conf MessageTimeout=60 SlurmctldParameters=enable_configless PrologFlags=Contain
	printf '%s\n' 'Name=gpu Type=near File=/dev/full Cores=0-1' 'Name=gpu Type=far File=/dev/kmsg Cores=2-3' | put slurm/gres.conf
	printf '%s\n' CgroupPlugin=autodetect IgnoreSystemd=yes ConstrainCores=yes ConstrainDevices=yes | put slurm/cgroup.conf
	put slurm/oci.conf </mnt/rootfs/compute/usr/share/slurm-init/examples/oci.conf
	put init/values.yaml <<<'compute: {gres: ["gpu:near:1", "gpu:far:1"], ssh: {enabled: true}}'
	cp -r "$ROOT/tests/fixtures/users" "$FILES/users"
}

# start_node HOST CPUS
start_node() {
	publish users "$1"
	publish init "$1"
	with_containerd "$1" compute --cpus "$2" --env SLURM_CONF_SERVER=ctl
	await prints idle on ctl sinfo -h -p main -n "$1" -o %T
}

setup_file() {
	open_cluster
	export ORDINARY_USER=2000:2000
	write_config
	publish slurm ctl
	publish users ctl
	with_containerd ctl controller
	start_node c1 2 || { show_logs_on_failure; return 1; }
}

teardown() {
	show_logs_on_failure
	cancel_all_jobs
}

job() { as_user ctl timeout 100 srun -Q -D / -w "$1" "${@:2}"; }
cpus_of_job() { job "$@" grep Cpus_allowed_list /proc/self/status | cut -f2; }

@test "under a limit of two CPUs, a job for either GPU gets a CPU at that GPU's socket" {
	mentions 'CPUEfctv=2 CPUTot=4*Sockets=2' on ctl scontrol -o show node c1
	prints 0 cpus_of_job c1 --gres gpu:near:1 --gres-flags enforce-binding
	prints 2 cpus_of_job c1 --gres gpu:far:1 --gres-flags enforce-binding
	prints 0,1 job c1 --gres gpu:2 printenv SLURM_STEP_GPUS
}

@test "under a limit of one CPU, the far GPU still gets jobs" {
	start_node c2 1
	prints 1 job c2 --gres gpu:far:1 printenv SLURM_STEP_GPUS
	prints 0 job c2 --gres gpu:near:1 printenv SLURM_STEP_GPUS
	discard c2
}

# ssh_as USER COMMAND
ssh_as() { on c1 ssh -i /tmp/id -o BatchMode=yes -o StrictHostKeyChecking=accept-new "$1@c1" "${@:2}"; }

@test "an ssh session is put in the user's job, has only its GPU, and ends with it" {
	local first second
	on c1 ssh-keygen -q -t ed25519 -N '' -f /tmp/id
	for user in ada ben; do on c1 cat /tmp/id.pub | put "ssh/authorized_keys/$user"; done
	change ssh c1
	first=$(start_job -w c1 --gres gpu:far:1)
	mentions "/job_$first/step_extern" ssh_as ada cat /proc/self/cgroup
	fails_with 'Operation not permitted' ssh_as ada head -c 1 /dev/full
	fails_with 'has no active jobs' ssh_as ben true
	ssh_as ada 'setsid sleep 4000 </dev/null >/dev/null 2>&1 &'
	await on c1 pgrep -fx 'sleep 4000'
	second=$(start_job -w c1)
	mentions "/job_@($first|$second)/step_extern" ssh_as ada cat /proc/self/cgroup
	cancel_all_jobs
	await prints '' may_find_nothing on c1 pgrep -fx 'sleep 4000'
}

@test "srun --container runs a user's task in an OCI bundle, with crun and the shipped oci.conf" {
	as_user c1 bash -ec 'mkdir -p /tmp/bundle/rootfs && cd /tmp/bundle && crun spec --rootless
		for program in /usr/bin/{cat,dash,sleep}; do cp --parents $program $(ldd $program | grep -o "/[^ ]*") rootfs; done
		echo inside >rootfs/where'
	prints inside job c1 --container /tmp/bundle /usr/bin/cat /where
	run -7 job c1 --container /tmp/bundle /usr/bin/dash -c 'exit 7'
	submit -w c1 --wrap 'srun --container /tmp/bundle /usr/bin/sleep 4001'
	await mentions /step_0/ on c1 sh -c 'cat "/proc/$(pgrep -fx "/usr/bin/sleep 4001")/cgroup"'
	cancel_all_jobs
	await prints '' may_find_nothing on c1 pgrep -fx '/usr/bin/sleep 4001'
	await prints idle on ctl sinfo -h -p main -n c1 -o %T
}

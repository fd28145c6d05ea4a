#!/usr/bin/env bats
# /config/users, and ssh to the node of one's job. The nodes are configless: c1 is static, and c3 dynamic.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/nodes
load ../lib/ssh

HOSTS=(ctl c1 c3 login)

setup_file() {
	open_cluster
	start_client
	make_client_key
	authorize ada ben root
	put ssh/root.conf <<<$'PermitRootLogin yes\nPerSourcePenalties no'
	conf '/^NodeName=c2/d; s/c\[1-2\]/ALL/'
	add_conf SlurmctldParameters=enable_configless 'PartitionName=lab Nodes=ALL AllowGroups=lab'
	cp -r "$FILES/users" "$WORK/base"
	boot_controller
	for host in c1 c3 login; do
		publish munge "$host"
		publish ssh "$host"
		launch "$host" "$([[ $host == login ]] && echo login || echo compute)" -e SLURM_CONF_SERVER=ctl "${FOR_SSHD[@]}"
	done
	for host in "${HOSTS[@]}"; do await_ready "$host"; done
	await_node c3 idle
}

teardown() {
	local host
	show_logs_on_failure
	cancel_all_jobs || return
	rm -r "$FILES/users" || return
	cp -r "$WORK/base" "$FILES/users" || return
	publish users "${HOSTS[@]}" || return
	for host in "${HOSTS[@]}"; do await on "$host" slurm-init settle users || return; done
}

add_user() { printf '%s\n' "$@" >>"$FILES/users/passwd"; }

@test "a user with no directory logs in, gets a home, and runs a job through the read-only controller" {
	run -0 ssh_as ada login 'pwd; srun -Q -D / -w c1,c3 id'
	contains "$output" '/home/ada?uid=2000(ada) gid=2000(people) *uid=2000(ada)'
	prints ada on ctl squeue -h -t all -o %u -j "$(submit --wrap true)"
}

@test "a new user and a new group work at once, under a running job, from a file as Windows saves it" {
	local job
	job=$(start_job -w c1)
	fails_with 'Unable to allocate' as_user ctl srun -I -p lab true
	printf '\xef\xbb\xbf# Our people\r\n\r\n%s\r\n cleo : x : 3000 : 100 : Cleo, room 1 : /home/cleo : /bin/sh' "$(<"$WORK/base/passwd")" |
		put users/passwd
	printf 'people:x:2000:\r\nlab:x:3100: ada , cleo\r\n' | put users/group
	change users "${HOSTS[@]}"
	await_watch ctl users applied
	prints 'uid=3000(cleo) gid=100(users) groups=100(users),3100(lab)' as 3000:100 login timeout 30 srun -D / -p lab -w c3 id
	prints 'people lab' as_user ctl timeout 30 srun -p lab -w c3 id -Gn
	prints 'RUNNING 0' job_history "$job"
}

@test "a copy of a whole /etc/passwd is taken, without the image's own users" {
	on c1 cat /etc/passwd >>"$FILES/users/passwd"
	change users c1
	await_watch c1 users applied
	prints 2 on c1 grep -c . /run/config/users/passwd
}

# refuses LINE GLOB
refuses() {
	cp "$WORK/base/passwd" "$FILES/users/passwd"
	add_user "$1"
	change users ctl
	await_watch ctl users rejected "passwd:3: $2"
	prints ada on ctl id -un 2000
}

@test "a line that would not work is rejected with its place, and the users stay" {
	refuses 'cleo:x:3000:3000:/home/cleo:/bin/sh' 'expected NAME:x:UID:GID:COMMENT:HOME:SHELL'
	refuses 'cleo:x:0:3000::/home/cleo:/bin/sh' 'the id of cleo is 0, but ids below 500'
	refuses 'slurm:x:3000:3000::/home/slurm:/bin/sh' 'the image has its own slurm, with the id 401'
	refuses 'cleo:x:2001:2000::/home/cleo:/bin/sh' 'cleo has the same id as ben'
	refuses 'cleo:$6$sesame:3000:3000::/home/cleo:/bin/sh' 'every user could read a password here'
	omits sesame logs ctl
	mv "$FILES/users/passwd" "$FILES/users/password"
	change users ctl
	await_watch ctl users rejected 'there is a file password, but only passwd and group are read'
}

@test "removing a user, or changing a uid, is held until that user's jobs are gone" {
	local job
	job=$(submit --begin now+1day --wrap true)
	sed -i '/^ben/d' "$FILES/users/passwd"
	change users ctl
	await_watch ctl users applied
	sed -i 's/^ada:x:2000/ada:x:2500/' "$FILES/users/passwd"
	change users ctl
	await_watch ctl users held "job $job (ada) would fail"
	on ctl scancel "$job"
	await_watch ctl users applied
	prints 2500 on ctl id -u ada
}

@test "a controller that restarts on a broken passwd still knows its users" {
	add_user nonsense
	change users ctl
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	await_watch ctl users rejected 'passwd:3'
	prints c3 hosts_of_job ctl -w c3
}

@test "ssh to a static or a dynamic node admits root and those with a job there, and nobody else" {
	local node job
	for node in c1 c3; do
		fails_with "$NO_JOB" ssh_as ada "$node" true
		prints "$node" ssh_as root "$node" hostname
		job=$(start_job -w "$node")
		submit -w c1,c3 --begin now+1day --wrap true
		prints "$node" ssh_as ada "$node" hostname
		fails_with "$NO_JOB" ssh_as ben "$node" true
		fails_with "$NO_JOB" ssh_as ada "$([[ $node == c1 ]] && echo c3 || echo c1)" true
		cancel_all_jobs
		fails_with "$NO_JOB" ssh_as ada "$node" true
	done
}

@test "an allocation with no process counts, and with the controller away a running job still does" {
	ORDINARY_USER=2001:2000 as_user login salloc -Q --no-shell -w c3
	prints c3 ssh_as ben c3 hostname
	start_job -w c1
	on ctl slurm-init stop slurmctld
	prints c1 ssh_as ada c1 hostname
	fails_with "$NO_JOB" ssh_as ben c1 true
	on ctl slurm-init start slurmctld
}

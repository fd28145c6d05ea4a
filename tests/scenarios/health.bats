#!/usr/bin/env bats
# The scripts of /config/health, on the configless nodes n1, which is dynamic, and c1.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/nodes

setup_file() {
	open_cluster
	conf '/^NodeName=c2/d; s/c\[1-2\]/ALL/'
	add_conf SlurmctldParameters=enable_configless
	install -d -m 777 "$WORK/faults"
	write_check
	publish health c1 n1
	boot_controller
	publish munge c1
	launch c1 compute -e SLURM_CONF_SERVER=ctl -v "$WORK/faults:/faults"
	join n1 -v "$WORK/faults:/faults"
	await_node c1 idle
}

# It fails while /faults/NODE exists, with that file's text.
write_check() {
	rm -rf "$FILES/health"
	printf '%s\r\n' '#!/bin/sh' 'echo "$SLURM_INIT_HEALTH_EVENT" >>/run/events' 'echo looking' \
		'! cat "/faults/$SLURMD_NODENAME" 2>/dev/null' | put health/10-site.sh
}

teardown() {
	show_logs_on_failure
	cancel_all_jobs || return
	rm -f "$WORK"/faults/* || return
	write_check || return
	publish health n1 || return
	settings n1 <<<'{}' || return
	on n1 slurm-init settle >/dev/null || return
	on n1 slurm-init restart slurm-health >/dev/null || return
	await_node n1 idle
}

fault() { echo "$2" >"$WORK/faults/$1"; }
every_second() { settings n1 <<<'compute: {health: {interval: 1s, timeout: 2}}'; }
events() { on "$1" xargs -a /run/events; }
await_reason() { await prints "slurm-init: cannot run jobs: health check $2" node_reason "$1"; }

@test "the checks run once at the start, and after each job" {
	prints start events n1
	runs_a_job n1
	await prints 'start job' events n1
}

@test "a failure at the interval drains the node with the script's message, spares its job, and a pass resumes it" {
	local job
	job=$(start_job -w n1)
	every_second
	fault n1 'GPU 3: "Xid 79"; $(reboot) State=IDLE'
	await_reason n1 '10-site.sh: GPU 3: "Xid 79"; $(reboot) State=IDLE'
	prints draining node_state n1
	fault n1 'GPU 4 too'
	await_reason n1 '10-site.sh: GPU 4 too'
	on ctl scontrol update NodeName=n1 State=RESUME
	await_node n1 draining
	rm "$WORK/faults/n1"
	await_log n1 'the health checks pass again'
	await_node n1 mixed
	prints 'RUNNING 0' job_history "$job"
	on n1 slurm-init ready
}

@test "a pass does not lift an admin's drain, and a failure does not replace its reason" {
	every_second
	on ctl scontrol update NodeName=n1 State=DRAIN Reason=cables
	fault n1 hot
	await_log n1 'health check 10-site.sh: hot'
	on n1 truncate -s 0 /run/events
	rm "$WORK/faults/n1"
	await mentions 'interval interval interval' events n1
	prints cables node_reason n1
	on ctl scontrol update NodeName=n1 State=RESUME
}

@test "a job that breaks the node is the last to get it" {
	local next
	submit -w n1 --exclusive --wrap 'until [ -e /faults/go ]; do sleep 0.1; done; echo broken >/faults/n1'
	next=$(submit -w n1 --exclusive --wrap true)
	touch "$WORK/faults/go"
	await_node n1 drained
	await_reason n1 '10-site.sh: broken'
	prints 'PENDING 0' job_history "$next"
}

@test "a node that is unhealthy at its start takes no job, whether it is new, known or static" {
	local waiting
	engine stop "$CLUSTER-n1" "$CLUSTER-c1"
	waiting=$(submit --no-requeue --wrap true)
	for node in n1 n2 c1; do fault "$node" 'no driver'; done
	publish health n2
	replace n1 -v "$WORK/faults:/faults"
	join n2 -v "$WORK/faults:/faults"
	engine start "$CLUSTER-c1"
	await_ready c1
	for node in n1 n2 c1; do
		await_reason "$node" '10-site.sh: no driver'
		await_node "$node" drained
	done
	prints 'PENDING 0' job_history "$waiting"
	rm "$WORK/faults/n2"
	on n2 slurm-init restart slurm-health
	await prints 'COMPLETED 0' job_history "$waiting"
	engine stop "$CLUSTER-n2"
}

@test "a script that hangs fails, one with a syntax error is rejected, and removing the scripts lifts the drain" {
	every_second
	put health/20-hang.sh <<<'sleep 4321; true'
	change health n1
	await_reason n1 '20-hang.sh: no result after 2 s'
	put health/20-hang.sh <<<'if then'
	change health n1
	await_watch n1 health rejected '20-hang.sh*syntax error'
	rm "$FILES"/health/*
	await on n1 pgrep -fx 'sleep 4321'
	change health n1
	await_node n1 idle
	await_watch n1 health applied
	prints '' may_find_nothing on n1 pgrep -fx 'sleep 4321'
	settings n1 <<<'compute: {health: {interval: often}}'
	await_watch n1 init rejected 'values.yaml:1'
}

# nvidia_smi_says EXIT_CODE LINE...
nvidia_smi_says() {
	printf '%s\n' "${@:2}" >"$WORK/faults/report"
	on n1 sh -c "printf '#!/bin/sh\ncat /faults/report; exit $1\n' | install /dev/stdin /usr/local/bin/nvidia-smi"
}

@test "the nvidia-smi example finds a dead driver, a lost GPU and a memory error" {
	on n1 cat /usr/share/slurm-init/examples/nvidia-health.sh | put health/nvidia.sh
	on n1 touch /dev/nvidia0 /dev/nvidia1
	nvidia_smi_says 9 'NVIDIA-SMI has failed because it could not communicate with the driver.' ''
	every_second
	change health n1
	await_reason n1 'nvidia.sh: nvidia-smi fails: NVIDIA-SMI has failed because it could not communicate with the driver.'
	nvidia_smi_says 0 '0, 0'
	await_reason n1 'nvidia.sh: only 1 of 2 GPUs answer'
	nvidia_smi_says 0 '0, 0' '1, 2'
	await_reason n1 'nvidia.sh: GPU 1 reports uncorrected memory errors: 2'
	nvidia_smi_says 0 '0, 0' '1, [N/A]'
	await_node n1 idle
}

#!/usr/bin/env bats
# Valid edits that would hurt jobs or nodes: held while they would, and live as soon as they would not.

load ../lib/slurm

setup_file() {
	open_cluster
	boot_cluster
	load_cluster
	on ctl scontrol reconfigure # saves the state
}

setup() { BATCH=$(<"$WORK/job-batch"); }

teardown() {
	show_logs_on_failure
	restore_config
}

# held GLOB [HOST...]: deliver the edit in that order. The controller holds it.
held() {
	deliver "${@:2}"
	await_watch ctl slurm held "$1"
	assert_unharmed
	reset_slurm_files
}

all_applied() { for host in "${EVERY_HOST[@]}"; do await_watch "$host" slurm applied; done; }

gpus() {
	conf "s/Gres=gpu:[0-9]/Gres=gpu:$1/"
	printf 'Name=gpu File=/dev/%s\n' null zero | head -n "$1" | put slurm/gres.conf
}

gpu_job_runs() { prints 'c1 c2' hosts_of_job login -N2 --gres "gpu:$1"; }

@test "removing a busy partition is held, naming its jobs and what to do" {
	conf '/^PartitionName=batch/d'
	held "job $BATCH (ada) would be killed*job $(<"$WORK/pending-batch") (ada) would be removed from the queue"
	contains "$(logs ctl)" 'warning: watch slurm: held*apply --force slurm'
	same "$(on ctl sinfo -h -p batch -o %a | sort -u)" up
}

@test "so is the same by a rename, or by a file cut short" {
	conf 's/^PartitionName=batch/PartitionName=Batch/'
	held 'would be killed*Invalid partition (batch)' "${CONTROLLER_LAST[@]}"
	conf '/^NodeName=c2/,/^PartitionName=batch/d'
	held "$BATCH (ada) would be killed" "${CONTROLLER_LAST[@]}"
	await_watch login slurm held 'the removal of c2 waits until the controller runs it'
}

@test "removing a busy node is held, also through a host list or a NodeSet" {
	conf '/^NodeName=c2/d; s/^NodeName=c1/NodeName=c[1,3]/; s/Nodes=c\[1-2\]/Nodes=every/'
	add_conf 'NodeSet=every Nodes=c[1,3]'
	held "job $BATCH (ada) would be killed"
}

@test "changing a busy node's CPUs is held, however it is spelled" {
	conf 's/^(NodeName=c2) CPUs=2/\1 CPUs=1/'
	held "job $BATCH (ada) would be killed*socket/core configuration" "${CONTROLLER_LAST[@]}"
	await_watch c2 slurm held "this node's CPUs or GRES"
	conf 's/^(NodeName=c2) CPUs=2/Include default.conf\n\1/'
	put slurm/default.conf <<<'nodename=default procs=1'
	held "job $BATCH (ada) would be killed" "${CONTROLLER_LAST[@]}"
	conf 's/^(NodeName=c2.*)/\1 cpus=1/'
	held "job $BATCH (ada) would be killed" "${CONTROLLER_LAST[@]}"
}

@test "the same CPUs spelled another way are no change to a node" {
	conf 's/^(NodeName=c2) CPUs=2/\1 Sockets=2 ThreadsPerCore=1/'
	deliver
	all_applied
	assert_unharmed
}

@test "changing or removing a busy node's GRES is held, in slurm.conf, GresTypes or gres.conf" {
	gpus 2
	held 'would have its GRES changed' "${CONTROLLER_LAST[@]}"
	conf 's/ Gres=gpu:1//'
	held 'would have its GRES changed' "${CONTROLLER_LAST[@]}"
	conf '/^GresTypes/d'
	held 'the GRES gpu would be removed' "${CONTROLLER_LAST[@]}"
	conf 's/Gres=gpu:1/Gres=gpu:a100:1/'
	put slurm/gres.conf <<<'Name=gpu Type=a100 File=/dev/null'
	held 'would have its GRES changed' "${CONTROLLER_LAST[@]}"
	put slurm/gres.conf <<<'NodeName=c1 Name=gpu File=/dev/null'
	held 'c2 would have 1 of the GRES gpu, but gres.conf gives it 0' "${CONTROLLER_LAST[@]}"
}

@test "more memory or GRES than a registered node has is held" {
	conf 's/^(NodeName=c1.*)RealMemory=100/\1RealMemory=99999999/'
	held 'slurm.conf:16: c1 would have RealMemory=99999999, but it has only [0-9]'
	conf 's/Gres=gpu:1/Gres=gpu:8/'
	held 'c1 would have 8 of the GRES gpu, but gres.conf gives it 1'
	conf 's/RealMemory=100/RealMemory=200/'
	deliver
	all_applied
	assert_unharmed
	on ctl scancel "$(<"$WORK/job-main")" "$BATCH"
	restore_config
	cancel_all_jobs
	load_cluster
}

@test "a node with its own copy holds wiring that would cut its clients off, as the controller does" {
	for line in HashPlugin=hash/sha3 CommunicationParameters=keepalivetime=0; do
		add_conf "$line"
		held 'slurm.conf:20: *client' "${CONTROLLER_LAST[@]}"
		await_watch c1 slurm held 'slurm.conf:20: *client'
	done
}

@test "so it does a busy node's new address or port" {
	for attribute in NodeAddr=c2 Port=7000; do
		conf "s/^NodeName=c1.*/& $attribute/"
		held 'c1 would be cut off' "${CONTROLLER_LAST[@]}"
		for host in c1 c2 login; do await_watch "$host" slurm held "a node's new address waits"; done
	done
}

@test "static nodes whose names do not resolve are held, naming them" {
	add_conf 'NodeName=ghost[1-2] CPUs=1'
	held 'do not resolve*ghost1, ghost2' "${CONTROLLER_LAST[@]}"
	add_conf 'NodeName=ghost[1-2] CPUs=1 State=FUTURE'
	deliver "${CONTROLLER_LAST[@]}"
	all_applied
}

@test "the keys that would disconnect parts of the cluster are held on every container while there are jobs" {
	for line in SlurmctldPort=7817 slurmdport=7818 SlurmdSpoolDir=/var/lib/slurm/other JobAcctGatherType=jobacct_gather/linux AuthType=auth/none; do
		add_conf "$line"
		deliver
		await_watch ctl slurm held "slurm.conf:20: jobs * could be lost: a new * would disconnect parts of the cluster"
		await_watch c1 slurm held 'waits until the controller runs it'
		await_watch login slurm held
		reset_slurm_files
	done
	assert_unharmed
	add_conf SlurmctldPort=6817 AuthType=munge
	deliver
	all_applied
}

@test "so is SelectType" {
	conf 's/cons_tres/linear/; /^SelectTypeParameters/d; /^MaxNodeCount/d'
	held 'slurm.conf:8: jobs * a new SelectType would disconnect parts of the cluster' "${CONTROLLER_LAST[@]}"
}

@test "with slurmctld stopped, the saved state still holds the change" {
	on ctl slurm-init stop slurmctld
	conf '/^PartitionName=batch/d'
	change slurm ctl
	await_watch ctl slurm held 'would be killed*Invalid partition (batch)'
	on ctl slurm-init start slurmctld
	await_watch ctl slurm held 'would be killed*Invalid partition (batch)'
	assert_unharmed
}

@test "a new StateSaveLocation or ClusterName is held until forced, and then the jobs go along" {
	conf 's|^StateSaveLocation=.*|StateSaveLocation=/var/lib/slurm/moved|; s/^ClusterName=.*/ClusterName=renamed/'
	deliver "${CONTROLLER_LAST[@]}"
	await_watch ctl slurm held 'ClusterName changes from test to renamed*StateSaveLocation changes'
	assert_unharmed
	on ctl slurm-init apply --force slurm
	all_applied
	same "$(setting ClusterName)" renamed
	on ctl test -s /var/lib/slurm/slurmctld/job_state
	contains "$(on ctl ls /var/lib/slurm/init/backups)" 'before-move*before-rename'
	assert_unharmed

	submit --begin now+1day --wrap true
	remember_jobs
	reset_slurm_files
	deliver "${CONTROLLER_LAST[@]}"
	on ctl slurm-init apply --force slurm
	all_applied
	assert_unharmed
}

@test "a held removal goes live by itself when the jobs are gone" {
	conf '/^PartitionName=batch/d'
	deliver
	await_watch ctl slurm held
	on ctl scancel -p batch
	await_watch ctl slurm applied PartitionName=batch
	same "$(on ctl sinfo -h -a -o %R | sort -u)" main
}

@test "GRES is raised and cut on idle nodes, the copies arriving in either order" {
	cancel_all_jobs
	for order in 'ctl c1 c2 login' 'c1 c2 login ctl'; do
		for count in 2 1; do
			gpus "$count"
			# shellcheck disable=SC2086 # a list of hosts
			deliver $order
			all_applied
			await nodes_in_service
			gpu_job_runs "$count"
			await prints '' on ctl squeue -h
		done
	done
}

@test "the controller resumes the nodes that its change drained, and no others" {
	on ctl scontrol update NodeName=c2 State=DRAIN Reason=mine
	gpus 2
	change slurm ctl
	await mentions INVALID_REG on ctl scontrol show node c1
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	change slurm c1 c2 login
	await prints idle on ctl sinfo -h -p main -n c1 -o %T
	await_watch ctl slurm applied
	await prints drained on ctl sinfo -h -p main -n c2 -o %T
	on ctl scontrol update NodeName=c2 State=RESUME
}

@test "on an idle cluster those keys are applied by restart, and the nodes follow" {
	add_conf SlurmctldPort=7817 SlurmdPort=7818 SlurmdSpoolDir=/var/lib/slurm/other SelectType=select/linear
	conf '/^SelectTypeParameters/d; /^MaxNodeCount/d'
	deliver c1 login ctl c2
	all_applied
	contains "$(logs ctl)" 'by restart: restart, for SelectType, SlurmctldPort, SlurmdPort, SlurmdSpoolDir'
	remember_jobs
	assert_unharmed

	add_conf AuthType=auth/none CredType=cred/none
	deliver c1 login ctl c2
	all_applied
	same "$(setting AuthType)" auth/none
	assert_unharmed
}

#!/usr/bin/env bats
# A cluster with accounting and running jobs goes from the default Slurm to the newer one, in the order of the
# manual: slurmdbd, the controller, the nodes. Each test goes on from the one before.

load ../lib/link
load ../lib/servers

newer() { IMAGE_TAG=$NEWER_SLURM_TAG "$@"; }
launch_dbd() { launch dbd controller "${LOCKED_DOWN[@]}" -- run accounting; }

setup_file() {
	open_cluster
	printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=dbd >"$WORK/more.conf"
	printf '%s\n' DbdHost=dbd StorageType=accounting_storage/mysql StorageHost=db StorageUser=slurm StoragePass=db-sesame |
		put slurmdbd/slurmdbd.conf
	busy_config
	for mount in munge slurm slurmdbd; do publish "$mount" dbd; done
	serve db /servers/mariadb
	launch_dbd
	DEADLINE=120 await_ready dbd
	boot_linked_cluster
	submit_as_nobody --wrap true >"$WORK/finished"
	await is_accounted "$(<"$WORK/finished")"
	start_lasting_jobs
}

is_accounted() { prints COMPLETED on ctl sacct -n -P -X -j "$1" -o State; }

stop_and_remove() {
	engine stop -t 130 "$CLUSTER-$1"
	remove_containers "$CLUSTER-$1"
}

# edit_goes_live LINE: it stays in the config for the later tests.
edit_goes_live() {
	echo "$1" >>"$WORK/more.conf"
	busy_config
	goes_live
	for host in c1 c2 n1 login; do await mentions "$1" fetched_conf "$host"; done
}

cluster_works() {
	local job
	lasting_jobs_are_unharmed
	job=$(submit_as_nobody -w c2 --wrap true)
	DEADLINE=90 await is_accounted "$job"
	is_accounted "$(<"$WORK/finished")"
}

@test "slurmdbd goes first, with /config/slurm mounted, and an edit goes live beside it" {
	stop_and_remove dbd
	newer launch_dbd
	DEADLINE=180 await_ready dbd
	edit_goes_live TmpFS=/var/tmp
	cluster_works
}

@test "the controller follows, after a backup, and its edits reach the older nodes" {
	stop_and_remove ctl
	newer boot_controller
	mentions "before-$(newer slurm_version)" on ctl slurm-init restore
	await nodes_in_service
	edit_goes_live KillWait=41
	add_conf PrologTimeout=300
	is_held 'c1, c2, login, n1 would refuse it'
	change slurm ctl
	cluster_works
}

@test "an idle node and the login container follow, while jobs run on the older nodes" {
	stop_and_remove c2
	stop_and_remove login
	newer launch c2 compute -e SLURM_CONF_SERVER=ctl
	newer launch login login -e SLURM_CONF_SERVER=ctl
	await_ready c2
	await_service login sackd ready
	await nodes_in_service
	edit_goes_live WaitTime=1
	prints "$(newer slurm_version)" member c2 .slurm
	cluster_works
}

@test "a downgrade of the controller is refused and harms nothing" {
	stop_and_remove ctl
	launch ctl controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	await has_ended ctl
	mentions "saved by Slurm *, and $(slurm_version) cannot go back to it" logs ctl
	remove_containers "$CLUSTER-ctl"
	newer boot_controller
	cluster_works
}

@test "the other nodes follow when their jobs have ended" {
	on ctl sh -c 'squeue -h -t R -o %i | xargs scancel'
	await prints '' on ctl squeue -h -t R,CG
	stop_and_remove c1
	stop_and_remove n1
	newer launch c1 compute -e SLURM_CONF_SERVER=ctl
	newer join n1
	await nodes_in_service
	await prints 'c1 c2 n1' hosts_of_job login -p every -N3
	prints PENDING on ctl squeue -h -o %T
}

#!/usr/bin/env bats
# The accounting and rest roles, against a real MariaDB.

load ../lib/servers

JWT=('AuthAltTypes=auth/jwt' 'AuthAltParameters=jwt_key=/config/jwt/jwt_hs256.key')

dbd_conf() {
	printf '%s\n' DbdHost=dbd StorageType=accounting_storage/mysql StorageHost=db StorageUser=slurm \
		'Include password.conf' "${JWT[@]}" "$@" | put slurmdbd/slurmdbd.conf
}

# The worst order: each part starts before what it needs.
setup_file() {
	open_cluster
	start_client
	add_conf AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=dbd "${JWT[@]}"
	put jwt/jwt_hs256.key <<<"first-jwt-sesame-$RANDOM-0123456789abcdef"
	put slurmdbd/password.conf <<<StoragePass=db-sesame
	dbd_conf
	put init/rest.yaml <<<'rest: {port: 7820, args: [-v], env: [{name: SLURMRESTD_JSON, value: compact}]}'
	for mount in munge slurm jwt; do publish "$mount" ctl; done
	for mount in munge slurmdbd jwt; do publish "$mount" dbd; done
	publish init rest
	boot rest controller -- run rest
	boot c1 compute
	boot c2 compute
	launch ctl controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	await_service ctl slurmctld starting
	launch dbd controller "${LOCKED_DOWN[@]}" -- run accounting
	await_service dbd slurmdbd starting
	serve db /servers/mariadb
	DEADLINE=90 await_ready dbd
	DEADLINE=90 await_ready ctl
	await nodes_in_service
	REST=$(rest_version rest)
	export REST
}

accounted() { prints COMPLETED on ctl sacct -n -P -X -j "$1" -o State; }
token() { on ctl scontrol token | sed 's/^SLURM_JWT=//'; }

# api TOKEN PATH [CURL_OPTION...]: curl exits with 22 if the server answers with an error.
api() { on client curl -sS --fail-with-body -H "X-SLURM-USER-TOKEN: $1" "${@:3}" "http://rest:7820/$2"; }

submit_over_http() {
	api "$1" "slurm/$REST/job/submit" -H 'Content-Type: application/json' -d \
		'{"job": {"script": "#!/bin/sh\ntrue", "environment": ["A=1"], "current_working_directory": "/", "standard_output": "/dev/null"}}'
}

@test "started in any order, sacct shows a finished job" {
	local job
	job=$(submit --wrap true)
	await accounted "$job"
}

@test "slurmrestd runs as its own user with its settings, and a job submitted over HTTP runs" {
	same "$(on rest ps -o user:12=,args= -C slurmrestd | xargs)" 'slurmrestd slurmrestd -a rest_auth/jwt -v 0.0.0.0:7820'
	run -0 submit_over_http "$(token)"
	same "${#lines[@]}" 1
	local job
	job=$(jq .job_id <<<"$output")
	await accounted "$job"
	same "$(api "$(token)" "slurmdb/$REST/job/$job" | jq '.jobs[0].job_id')" "$job"
}

@test "a junk token can neither list nor submit jobs" {
	local before
	before=$(on ctl squeue -h -t all -o %i)
	run -22 api junk "slurm/$REST/jobs"
	lacks "$output" job_id
	run -22 submit_over_http junk
	prints "$before" on ctl squeue -h -t all -o %i
}

@test "a just-created QOS and a new TRES are applied; a QOS that is not there yet is held" {
	start_job -w c1 >/dev/null
	local before
	before=$(on c1 pgrep -x sleep)
	add_conf 'PartitionName=special Nodes=c1 QOS=gold TRESBillingWeights=gres/gpu=2' AccountingStorageTRES=gres/gpu
	change slurm ctl
	await_watch ctl slurm held 'there is no QOS gold yet'
	on ctl sacctmgr -i add qos gold
	await_watch ctl slurm applied AccountingStorageTRES
	omits inconclusive field ctl .watch.slurm.note
	contains "$(on ctl scontrol show partition special)" QoS=gold
	prints "$before" on c1 pgrep -x sleep
}

@test "the rehearsal knows the accounts and their limits, and takes the older fair-share flags" {
	on ctl sacctmgr -i add qos brief MaxTRESMinsPerJob=cpu=1
	on ctl sacctmgr -i add account team
	on ctl sacctmgr -i add user ada account=team qos=normal,brief
	await mentions 'Account=team UserName=ada' on ctl scontrol show assoc_mgr flags=assoc
	# The rehearsal's clock is a minute ahead, and by then the job has used up its CPU minute.
	job=$(start_job -A team --qos brief)
	on ctl scontrol reconfigure # saves the state
	add_conf AccountingStorageEnforce=limits
	change slurm ctl
	await_watch ctl slurm held "job $job (ada) would be killed: Slurm says: *QOS brief"
	on ctl scancel "$job"
	await_watch ctl slurm applied AccountingStorageEnforce
	conf 's/^AccountingStorageEnforce=.*/PriorityFlags=NO_FAIR_TREE/'
	change slurm ctl
	await_watch ctl slurm applied PriorityFlags
	omits warning field ctl .watch.slurm.note
}

@test "a slurmdbd that does not answer at a new address holds the change" {
	conf 's/AccountingStorageHost=dbd/AccountingStorageHost=client/'
	change slurm ctl
	await_watch ctl slurm held 'slurmdbd does not answer at client:6819'
	conf 's/AccountingStorageHost=client/AccountingStorageHost=dbd/'
	change slurm ctl
}

@test "the rest role checks its slurm.conf, and restarts slurmrestd for a good one" {
	local before
	before=$(pid_of rest slurmrestd)
	add_conf Nonsense=1
	change slurm rest
	await_watch rest slurm rejected Nonsense
	conf '/Nonsense/d'
	change slurm rest
	await_restart rest slurmrestd "$before"
	api "$(token)" "slurm/$REST/jobs"
}

@test "slurmdbd.conf is checked, applied, and swapped back if the database refuses it" {
	local before
	before=$(pid_of dbd slurmdbd)
	dbd_conf PurgeJobAftr=12month
	change slurmdbd dbd
	await_watch dbd slurmdbd rejected 'slurmdbd.conf:8: unknown key PurgeJobAftr'
	prints "$before" pid_of dbd slurmdbd
	dbd_conf
	put init/dbd.yaml <<<$'accounting: {config: {slurmdbdExtraConfig: "PurgeJobAfter=12month\\n"}}\nwatch: {slurmdbd: {timeout: 6s}}'
	change slurmdbd dbd
	change init dbd
	await mentions 'PurgeJobAfter *= 12' on ctl sacctmgr show config

	put slurmdbd/password.conf <<<StoragePass=wrong-sesame
	publish slurmdbd dbd
	await_watch dbd slurmdbd rejected 'slurmdbd does not answer'
	await_ready dbd
	assert_secret_kept dbd sesame
	put slurmdbd/password.conf <<<StoragePass=db-sesame
	change slurmdbd dbd
}

@test "a new JWT key is checked, ends the old tokens, and is neither shown nor stored" {
	local old
	old=$(token)
	put jwt/jwt_hs256.key <<<short
	change jwt ctl
	await_watch ctl jwt rejected 'too short'
	api "$old" "slurm/$REST/jobs"
	put jwt/jwt_hs256.key <<<"second-jwt-sesame-$RANDOM-0123456789abcdef"
	change jwt ctl dbd
	run -22 api "$old" "slurm/$REST/jobs"
	await api "$(token)" "slurmdb/$REST/qos"
	assert_secret_kept ctl jwt-sesame
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	api "$(token)" "slurm/$REST/jobs"
}

@test "a database outage heals by itself, and the jobs that ran in it are accounted" {
	local job
	halt db
	job=$(submit --wrap true)
	await prints COMPLETED job_state "$job"
	engine start "$CLUSTER-db"
	DEADLINE=90 await accounted "$job"
	is_running dbd
}

@test "a controller of a new release refuses a slurmdbd that is older" {
	printf '%s\n' DbdHost=localhost StorageType=accounting_storage/mysql StorageHost=localhost StorageUser=root \
		StorageLoc=old PluginDir="$(on db sh -c 'echo /opt/old/usr/lib/*/slurm-wlm')" AuthType=auth/munge >"$WORK/old.conf"
	# shellcheck disable=SC2016 # for the shell inside
	engine exec -d "$CLUSTER-db" sh -ec 'mkdir -p /run/munge; install -m 600 /work/files/munge/munge.key /run/munge/key
		install -m 600 /work/old.conf /etc/slurm/slurmdbd.conf; munged --force --origin=127.0.0.1 --key-file=/run/munge/key
		export LD_LIBRARY_PATH=$(echo /opt/old/usr/lib/*/slurm-wlm)
		for attempt in make-the-database run; do /opt/old/usr/sbin/slurmdbd -D >/tmp/old.log 2>&1 || true; done'
	await on db grep -q 'version 22.05.* started' /tmp/old.log
	conf 's/AccountingStorageHost=dbd/AccountingStorageHost=db/; s/^SlurmctldHost=.*/SlurmctldHost=lab/'
	for mount in munge slurm jwt; do publish "$mount" lab; done
	launch lab controller
	await has_ended lab
	contains "$(logs lab)" 'the slurmdbd at db:6819 is older than this Slurm*upgrade slurmdbd first'
}

@test "a draining node requeues the jobs of the QOS that its policy names" {
	local spot normal
	await on ctl sacctmgr -i add qos spot
	put init-c2/values.yaml <<<'syncer: {config: {syncer: {nodesetUpdateJobPreemption: {enabled: true, method: qos, qos: "x,Spot"}}}}'
	"$ROOT/tests/lib/publish" "$FILES/init-c2" "$WORK/c2/init"
	await prints 2 applies c2 slurm-node
	cancel_all_jobs
	spot=$(start_job -w c2 --qos spot)
	normal=$(start_job -w c2)
	on c2 slurm-init drain
	await prints PENDING job_state "$spot"
	# This returns after a whole pass over the node's jobs.
	on c2 slurm-init drain
	same "$(job_state "$normal")" RUNNING
}

@test "a change goes live while slurmdbd is down" {
	halt dbd
	conf 's/^MinJobAge=.*/MinJobAge=333/; s/AccountingStorageHost=db$/&d/; s/^SlurmctldHost=.*/SlurmctldHost=ctl/'
	deliver ctl
	await_watch ctl slurm applied MinJobAge
	prints '333 sec' setting MinJobAge
}

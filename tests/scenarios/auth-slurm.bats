#!/usr/bin/env bats
# auth/slurm with no munge key, in every role and layout: two locked-down controllers and slurmdbd,
# REST, c1 and lab with the config mounted, and configless c2, n1 and login. Then its key is replaced
# under jobs.

load ../lib/standby
load ../lib/servers

JWT=('AuthAltTypes=auth/jwt' 'AuthAltParameters=jwt_key=/config/jwt/jwt_hs256.key')
MOUNTED=(ctl ctl2 c1 lab)
KEY_ONLY=(c2 n1 login dbd)

# key_to HOST...: the key alone, as a configless container or slurmdbd mounts it.
key_to() {
	local host
	for host; do "$ROOT/tests/lib/publish" "$FILES/key" "$WORK/$host/slurm" || return; done
}

# new_key slurm.key|slurm.jwks
new_key() {
	rm -f "$FILES"/{key,slurm}/slurm.{key,jwks}
	if [[ $1 == slurm.key ]]; then
		echo "sesame-$RANDOM-$RANDOM-0123456789abcdef0123456789abcdef" | put key/slurm.key
	else
		jq -n --arg k "$(head -c 33 /dev/urandom | basenc --base64url)" --arg id "key-$RANDOM" \
			'{keys: [{alg: "HS256", kty: "oct", kid: $id, k: $k}]}' | put key/slurm.jwks
	fi
	cp "$FILES/key/$1" "$FILES/slurm/"
}

launch_configless() {
	key_to "$1"
	launch "$1" "$2" -e SLURM_CONF_SERVER=ctl,ctl2
}

setup_file() {
	open_cluster
	start_client
	serve db /servers/mariadb
	busy_config
	add_conf AuthType=auth/slurm CredType=cred/slurm SlurmctldHost=ctl2 SlurmctldTimeout=30 "${JWT[@]}" \
		AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=dbd
	new_key slurm.key
	put jwt/jwt_hs256.key <<<"jwt-sesame-$RANDOM-0123456789abcdef"
	printf '%s\n' AuthType=auth/slurm DbdHost=dbd StorageType=accounting_storage/mysql StorageHost=db \
		StorageUser=slurm StoragePass=db-sesame "${JWT[@]}" | put slurmdbd/slurmdbd.conf
	publish slurm "${MOUNTED[@]}" rest
	rm "$WORK/rest/slurm/slurm.key" "$WORK/rest/slurm/..data/slurm.key"
	publish jwt ctl ctl2 dbd
	publish slurmdbd dbd
	key_to dbd
	launch dbd controller "${LOCKED_DOWN[@]}" -- run accounting
	for host in ctl ctl2; do launch "$host" controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"; done
	launch rest controller -- run rest
	launch c1 compute
	launch lab login
	launch_configless c2 compute
	launch_configless n1 compute
	launch_configless login login
	for host in dbd ctl ctl2 rest c1 c2 n1; do DEADLINE=120 await_ready "$host"; done
	await nodes_in_service
	run_as_nobody -w c1 >/dev/null
	run_as_nobody -p every -w n1 >/dev/null
	queue_as_nobody -L matlab:1 >/dev/null
	remember_queue
}

runs_everywhere() { prints 'c1 c2 n1' sh -c "$ENGINE exec --user nobody $CLUSTER-$1 timeout 30 srun -D / -p every -N3 hostname | sort | xargs"; }
has_lasted() { ((EPOCHSECONDS - $2 >= $1)); }
key_note() { field "$1" '.watch["slurm-key"].note'; }
await_stage() { DEADLINE=90 await mentions "$2" key_note "$1"; }
key_count() { on "$1" cat /run/config/slurm-key/slurm.jwks | jq '[.keys[].k] | unique | length'; }

# An old allocation and new jobs start steps until $WORK/enough exists. Each failure is a line in $WORK/failures.
start_steps() {
	local job
	job=$(on ctl squeue -h -w n1 -t R -o %i)
	rm -f "$WORK/enough"
	: >"$WORK/failures"
	until [[ -e $WORK/enough ]]; do
		on login timeout 60 srun -D / -p every -w c2 true || echo "a new job failed at $SECONDS s"
		as nobody c1 timeout 60 srun -D / --overlap --jobid "$job" true || echo "a step failed at $SECONDS s"
		echo >>"$WORK/rounds"
		sleep 1
	done >>"$WORK/failures" 2>&1 3>&- &
	STEPS=$!
}

no_step_has_failed() {
	touch "$WORK/enough"
	wait "$STEPS"
	(($(wc -l <"$WORK/rounds") >= 5))
	prints '' may_find_nothing grep -B3 failed "$WORK/failures"
	await prints "$(<"$WORK/queue")" queue
}

teardown() {
	touch "$WORK/enough"
	show_logs_on_failure
}

@test "every role runs with no munge key and no munged" {
	for host in ctl dbd rest c1 c2 n1 lab login; do prints 0 count_of "$host" munged; done
	await runs_everywhere login
	await runs_everywhere lab
	await_member login current
	await_member n1 current
}

@test "accounting and REST work, and the key stays secret" {
	local job token
	job=$(submit --wrap true)
	await prints COMPLETED on login sacct -n -P -X -j "$job" -o State
	token=$(on ctl scontrol token)
	mentions '"name": "n1"' on client curl -sS --fail-with-body -H "X-SLURM-USER-TOKEN: ${token#*=}" \
		"http://rest:6820/slurm/$(rest_version rest)/nodes"
	assert_secret_kept ctl sesame
}

@test "an edit is checked by the nodes and goes live" {
	add_conf TmpFS=/var/tmp
	change slurm "${MOUNTED[@]}"
	await_watch ctl slurm applied
	omits 'not checked' field ctl .watch.slurm.note
	await mentions TmpFS=/var/tmp fetched_conf n1
	await mentions TmpFS=/var/tmp fetched_conf login
}

@test "a new slurm.key that arrives 30 s apart goes live under steps, and a node that starts midway joins" {
	local first=$EPOCHSECONDS
	start_steps
	new_key slurm.key
	publish slurm ctl c1
	key_to n1
	await_stage ctl 'the new key is added'
	await mentions 'the switch to the new key waits for*c2' field ctl '.services["slurm-auth"].note'
	launch_configless n2 compute
	DEADLINE=60 await prints n2 hosts_of_job ctl -p every -w n2
	await has_lasted 30 "$first"
	await_stage ctl 'the new key is added'
	publish slurm lab ctl2
	key_to c2 login dbd
	for host in "${MOUNTED[@]}" "${KEY_ONLY[@]}" n2; do
		await_stage "$host" 'only the mounted key'
		prints 1 key_count "$host"
	done
	no_step_has_failed
	await runs_everywhere lab
}

@test "so does a slurm.jwks that reaches the controller last" {
	start_steps
	new_key slurm.jwks
	key_to "${KEY_ONLY[@]}" n2
	publish slurm c1 lab ctl2
	await_stage n1 'the new key is added'
	publish slurm ctl
	for host in ctl c1 n1 dbd login; do await_stage "$host" 'only the mounted key'; done
	no_step_has_failed
	await on login sacctmgr -n show cluster
}

@test "a broken or missing key is rejected, and the one in force stays" {
	echo '{"keys": [' >"$FILES/slurm/slurm.jwks"
	publish slurm ctl
	await_watch ctl slurm-key rejected slurm.jwks
	rm "$FILES/slurm/slurm.jwks"
	publish slurm ctl
	await_watch ctl slurm-key rejected 'needs a slurm.key or a slurm.jwks'
	runs_everywhere login
	cp "$FILES/key/slurm.jwks" "$FILES/slurm/"
	publish slurm ctl
	await_watch ctl slurm-key applied
}

@test "a container that never gets the new key holds the change up, until each stage is forced" {
	new_key slurm.key
	key_to "${KEY_ONLY[@]}" n2
	publish slurm ctl ctl2 c1
	await mentions 'the switch to the new key waits for lab;' field ctl '.services["slurm-auth"].note'
	on ctl slurm-init apply --force slurm-key
	await mentions 'dropping the old key waits for lab;' field ctl '.services["slurm-auth"].note'
	on ctl slurm-init apply --force slurm-key
	for host in ctl ctl2 c1 "${KEY_ONLY[@]}" n2; do await_stage "$host" 'only the mounted key'; done
	await prints "$(<"$WORK/queue")" queue
	await runs_everywhere login
	publish slurm lab
	await_stage lab 'only the mounted key'
	await runs_everywhere lab
}

@test "a sackd that is frozen, or that a silent client keeps from reloading, is restarted and takes the new key" {
	local frozen
	for host in lab c1; do
		settings "$host" <<<'s6: {slurm-auth: {watchdog: {interval: 500ms, timeout: 2s, failures: 2}}}'
		await prints 2 field "$host" .watch.init.applies
		await_ready "$host"
	done
	frozen=$(pid_of c1 slurm-auth)
	send STOP c1 "$frozen"
	keep_silent lab /run/slurm/sack.socket 1
	new_key slurm.key
	key_to "${KEY_ONLY[@]}" n2
	publish slurm "${MOUNTED[@]}"
	await_stage ctl 'the new key'
	for host in "${MOUNTED[@]}" "${KEY_ONLY[@]}" n2; do await_stage "$host" 'only the mounted key'; done
	on lab pkill -x perl
	prints_other_than "$frozen" pid_of c1 slurm-auth
	await prints "$(<"$WORK/queue")" queue
	await runs_everywhere lab
}

@test "the standby takes over with the newest key" {
	await_standing_by ctl2
	# A standby restarts its slurmctld for each change, and that refuses a takeover while it starts.
	await on ctl scontrol takeover
	await_control ctl2
	await prints "$(<"$WORK/queue")" queue
	await runs_everywhere login
	on ctl slurm-init restart slurmctld
	await_control ctl
}

@test "a controller that is replaced midway, by one that runs as root, finishes the change" {
	engine stop "$CLUSTER-ctl2"
	new_key slurm.key
	publish slurm ctl
	await mentions 'the switch to the new key waits' field ctl '.services["slurm-auth"].note'
	engine stop "$CLUSTER-ctl"
	remove_containers "$CLUSTER-ctl"
	launch ctl controller -v "$(cluster_volume state):/var/lib/slurm"
	await_ready ctl
	await runs_everywhere login
	key_to "${KEY_ONLY[@]}" n2
	publish slurm c1 lab
	for host in ctl c1 n1; do await_stage "$host" 'only the mounted key'; done
	await prints "$(<"$WORK/queue")" queue
	await runs_everywhere login
}

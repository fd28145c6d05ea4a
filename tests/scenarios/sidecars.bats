#!/usr/bin/env bats
# One pod's containers: a uid 401 slurmctld, with munge, sssd and the watcher each in its own.

load ../lib/servers

# sidecar NAME SHARE [OPTION...]: every one has the same mounts, as in a pod.
sidecar() {
	BESIDE=${POD:-} cluster_run "$1" controller --read-only -v "$WORK/ctl:/config:ro" -v "$WORK/run:/run" \
		-v "$(cluster_volume state):/var/lib/slurm" -v "$(cluster_volume sss):/var/lib/sss" \
		"${@:3}" -- run controller --only "$2"
}

setup_file() {
	open_cluster
	mkdir -m 777 "$WORK/run" "$WORK/ldap"
	start_client
	on client sh -c 'cd /work/ldap; openssl req -x509 -newkey ed25519 -nodes -subj /CN=ldap -keyout server.key -out server.crt; cp server.crt ca.crt'
	printf '%s\n' 'dn: dc=partner' 'objectClass: domain' 'dc: partner' >"$WORK/ldap/partner.ldif"
	printf '%s\n' 'dn: dc=example' 'objectClass: domain' 'dc: example' '' 'dn: uid=alice,dc=example' 'objectClass: account' \
		'objectClass: posixAccount' 'uid: alice' 'cn: alice' 'uidNumber: 5001' 'gidNumber: 5000' 'homeDirectory: /' >"$WORK/ldap/example.ldif"
	serve ldap /servers/ldap
	find_sssd
	mkdir "$FILES/init"
	[[ -z $HAS_SSSD ]] || put init/directory.yaml <<-'END'
		directoryService:
		  directories:
		    - enabled: true
		      ldapUri: ldap://ldap
		      schema: POSIX
		      user: {bindDn: "cn=admin,dc=example", searchBase: dc=example, password: "open # sesame; = 1", canary: alice}
	END
	for mount in init munge slurm users; do publish "$mount" ctl; done
	for host in c1 c2; do boot "$host" compute; done
	boot login login
}

teardown_file() {
	cluster_remove
	engine run --rm --network none -v "$WORK/run:/left" --entrypoint find "$(image controller)" /left -mindepth 1 -delete
}

@test "the daemon awaits what other containers provide, in whatever order they come" {
	sidecar ctl slurmctld --user 401:401 --cap-drop ALL
	await prints 'waiting for munge' field ctl .services.slurmctld.reason
	[[ -z $HAS_SSSD ]] || POD=ctl sidecar sssd sssd
	POD=ctl sidecar munge munge --user 400:400 --cap-drop ALL
	await mentions 'waiting for watch:' field ctl '.services["slurm-lock"].reason'
	run -1 on ctl slurm-init ready
	POD=ctl sidecar watcher watcher --user 401:401 --cap-drop ALL
	for host in ctl munge ${HAS_SSSD:+sssd} watcher; do await_ready "$host"; done
	await nodes_in_service
	load_cluster
	assert_unharmed
}

daemons() { on "$1" ps -e -o comm= | sed -nE 's/^(munged|sssd$|slurmctld).*/\1/p' | sort -u | xargs; }

@test "each container runs only its share" {
	prints slurmctld daemons ctl
	prints munged daemons munge
	prints '' daemons watcher
	same "$(field watcher '.watch | keys | join(" ")')" 'epilog-slurmctld extra init jwt maintenance prolog-slurmctld slurm slurm-roster users'
}

@test "the daemon's container sees the directory's users through the sssd beside it" {
	needs_sssd
	prints sssd daemons sssd
	same "$(on ctl id -u alice)" 5001
	assert_secret_kept watcher sesame
}

# Publish Slurm's files to the pod, and wait for the verdict in the watcher's container.
change_in_pod() {
	local before
	before=$(field watcher .watch.slurm.wanted)
	publish slurm ctl
	await watch_moved_from watcher slurm "$before"
}

@test "the watcher applies, rejects and holds changes for the daemon next door" {
	add_conf KillWait=48
	change_in_pod
	await_watch watcher slurm applied
	same "$(setting KillWait) $(field ctl .services.slurmctld.restarts)" '48 sec 0'
	conf '/^PartitionName=batch/d'
	change_in_pod
	await_watch watcher slurm held 'would be killed*Invalid partition (batch)'
	reset_slurm_files
	add_conf Nonsense=1
	change_in_pod
	await_watch watcher slurm rejected
	await mentions 'applied*held*rejected' on watcher slurm-init history slurm
	assert_unharmed
}

@test "any one container can be restarted under the others" {
	for host in watcher munge ${HAS_SSSD:+sssd}; do
		engine restart "$CLUSTER-$host"
		await_ready "$host"
	done
	same "$(field ctl .services.slurmctld.restarts)" 0
	reset_slurm_files
	change_in_pod
	same "$(setting KillWait)" '30 sec'
	assert_unharmed
}

@test "a share that the role does not have is wrong usage" {
	run -2 engine run --rm --network none "$(image controller)" run controller --only mnuge
	contains "$output" 'did you mean munge?'
}

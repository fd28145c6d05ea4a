#!/usr/bin/env bats
# sssd, sshd and sudo, against a real slapd and a real ssh client.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/ssh

PASSWORD='open # sesame; = 1'

# person NAME UID SUFFIX [LINE...]
person() {
	printf '%s\n' "dn: uid=$1,$3" objectClass:\ {inetOrgPerson,posixAccount,extensibleObject} "uid: $1" "cn: $1" "sn: $1" \
		"uidNumber: $2" 'gidNumber: 5000' "homeDirectory: /home/$1" "userPassword: $1-pw" \
		"sshPublicKey: $(<"$WORK/id.pub")" "${@:4}" ''
}

make_directories() {
	mkdir "$WORK/ldap"
	make_client_key
	on client sh -ec 'cd /work/ldap
		new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "$@" 2>/dev/null; }
		new -subj /CN=authority -keyout ca.key -out ca.crt
		leaf() { new -subj "/CN=$2" -addext "subjectAltName=DNS:$2" -addext basicConstraints=CA:FALSE -CA ca.crt -CAkey ca.key -keyout "$1.key" -out "$1.crt"; }
		leaf server ldap; leaf tls login; chmod 644 *'
	{
		printf '%s\n' 'dn: dc=example' 'objectClass: domain' 'dc: example' ''
		for user in alice:5001 bob:5002 carol:5003 dave:5004; do person "${user%:*}" "${user#*:}" dc=example; done
		printf '%s\n' 'dn: cn=gpu admins,dc=example' 'objectClass: posixGroup' 'cn: gpu admins' 'gidNumber: 5100' 'memberUid: alice'
	} >"$WORK/ldap/example.ldif"
	{
		printf '%s\n' 'dn: dc=partner' 'objectClass: domain' 'dc: partner' ''
		person x1 6001 dc=partner 'employeeNumber: erin' 'roomNumber: 6777'
		printf '%s\n' 'dn: cn=guests,dc=partner' 'objectClass: groupOfNames' 'objectClass: extensibleObject' 'cn: guests' \
			'gidNumber: 6100' 'member: uid=x1,dc=partner'
	} >"$WORK/ldap/partner.ldif"
}

# directory_settings [LINE...]: the lines go under the first directory, or add another.
directory_settings() {
	put init/directory.yaml <<-END
		directoryService:
		  debugLevel: 0x0030
		  negativeCacheTimeout: "600"
		  sudoGroups: [gpu admins]
		  directories:
		    - name: default
		      enabled: true
		      ldapUri: ldap://ldap
		      schema: POSIX
		      user: {bindDn: "cn=admin,dc=example", searchBase: dc=example, existingSecret: bind, canary: alice}
		$(printf '    %s\n' "$@")
	END
}

bind_secret() { printf '[domain/default]\nldap_default_authtok = %s\n' "$1" | put sssd/bind/ldap-password.conf; }

setup_file() {
	open_cluster
	start_client
	make_directories
	find_sssd
	if [[ -n $HAS_SSSD ]]; then
		directory_settings
		bind_secret "$PASSWORD"
	else
		mkdir "$FILES/sssd"
	fi
	put init/ssh.yaml <<<'compute: {ssh: {enabled: true}}'
	for host in ctl c1 login; do for mount in init sssd munge slurm; do publish "$mount" "$host"; done; done
	launch c1 compute "${FOR_SSHD[@]}"
	launch ctl controller
	launch login login "${FOR_SSHD[@]}" -e SBATCH_ACCOUNT=lab -e PRIVATE=x -v "$(cluster_volume login):/var/lib/slurm"
}

@test "LDAP that is late ends nothing, the daemons do not wait for ever, and ready means the canary" {
	needs_sssd
	await_log login 'sssd: not ready yet: the canary user alice does not resolve'
	await_service ctl slurmctld ready
	run -1 on login slurm-init ready
	serve ldap /servers/ldap
	for host in ctl c1 login; do DEADLINE=15 await_ready "$host"; done
	contains "$(on ctl cat /etc/sssd/sssd.conf)" 'entry_negative_timeout = 600?debug_level = 0x0030'
	contains "$(on ctl getent passwd bob)" '5002:5000:bob:/home/bob:/bin/bash'
}

@test "an LDAP user logs in with a terminal, gets a home directory and runs srun id" {
	needs_sssd
	run -0 ssh_as alice login 'tty; pwd; stat -c %U .; echo "$SBATCH_ACCOUNT/$PRIVATE"; srun -Q -w c1 -D / id'
	contains "$output" '/dev/pts/*/home/alice?alice?lab/?uid=5001(alice)*5100(gpu admins)'
}

@test "only members of a sudo group can sudo" {
	needs_sssd
	same "$(ssh_as alice login sudo -n id -u)" 0
	fails_with 'password is required' ssh_as bob login sudo -n id -u
}

@test "on a compute node, a user with no job there is kept out" {
	needs_sssd
	fails_with "$NO_JOB" ssh_as bob c1 true
	local job
	job=$(ORDINARY_USER=5002:5000 start_job -w c1)
	same "$(ssh_as bob c1 hostname)" c1
	fails_with "$NO_JOB" ssh_as alice c1 true
	on ctl scancel "$job"
}

by_password() {
	on client sh -c 'printf "#!/bin/sh\necho bob-pw\n" >/tmp/ask; chmod +x /tmp/ask
		SSH_ASKPASS=/tmp/ask SSH_ASKPASS_REQUIRE=force ssh -o PubkeyAuthentication=no -o NumberOfPasswordPrompts=1 bob@login id -un'
}

@test "no password or root login until the operator turns it on; sessions outlive the reload" {
	needs_sssd
	put ssh/authorized_keys/root <"$WORK/id.pub"
	change ssh login
	fails_with 'Permission denied' ssh_as root login true
	fails_with 'Permission denied' by_password
	engine exec -d "$CLUSTER-client" sh -c 'ssh -i /work/id alice@login "touch /tmp/in; until [ -e /tmp/out ]; do sleep 0.1; done; echo alive" >/tmp/session'
	await on login test -e /tmp/in

	put init/sshd.yaml <<<$'login:\n  sshdConfig: |\n    PermitRootLogin yes\n    PasswordAuthentication yes\n    Match User carol\n      DenyUsers carol'
	directory_settings '  startTLS: true'
	put sssd/ca.crt <"$WORK/ldap/ca.crt"
	change sssd login
	change init login
	await prints root ssh_as root login id -un
	await prints bob by_password
	fails_with 'Permission denied' ssh_as carol login true
	on login slurm-init restart sshd
	on login touch /tmp/out
	await on client grep -q alive /tmp/session
}

@test "a bad sshdConfig is rejected before any reload" {
	local before
	await_ready login
	before=$(pid_of login sshd)
	put init/sshd.yaml <<<$'login:\n  sshdConfig: |\n    X11Forwarding no\n    PasswordAuthenticaton yes'
	change init login
	await_watch login ssh rejected 'sshdConfig: line 2: Bad configuration option: PasswordAuthenticaton'
	prints "$before" pid_of login sshd
	mentions ssh-ed25519 on client ssh-keyscan -t ed25519 login
	[[ -z $HAS_SSSD ]] || ssh_as alice login true
	rm "$FILES/init/sshd.yaml"
	change init login
	await_watch login ssh applied
}

@test "an sshd -t that is killed is no verdict on the config" {
	on login sh -c 'printf "#!/bin/sh\nkill -KILL \$\$\n" | install /dev/stdin /usr/local/sbin/sshd'
	put init/sshd.yaml <<<'login: {sshdConfig: X11Forwarding no}'
	change init login
	await_watch login ssh held 'timed out or was killed'
	on login rm /usr/local/sbin/sshd
	await_watch login ssh applied
	rm "$FILES/init/sshd.yaml"
	change init login
	await_watch login ssh applied
}

host_key() { on client ssh-keyscan -t ed25519 login 2>/dev/null | grep -v '^#' | cut -d' ' -f3; }

@test "host keys are made once and kept on the volume, or come from the mount" {
	local first
	first=$(host_key)
	engine stop "$CLUSTER-login"
	remove_containers "$CLUSTER-login"
	launch login login "${FOR_SSHD[@]}" -v "$(cluster_volume login):/var/lib/slurm"
	await_ready login
	same "$(host_key)" "${first:?}"

	on client cat /work/id | put ssh/ssh_host_ed25519_key
	chmod 660 "$FILES/ssh/ssh_host_ed25519_key"
	change ssh login
	await prints "$(cut -d' ' -f2 "$WORK/id.pub")" host_key
	assert_secret_kept login "$(on client sed -n 3p /work/id)"
	rm "$FILES/ssh/ssh_host_ed25519_key"
	change ssh login
}

@test "a second directory works over ldaps with a client certificate, rfc2307bis and overrides" {
	needs_sssd
	for file in tls.crt tls.key ca.crt; do put "sssd/partner-cert/$file" <"$WORK/ldap/$file"; done
	directory_settings '  overrideHomeDir: /home/lab/%u' '- {name: partner, enabled: yes, ldapUri: "ldaps://ldap:636", schema: rfc2307bis,' \
		'   ldapsCert: partner-cert, overrideUserNameAttr: employeeNumber, overrideUidAttr: roomNumber, defaultShell: /bin/sh,' \
		'   groupObjectClass: groupOfNames, user: {searchBase: dc=partner, canary: erin},' \
		'   additionalConfig: "override_gid = 4242\n"}'
	change init login
	await_watch login sssd held 'mount the Secret partner-cert at /config/sssd/partner-cert'
	change sssd login
	await_watch login sssd applied
	contains "$(on login getent passwd erin@partner)" 'erin@partner:?:6777:4242:*:/bin/sh'
	contains "$(on login id erin@partner)" 'guests@partner'
	contains "$(on login getent passwd bob)" ':/home/lab/bob:'
}

@test "a wrong password is swapped back, though the cache is warm, and no password is ever shown" {
	needs_sssd
	bind_secret wrong-sesame
	change sssd login
	await_watch login sssd rejected 'the canary user alice does not resolve with the new files'
	await_service login sssd ready
	on login getent passwd carol
	assert_secret_kept login sesame
	bind_secret "$PASSWORD"
	change sssd login
	await_watch login sssd applied
}

@test "through an outage the container lives, and logins work within seconds of LDAP's return" {
	needs_sssd
	halt ldap
	run -2 on login getent passwd dave
	on login slurm-init ready
	engine start "$CLUSTER-ldap"
	DEADLINE=15 await prints dave ssh_as dave login id -un
}

@test "a setting cannot smuggle a second one into sssd.conf or sudoers" {
	needs_sssd
	directory_settings '  defaultShell: "/bin/sh\naccess_provider = permit"'
	change init login
	await_watch login init rejected 'directory.yaml:11: defaultShell must be a single line'
	directory_settings '  additionalConfig: "[sssd]\nuser = nobody"'
	change init login
	await_watch login init rejected 'additionalConfig takes only lines of key = value'
	put init/directory.yaml <<<'directoryService: {sudoGroups: ["x\" ALL=(ALL) ALL #"]}'
	change init login
	await_watch login init rejected 'a sudo group is a plain name'
	put init/directory.yaml <<<'directoryService: {sudoGroups: ["x, ALL"]}'
	change init login
	await on login grep -q 'x, ALL' /etc/sudoers.d/slurm-init
	on login visudo -c
	contains "$(on login sudo -l -U nobody)" 'not allowed to run sudo'
	await prints null field login .services.sssd
}

@test "a mounted sssd.conf with snippets is used, and checked for what sssctl lets through" {
	needs_sssd
	rm -r "$FILES/sssd"
	printf '%s\r\n' '[sssd]' 'services = nss' 'domains = default' '[domain/default]' 'id_provider = ldap' 'ldap_uri = ldap://ldap' \
		'ldap_id_use_start_tls = false' 'ldap_default_bind_dn = cn=admin,dc=example' 'some_future_option = 1' | put sssd/sssd.conf
	printf '[domain/default]\nldap_search_base = dc=example\nldap_default_authtok = %s\n' "$PASSWORD" | put sssd/password.conf
	put init/directory.yaml <<<'directoryService: {canary: bob}'
	change init login
	change sssd login
	await_service login sssd ready
	on login getent passwd carol
	for line in 'ldap_schema = POSIX' 'ldap_uri = ldap.example' 'ldap_tls_cacert = /etc/sssd/missing.crt'; do
		printf '[domain/default]\n%s\n' "$line" | put sssd/conf.d/more.conf
		change sssd login
		await_watch login sssd rejected "conf.d/more.conf:2: ${line%% *}"
	done
}

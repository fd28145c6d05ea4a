#!/usr/bin/env bats
# Input past a limit is refused with a reason, and an ordinary user on a node can do no harm.
# tests/unit/test_limits.c has each limit at its boundary.
# shellcheck disable=SC2016 # the scripts are for the programs inside

load ../lib/slurm

NODES=(login c1)
RUN=/run/slurm-init
SECRET=not-for-users-7f3a

setup_file() {
	open_cluster
	put vault/token <<<"$SECRET"
	put init/lab.yaml <<-END
		s6:
		  shy: {type: longrun, user: munge, optional: true, ready: {notify: true}, command: [sleep, infinity]}
		  keeper: {type: longrun, env: {ROOT_PASSWORD: $SECRET}, script: "exec sleep infinity # $SECRET"}
		watch:
		  vault: {from: [/config/vault], to: /run/vault, secret: true, check: [sh, -c, '! grep -q bad "\$CANDIDATE/token"']}
		  plain: {from: [/config/plain], to: /run/plain, optional: true}
	END
	for mount in init vault; do publish "$mount" "${NODES[@]}"; done
	boot_controller
	boot c1 compute
	boot login login
}

# user HOST COMMAND...: as uid 1000, with no groups.
user() { on "$1" setpriv --reuid 1000 --regid 1000 --clear-groups "${@:2}"; }

# user_finds HOST FIND_ARGUMENT...: find's exit code 1 is for the directories that the user cannot list.
user_finds() { user "$1" find "${@:2}" 2>/dev/null || (($? == 1)); }

services_of() { field "$1" '.services | map_values([.state, .pid, .restarts])'; }

# refused MOUNT GLOB: the reason must name the limit, not the check's timeout.
refused() {
	change "$1" login
	await_watch login "$1" rejected "$2"
	on login slurm-init ready
}

@test "an Include of a FIFO or a device is not read, and Includes that fan out are cut short" {
	on login mkfifo /tmp/pipe
	for special in /tmp/pipe /dev/zero; do
		reset_slurm_files
		add_conf "Include $special"
		refused slurm "slurm.conf:20: Include of $special, which is not a file"
	done
	reset_slurm_files
	add_conf 'Include 1'
	for level in {1..12}; do printf "Include $((level + 1))\n%.0s" {1..10} | put "slurm/$level"; done
	put slurm/13 </dev/null
	refused slurm 'Includes go more than 16 deep or number over 10000'
}

@test "a host list that stands for too many nodes is refused" {
	reset_slurm_files
	add_conf 'NodeName=n[1-99999]r[1-99999]'
	refused slurm 'slurm.conf:20: *is not a valid list of at most 131072 hosts'
	reset_slurm_files
	add_conf 'NodeName=n[1-65000] State=FUTURE' 'PartitionName=p'{1..65}' Nodes=n[1-65000]'
	refused slurm "slurm.conf:85: the partitions' lists add up to more than 4194304 names"
	reset_slurm_files
	change slurm login
	await_watch login slurm applied
}

@test "declarations that aliases blow up are refused, and the services run on" {
	local before
	before=$(services_of login)
	{
		printf 'text: &text %0500000d\ndirectoryService:\n  sudoGroups:\n' 0
		printf '    - *text\n%.0s' {1..4000}
	} | put init/large.yaml
	refused init 'large.yaml:*expands to more than 16 MiB'
	rm "$FILES/init/large.yaml"
	change init login
	await_watch login init applied
	prints "$before" services_of login
}

@test "a file that is too large, or a link to a device, is rejected and nothing of it goes live" {
	mkdir "$WORK/login/plain"
	truncate -s 1T "$WORK/login/plain/huge"
	await_watch login plain rejected 'huge is larger than the limit of 16 MiB'
	rm "$WORK/login/plain/huge"
	ln -s /dev/zero "$WORK/login/plain/zero"
	await_watch login plain rejected 'zero is a link that leaves its mount'
	prints '' on login ls -A /run/plain/
	rm "$WORK/login/plain/zero"
	await_watch login plain applied
}

@test "a user cannot stop a service by the command line, the socket, s6 or a signal" {
	local host before request
	for host in "${NODES[@]}"; do
		before=$(services_of "$host")
		for request in 'stop munge' 'restart munge' 'apply --force' settle; do
			# shellcheck disable=SC2086 # two words
			run -1 user "$host" slurm-init $request
			contains "$output" 'permission denied'
		done
		run -0 user "$host" perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new($ARGV[0]) or die;
			print $s "command=take-change\0name=munge\0signal=9\0"; shutdown $s, 1; print <$s>' $RUN/control
		contains "$output" '1permission denied'
		fails_with 'Permission denied' user "$host" s6-svc -d $RUN/services/munge
		fails_with 'Permission denied' user "$host" s6-svscanctl -t $RUN/services
		fails_with 'Operation not permitted*Operation not permitted' user "$host" kill 1 "$(pid_of "$host" munge)"
		prints "$before" services_of "$host"
	done
}

@test "a user can write to nothing of the init's but the control socket" {
	local host
	for host in "${NODES[@]}"; do
		prints $RUN/control user_finds "$host" $RUN /run/config ! -type l -writable
		fails_with 'Permission denied' user "$host" mv $RUN /run/moved
	done
}

@test "a user cannot drain a node, call a drain off, or touch the node's notes and lock" {
	local command
	await prints idle on ctl sinfo -h -p main -n c1 -o %T
	for command in 'slurm-init drain' 'slurm-init undrain' 'slurm-init-hook drain'; do
		# shellcheck disable=SC2086 # two words
		run -1 user c1 $command
		contains "$output" 'permission denied'
	done
	prints_other_than '' on c1 ls $RUN/node
	for command in "ls $RUN/node" "touch $RUN/node/drain" "flock -n $RUN/node true"; do
		# shellcheck disable=SC2086 # several words
		fails_with 'Permission denied' user c1 $command
	done
	prints idle on ctl sinfo -h -p main -n c1 -o %T
}

@test "a user cannot fake a notify message" {
	local host say='$s = IO::Socket::UNIX->new(Type => SOCK_DGRAM, Peer => $ARGV[0]) or die "$!\n"; $s->send("READY=1")'
	fails_with 'Permission denied' user c1 perl -MIO::Socket::UNIX -e "$say" $RUN/services/slurmd/notify
	for host in "${NODES[@]}"; do
		await on "$host" pgrep -u munge -x sleep
		fails_with 'Permission denied' user "$host" perl -MIO::Socket::UNIX -e "$say" $RUN/services/shy/notify
		same "$(field "$host" .services.shy.state)" starting
		on "$host" setpriv --reuid munge perl -MIO::Socket::UNIX -e "$say" $RUN/services/shy/notify
		await_service "$host" shy ready
	done
}

@test "a user cannot read a secret that is live, staged, rejected or in a declaration" {
	local host search=(grep -rlsF -D skip -e "$SECRET" /run /var/lib/slurm /tmp)
	put vault/token <<<"bad $SECRET"
	for host in "${NODES[@]}"; do
		change vault "$host"
		await_watch "$host" vault rejected
		contains "$(on "$host" "${search[@]}" | sort | xargs)" 'services/keeper/*watch/init/*watch/vault/'
		prints '' readable_files_with "$host" "$SECRET" /run /var/lib/slurm /tmp
		omits "$SECRET" user "$host" sh -ec 'slurm-init status --json; ps axeww'
		on "$host" test -s /etc/munge/munge.key
		prints '' user_finds "$host" -L /run -name munge.key -readable
	done
}

# Connections that say nothing, half a request, one that is never answered, and one never read.
@test "a user who holds the socket open and floods it stalls neither an admin nor a change" {
	local host hog='$SIG{PIPE} = "IGNORE";
		@requests = ("", "command=sta", "command=await\0name=keeper\0", "command=status\0", "x" x 2000);
		until (-e "/tmp/enough") {
			$s = IO::Socket::UNIX->new($ARGV[0]) or next;
			syswrite $s, $requests[++$n % 5];
			shutdown $s, 1 if $n % 5 > 1;
			$held[$n % 500] = $s;
			open F, ">/tmp/held" if $n == 500;
		}'
	put vault/token <<<'another'
	for host in "${NODES[@]}"; do
		on "$host" slurm-init stop keeper
		engine exec -d --user 1000 "$CLUSTER-$host" perl -MIO::Socket::UNIX -e "$hog" $RUN/control
		await on "$host" test -e /tmp/held
		on "$host" timeout 30 slurm-init restart munge
		change vault "$host"
		await prints another on "$host" cat /run/vault/token
		on "$host" pgrep -u 1000 perl
		on "$host" touch /tmp/enough
	done
}

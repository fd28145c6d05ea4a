#!/usr/bin/env bats
# PID 1's duties, supervision, the log and the commands, shown on small declared services.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/harness

setup_file() { open_cluster; }

teardown() {
	show_logs_on_failure
	discard lab
}

# start_lab [OPTION...]: a login container with the declarations on standard input.
start_lab() {
	put init/lab.yaml
	for mount in init munge slurm; do publish "$mount" lab; done
	launch lab login "$@"
}

chain() {
	cat <<-'END'
		s6:
		  third: {type: longrun, command: [sleep, infinity], depends: [second]}
		  second: {type: oneshot, command: [test, -e, /tmp/first], depends: [first]}
		  first:
		    type: longrun
		    ready: {exec: [test, -e, /tmp/first]}
		    script: |
		      until [ -e /tmp/go ]; do inotifywait -qq -t 1 /tmp; done
		      touch /tmp/first
		      exec sleep infinity
	END
}

@test "services start on real readiness, in order, and stop in reverse" {
	start_lab < <(chain)
	await_service lab first starting
	same "$(field lab '.services.second | [.state, .reason] | join(": ")')" 'waiting: waiting for first'
	run -1 on lab slurm-init ready
	on lab slurm-init live
	on lab touch /tmp/go
	await_ready lab
	engine stop "$CLUSTER-lab"
	in_order lab 'first is ready' 'second is done' 'third is ready' 'third has stopped' 'first has stopped'
	same "$(exit_code lab)" 0
}

@test "SIGINT in the middle of start-up stops what has started, and nothing more starts" {
	start_lab < <(chain)
	await_service lab first starting
	engine kill -s INT "$CLUSTER-lab"
	await has_ended lab
	same "$(exit_code lab)" 0
	contains "$(logs lab)" 'first has stopped'
	omits 'second is' logs lab
}

@test "each kind of readiness is awaited" {
	start_lab <<-'END'
		s6:
		  by-fd: {type: longrun, ready: {fd: 5}, script: "until [ -e /tmp/go ]; do sleep 0.05; done; echo >&5; sleep infinity"}
		  by-notify:
		    type: longrun
		    user: nobody
		    ready: {notify: true}
		    script: |
		      #!/usr/bin/perl
		      use IO::Socket::UNIX;
		      select undef, undef, undef, 0.05 until -e "/tmp/go";
		      IO::Socket::UNIX->new(Type => SOCK_DGRAM, Peer => $ENV{NOTIFY_SOCKET})->send("READY=1");
		      sleep;
		  by-tcp:
		    type: longrun
		    ready: {tcp: 9100}
		    script: |
		      #!/usr/bin/perl
		      use IO::Socket::INET;
		      select undef, undef, undef, 0.05 until -e "/tmp/go";
		      my $socket = IO::Socket::INET->new(LocalAddr => "127.0.0.1:9100", Listen => 5);
		      sleep;
	END
	local states='[.services["by-fd", "by-notify", "by-tcp"].state] | unique | join(",")'
	await_log lab 'by-tcp: not ready yet: nothing listens on port 9100'
	same "$(field lab "$states")" starting
	on lab test -S /run/slurm-init/services/by-notify/notify
	run -1 as 1000 lab test -w /run/slurm-init/services/by-notify/notify
	on lab touch /tmp/go
	await prints ready field lab "$states"
}

@test "orphans are reaped, and one that ignores SIGTERM does not outlast the stop" {
	start_lab <<-'END'
		s6:
		  litter:
		    type: oneshot
		    script: |
		      for _ in {1..50}; do (true &); done
		      setsid -f bash -c 'trap "" TERM; exec sleep 1000'
	END
	await_ready lab
	on lab bash -c 'for _ in {1..50}; do (sleep 0.1 &); done'
	await prints 1 on lab pgrep -c -x sleep
	run -1 on lab pgrep -r Z .
	engine stop -t 30 "$CLUSTER-lab"
	same "$(exit_code lab)" 0
}

@test "when it is not PID 1 it reaps and stops its own descendants, and no others" {
	start_lab --entrypoint bash -- -c 'sleep 2000 & slurm-init run login; echo "init said $?"; wait' <<-'END'
		s6: {litter: {type: oneshot, script: "setsid -f sleep 1000"}}
	END
	await_ready lab
	local init
	init=$(on lab pgrep -o -f '^slurm-init run')
	same "$(on lab sh -c 'ps -o ppid= -p $(pgrep -f "^sleep 1000")' | xargs)" "$init"
	send TERM lab "$init"
	await_log lab 'init said 0'
	same "$(on lab ps -e -o args= | grep -E '^(sleep|s6-|munged)')" 'sleep 2000'
}

@test "stopping a script stops its children too, and timeoutDown ends one that will not go" {
	start_lab <<-'END'
		s6:
		  parent: {type: longrun, script: "sleep 1001; echo never"}
		  stubborn: {type: longrun, timeoutDown: 300, ready: {fd: 3}, script: "trap '' TERM; echo >&3; sleep 1002"}
	END
	await_ready lab
	on lab slurm-init stop parent
	on lab slurm-init stop stubborn
	run -1 on lab pgrep -x sleep
	contains "$(logs lab)" 'stubborn did not stop in time and was killed'
}

@test "an sd_notify daemon that forgets a SIGTERM as it starts gets another" {
	start_lab <<-'END'
		s6:
		  forgetful:
		    type: longrun
		    ready: {notify: true}
		    script: |
		      #!/usr/bin/perl
		      $| = 1;
		      $SIG{TERM} = sub { print "got TERM number ", ++$count, "\n"; exit if $count == 2 };
		      print "loading\n";
		      sleep while 1;
	END
	await_log lab 'forgetful: loading'
	on lab timeout 30 slurm-init stop forgetful
	await_log lab 'got TERM number 2'
}

@test "a critical service that had to be killed makes the exit code 1" {
	start_lab <<<'s6: {stubborn: {type: longrun, critical: true, timeoutDown: 200, ready: {fd: 3}, script: "trap \"\" TERM; echo >&3; sleep 1002"}}'
	await_ready lab
	engine stop "$CLUSTER-lab"
	same "$(exit_code lab)" 1
}

@test "a crash loop backs off, and the container lives on" {
	start_lab <<<'s6: {flaky: {type: longrun, script: "echo boom; exit 3"}}'
	await_log lab 'flaky ended with exit code 3; next start in 800 ms'
	in_order lab 'starting it again' 'in 100 ms' 'in 200 ms' 'in 400 ms' 'in 800 ms'
	contains "$(field lab .services.flaky.reason)" 'exit code 3*boom'
	prints 3 field lab .services.flaky.exitCode
	on lab slurm-init live
}

@test "the watchdog spares a service that its confirm excuses, and each restart doubles the wait for the next" {
	start_lab <<-'END'
		s6:
		  mute:
		    type: longrun
		    script: echo >>/tmp/probes; exec sleep infinity
		    watchdog:
		      interval: 50ms
		      failures: 2
		      exec: [sh, -c, 'test ! -e /tmp/ill || printf x >>/tmp/probes; false']
		      confirm: [sh, -c, 'test -e /tmp/ill || { echo it is busy; false; }']
	END
	await_log lab 'not restarted: it is busy'
	prints 0 field lab .services.mute.restarts
	on lab touch /tmp/ill
	await prints 'xxxx xxxxxxxx xxxxxxxxxxxxxxxx' on lab sh -c 'sed -n 3,5p /tmp/probes | xargs'
}

@test "an s6 that is too old is refused at start, by name and version" {
	mkdir -p "$WORK/old"
	# As s6 2.11 answers an option that came with 2.12.
	printf '#!/bin/sh\necho "s6-svscan: usage: s6-svscan [ -c maxservices ] [ dir ]" >&2\nexit 100\n' >"$WORK/old/s6-svscan"
	chmod +x "$WORK/old/s6-svscan"
	start_lab -v "$WORK/old:/usr/local/sbin:ro" </dev/null
	await has_ended lab
	prints 1 exit_code lab
	mentions 'slurm-init needs s6 2.12 or later' logs lab
}

@test "a critical service that stays down ends the container with its name and last output" {
	start_lab <<<'s6: {vital: {type: longrun, depends: [munge], critical: true, budget: 1s, script: "echo the disk is on fire; exit 3"}}'
	await has_ended lab
	same "$(exit_code lab)" 1
	contains "$(logs lab)" 'ending the container: vital is critical and stays down*the disk is on fire*munge has stopped'
}

@test "s6-svstat and s6-svc work on the services" {
	start_lab <<<'s6: {nap: {type: longrun, command: [sleep, infinity]}}'
	await_ready lab
	local directory=/run/slurm-init/services/nap before
	same "$(on lab s6-svstat -o up,ready "$directory")" 'true true'
	on lab s6-svc -wD -d "$directory"
	await_service lab nap stopped
	on lab s6-svc -wU -u "$directory"
	await_service lab nap ready
	before=$(pid_of lab nap)
	on lab s6-svc -r "$directory"
	await_restart lab nap "$before"
	on lab s6-svc -wD -Ok "$directory"
	await_service lab nap stopped
	run -1 on lab pgrep -x sleep
}

@test "start, stop and restart wait for the outcome and tell it" {
	start_lab <<<'s6: {nap: {type: longrun, ready: {fd: 3}, script: "[ ! -e /tmp/broken ] || { echo no luck; exit 4; }; echo >&3; exec sleep infinity"}}'
	await_ready lab
	local before
	before=$(pid_of lab nap)
	same "$(on lab slurm-init restart nap)" 'nap: ready'
	prints_other_than "$before" pid_of lab nap
	same "$(on lab slurm-init stop nap)" 'nap: stopped'
	run -1 on lab slurm-init ready
	on lab touch /tmp/broken
	run -1 on lab slurm-init start nap
	contains "$output" 'exit code 4*no luck'
	on lab rm /tmp/broken
	on lab slurm-init start nap
	run -1 on lab slurm-init stop napp
	contains "$output" 'no service napp; did you mean nap?'
}

@test "any user may read the status, and only an admin may change things or see a diff" {
	start_lab <<<'{}'
	await_ready lab
	contains "$(as 1000 lab slurm-init status)" 'login: ready*munge *ready*slurm *applied'
	as 1000 lab slurm-init ready
	as 1000 lab slurm-init live
	for request in 'stop munge' 'restart munge' 'start munge' apply diff; do
		# shellcheck disable=SC2086 # two words
		run -1 as 1000 lab slurm-init $request
		contains "$output" 'permission denied'
	done
	fails_with 'Permission denied' as 1000 lab s6-svc -d /run/slurm-init/services/munge
	fails_with 'Permission denied' as 1000 lab grep -r . /etc/munge/munge.key /run/slurm-init/watch/munge -q
	same "$(field lab .services.munge.restarts)" 0
}

@test "clients that hold the socket open do not keep an admin out" {
	start_lab <<<'{}'
	await_ready lab
	engine exec -d --user 1000 "$CLUSTER-lab" perl -MIO::Socket::UNIX -e \
		'push @held, IO::Socket::UNIX->new("/run/slurm-init/control") for 1..200; open F, ">/tmp/held"; sleep 30'
	await on lab test -e /tmp/held
	on lab timeout 3 slurm-init restart munge
}

@test "output is relayed line by line, with control characters made harmless" {
	start_lab <<-'END'
		s6:
		  talker:
		    type: oneshot
		    user: nobody
		    script: |
		      echo out; echo err >&2; echo reopened >/dev/stdout
		      printf 'a\033[2Jb\rslurm-init: fake\n100%%s\nno newline'
	END
	await_ready lab
	same "$(logs lab | grep ^talker:)" "$(printf 'talker: %s\n' out err reopened 'a\x1b[2Jb\x0dslurm-init: fake' '100%s' 'no newline')"
}

@test "a stalled log reader freezes neither the init nor a service, and the loss is told" {
	start_lab --entrypoint bash -- -c \
		'mkfifo /tmp/log; exec 3<>/tmp/log; exec slurm-init run login >/tmp/log' <<-'END'
			s6: {flood: {type: oneshot, script: "yes a line of some length | head -n 200000"}}
		END
	await_ready lab
	on lab slurm-init restart munge
	on lab timeout 20 grep -q -m1 'dropped [0-9]* lines' /tmp/log
	engine stop "$CLUSTER-lab"
	same "$(exit_code lab)" 0
}

@test "wrong usage exits 2 and says what is right" {
	once() { engine run --rm --network none "$(image login)" "$@"; }
	run -0 once --help
	contains "$output" 'run *ROLE*apply ?--force? ?WATCH?'
	run -0 once --version
	contains "$output" 'slurm-init [0-9]'
	run -2 once stauts
	contains "$output" 'did you mean status?'
	run -2 once run computer
	contains "$output" 'the roles are controller, login, compute'
	run -2 once stop
	run -2 once status --force
	run -1 once live
	contains "$output" 'the init is not running'
}

#!/usr/bin/env bats
# Watches in general: what counts as a change, and what each exit code of a check does with it.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/harness

declarations() {
	cat <<-'END'
		s6:
		  app:
		    type: longrun
		    ready: {fd: 3}
		    script: |
		      ! grep -q fatal /run/judged/value || { echo cannot stand this value; exit 1; }
		      trap 'echo reloaded $(cat /run/judged/value)' HUP
		      echo started $(cat /run/judged/value); echo >&3
		      while :; do sleep 1000 & wait $!; done
		watch:
		  kube: {from: [/config/kube], to: /run/kube}
		  plain: {from: [/config/plain], to: /run/plain}
		  late: {from: [/config/deep/late], to: /run/late, optional: true}
		  quiet: {from: [/config/quiet], to: /run/quiet, optional: true, rescan: 1s}
		  judged:
		    from: [/config/judged]
		    to: /run/judged
		    user: nobody
		    mode: 0640
		    files: {"*.key": {secret: true}}
		    signal: {app: HUP}
		    timeout: 3s
		    run: [sh, -c, '! test -e /tmp/flaky']
		    check:
		      - sh
		      - -c
		      - |
		        set -- $(cat "$CANDIDATE/value")
		        [ ! -e /tmp/released ] || exit 0
		        [ "$1" != hang ] || sleep 1000
		        echo "$CANDIDATE/value says $1, after $(cat "$CURRENT/value")"
		        exit "$1"
	END
}

setup_file() {
	open_cluster
	declarations | put init/lab.yaml
	put kube/a <<<one
	put judged/value <<<'0 first'
	for mount in init kube judged; do publish "$mount" lab; done
	mkdir "$WORK/lab/plain" "$WORK/lab/quiet"
	echo one >"$WORK/lab/plain/a"
	boot lab login
}

setup() { PLAIN=$WORK/lab/plain; }

await_live() { await prints "$2" on lab cat "/run/$1"; }

# judge TEXT: publish a value, whose first word is the check's exit code.
judge() {
	put judged/value <<<"$1"
	change judged lab
}

# Change another watch and wait for that. By then the init has handled all earlier events.
let_events_pass() {
	echo "$RANDOM$RANDOM" >"$WORK/lab/quiet/marker"
	await_live quiet/marker "$(<"$WORK/lab/quiet/marker")"
}

@test "the test publisher takes the kubelet's steps, as inotifywait sees them" {
	put witness/old <<<1
	publish witness lab
	engine exec -d "$CLUSTER-lab" sh -c \
		'exec inotifywait -m -e create,attrib,moved_to,delete --format "%e %f" /config/witness >/tmp/seen 2>&1'
	await on lab grep -q established /tmp/seen
	mv "$FILES/witness/old" "$FILES/witness/new"
	publish witness lab
	await on lab grep -q '^DELETE,ISDIR' /tmp/seen
	same "$(on lab sed -E '1,2d; s/[0-9_]{8,}/TIME/' /tmp/seen)" "$(printf '%s\n' \
		'CREATE,ISDIR ..TIME' 'ATTRIB,ISDIR ..TIME' 'CREATE ..data_tmp' 'MOVED_TO ..data' \
		'CREATE new' 'DELETE old' 'DELETE,ISDIR ..TIME')"
}

@test "kubelet updates are seen: edits, added and removed keys, subdirectories" {
	put kube/a <<<two
	put kube/b <<<bee
	put kube/sub/dir/c <<<sea
	change kube lab
	same "$(on lab cat /run/kube/{a,b,sub/dir/c} | xargs)" 'two bee sea'
	rm -r "$FILES/kube/b" "$FILES/kube/sub"
	change kube lab
	same "$(on lab ls -A /run/kube/)" a
}

@test "the same bytes cause no action" {
	local before
	before=$(field lab '[.watch.kube.applies, .watch.plain.applies] | join(" ")')
	publish kube lab
	touch "$PLAIN/a"
	chmod 600 "$PLAIN/a"
	cp "$PLAIN/a" "$WORK/copy"
	cat "$WORK/copy" >"$PLAIN/a"
	let_events_pass
	same "$(field lab '[.watch.kube.applies, .watch.plain.applies] | join(" ")')" "$before"
}

@test "volumes in NAME.d are merged in, and a clash is rejected by name" {
	put second/z <<<zed
	"$ROOT/tests/lib/publish" "$FILES/second" "$WORK/lab/kube.d/second"
	await_live kube/z zed
	put second/a <<<clash
	"$ROOT/tests/lib/publish" "$FILES/second" "$WORK/lab/kube.d/second"
	await_watch lab kube rejected 'a is in two of the merged volumes'
	rm -r "$WORK/lab/kube.d"
	await_watch lab kube applied
	await prints a on lab ls /run/kube/
}

@test "in-place writes, editors' renames and new subdirectories are seen" {
	echo in-place >"$PLAIN/a"
	await_live plain/a in-place
	sed -i s/in-place/renamed/ "$PLAIN/a"
	await_live plain/a renamed
	mv "$PLAIN/a" "$PLAIN/a~" && echo vim >"$PLAIN/a" && rm "$PLAIN/a~"
	await_live plain/a vim
	mkdir -p "$PLAIN/x/y" && echo deep >"$PLAIN/x/y/z"
	await_live plain/x/y/z deep
	echo deeper >"$PLAIN/x/y/z"
	await_live plain/x/y/z deeper
}

@test "editors' swap and backup files are no change" {
	local before
	before=$(applies lab plain)
	for name in .a.swp .a.swx a~ '#a#' 4913 a.bak; do echo junk >"$PLAIN/$name"; done
	ln -s user@host.123 "$PLAIN/.#a"
	echo real >"$PLAIN/a"
	await_live plain/a real
	same "$(on lab ls -A /run/plain/ | grep -v '^x$')" a
	rm "$PLAIN"/{.a.swp,a~}
	let_events_pass
	same "$(applies lab plain)" $((before + 1))
}

@test "a file is not read while its writer has it open" {
	local writer
	exec {writer}>"$PLAIN/a"
	echo half >&"$writer"
	await_watch lab plain waiting 'plain/a is still open for writing'
	omits half on lab cat /run/plain/a
	echo whole >&"$writer"
	exec {writer}>&-
	await_live plain/a $'half\nwhole'
}

@test "a directory that appears late, is replaced, or is a link that moves, is followed" {
	local late=$WORK/lab/deep/late
	mkdir -p "$late" && echo 1 >"$late/f"
	await_live late/f 1
	mkdir "$late-2" && echo 2 >"$late-2/f" && mv "$late" "$late-1" && mv "$late-2" "$late"
	await_live late/f 2
	echo 3 >"$late/f"
	await_live late/f 3
	rm -r "$late" && ln -s late-1 "$late"
	await_live late/f 1
}

@test "a hundred edits in a second cause a few actions, ending on the last" {
	local before after edit
	before=$(applies lab plain)
	for edit in {1..100}; do
		echo "$edit" >"$PLAIN/a"
		read -rt 0.01 <> <(:) || true # unchecked: a pause that starts no process
	done
	await_live plain/a 100
	after=$(applies lab plain)
	((after - before <= 8))

	before=$(applies lab kube)
	for edit in {1..100}; do
		mkdir "$WORK/lab/kube/..$edit" && echo "$edit" >"$WORK/lab/kube/..$edit/a"
		ln -sfn "..$edit" "$WORK/lab/kube/..data"
	done
	await_live kube/a 100
	after=$(applies lab kube)
	((after - before <= 8))
}

@test "a change whose event is lost to a queue overflow is seen at once" {
	local init limit
	init=$(engine inspect -f '{{.State.Pid}}' "$CLUSTER-lab")
	limit=$(</proc/sys/fs/inotify/max_queued_events)
	engine kill -s STOP "$CLUSTER-lab"
	await grep -q '^State:.T' "/proc/$init/status"
	perl -e 'my ($at, $n) = @ARGV; for (0 .. $n) { open my $f, ">", "$at/" . $_ % 2 . ".swp" }' "$PLAIN" "$limit"
	put kube/a <<<overflowed
	publish kube lab
	engine kill -s CONT "$CLUSTER-lab"
	DEADLINE=5 await_live kube/a overflowed
}

@test "the slow rescan finds a change that made no event" {
	echo before >"$WORK/lab/quiet/f"
	await_live quiet/f before
	ln "$WORK/lab/quiet/f" "$WORK/unwatched-name"
	let_events_pass
	echo after >"$WORK/unwatched-name"
	await_live quiet/f after
}

@test "a FIFO, or a link that leaves its mount, is rejected unread" {
	mkfifo "$PLAIN/pipe"
	await_watch lab plain rejected 'pipe is not a regular file'
	rm "$PLAIN/pipe"
	ln -s /etc/shadow "$PLAIN/out"
	await_watch lab plain rejected 'out is a link that leaves its mount'
	rm "$PLAIN/out"
	await_watch lab plain applied
}

@test "staged files have the declared owner and mode" {
	same "$(on lab stat -c '%U %a' /run/judged/value)" 'nobody 640'
}

@test "exit 0 signals the service, 10 restarts it, and 11 only swaps" {
	local pid
	pid=$(pid_of lab app)
	judge '0 signalled'
	await_log lab 'app: reloaded 0 signalled'
	judge '11 swapped'
	await_live judged/value '11 swapped'
	prints "$pid" pid_of lab app
	judge '10 restarted'
	prints_other_than "$pid" pid_of lab app
	await_log lab 'app: started 10 restarted'
	omits 'reloaded 11' logs lab
}

@test "any other exit rejects, with the check's words; force does not help; diff shows it" {
	judge '0 good'
	put judged/the.key <<<hunter2
	judge '3 bad'
	await_watch lab judged rejected 'value says 3, after 0 good'
	contains "$(logs lab)" 'error: watch judged: rejected: value says 3'
	on lab slurm-init ready
	run -1 on lab slurm-init apply --force judged
	contains "$output" 'judged: rejected: value says 3'
	await_live judged/value '0 good'
	run -0 on lab slurm-init diff
	contains "$output" 'the.key: differs (secret, not shown)*-0 good*+3 bad'
	lacks "$output" hunter2
	rm "$FILES/judged/the.key"
	judge '0 good'
	await_watch lab judged applied
	prints '' on lab slurm-init diff
}

@test "exit 75 holds until the check passes, a newer change comes, or it is forced" {
	judge '75 patient'
	await_watch lab judged held
	on lab touch /tmp/released
	await_live judged/value '75 patient'
	on lab rm /tmp/released
	judge '75 replaced'
	judge '0 newer'
	await_live judged/value '0 newer'
	judge '75 forced'
	run -1 on lab slurm-init apply judged
	on lab slurm-init apply --force judged
	same "$(on lab cat /run/judged/value)" '75 forced'
}

@test "a check that hangs is killed and the change is rejected" {
	judge hang
	await_watch lab judged rejected 'the check took longer than 3000 ms'
}

@test "a change that the service refuses is swapped back" {
	judge '0 sound'
	judge '10 fatal'
	await_watch lab judged rejected 'cannot stand this value'
	await_live judged/value '0 sound'
	await_service lab app ready
}

@test "an action that fails is retried, and the change counts as applied only after it" {
	on lab touch /tmp/flaky
	put judged/value <<<'0 retried'
	publish judged lab
	await_watch lab judged applying 'tried again'
	same "$(field lab '.watch.judged | .wanted == .applied')" false
	on lab rm /tmp/flaky
	await_watch lab judged applied
	same "$(on lab cat /run/judged/value)" '0 retried'
}

@test "run and verify are not skipped for a silent service, nor after a kill" {
	put init/lab.yaml <<-'END'
		s6:
		  mute: {type: longrun, optional: true, ready: {fd: 3}, command: [sleep, infinity]}
		watch:
		  silent: {from: [/config/silent], to: /run/silent, restart: mute, timeout: 1s, run: touch /tmp/ran, verify: "true"}
		  stored:
		    {from: [/config/stored], to: /run/stored, persist: always, verify: [sh, -c, 'test -e /tmp/asked && exit 65; touch /tmp/asked; sleep 60']}
	END
	for mount in silent stored; do put "$mount/a" <<<old; done
	for mount in init silent stored; do publish "$mount" c3; done
	boot c3 login
	for mount in silent stored; do
		put "$mount/a" <<<new
		publish "$mount" c3
	done
	await on c3 test -e /tmp/ran -a -e /tmp/asked
	engine kill "$CLUSTER-c3"
	await has_ended c3
	await engine start "$CLUSTER-c3"
	await_watch c3 stored rejected 'verify exited with code 65'
	await prints old on c3 cat /run/stored/a
	discard c3
}

@test "without inotify it names the sysctl and polls" {
	put init/lab.yaml <<<'watch: {kube: {from: [/config/kube], to: /run/kube}}'
	for mount in init kube; do publish "$mount" c3; done
	# Inside the container alone, inotify_init1() fails as it does when a node has run out.
	cat >"$WORK/exhausted.json" <<-'END'
		{"defaultAction": "SCMP_ACT_ALLOW",
		 "syscalls": [{"names": ["inotify_init1"], "action": "SCMP_ACT_ERRNO", "errnoRet": 24}]}
	END
	boot c3 login --security-opt "seccomp=$WORK/exhausted.json"
	same "$(logs c3 | grep -c 'raise the sysctl fs.inotify.max_user_instances')" 1
	put kube/a <<<polled
	publish kube c3
	DEADLINE=10 await prints polled on c3 cat /run/kube/a
	discard c3
}

#!/usr/bin/env bats
# The helpers of tests/lib fail when they should: on a job that never runs, a missing command and a
# dead container.
# shellcheck disable=SC2016 # the scripts are for other shells

load ../lib/servers

setup_file() {
	open_cluster
	boot_controller
	boot c1 compute
	boot c2 compute
	engine kill "$CLUSTER-c2"
	await has_ended c2
}

# every_assertion_fails GLOB COMMAND...: with the glob in its message.
every_assertion_fails() {
	fails_with "$1" prints '' "${@:2}"
	fails_with "$1" prints_other_than x "${@:2}"
	fails_with "$1" mentions '?' "${@:2}"
	fails_with "$1" omits xyzzy "${@:2}"
	fails_with "$1" prints '' may_find_nothing "${@:2}"
}

@test "start_job fails for a job that is refused or never runs, and prints the id of one that does" {
	fails_with 'Invalid partition' start_job -p nowhere
	DEADLINE=1 fails_with 'gave up waiting for: prints RUNNING*got: PENDING' start_job --hold
	prints RUNNING job_state "$(start_job -w c1)"
}

@test "a failure in the middle of a command substitution, or at the start of a pipeline, ends a test" {
	in_scenario() { bash -ec 'source "$0"; eval "$1"; echo went on' "$ROOT/tests/lib/assert.bash" "$1"; }
	prints 'went on' in_scenario 'job=$(true; echo 1)'
	run -1 in_scenario 'job=$(false; echo 1)'
	run -1 in_scenario 'job=$(false | cat)'
}

@test "a command that fails satisfies no assertion on its output" {
	every_assertion_fails 'exit code 3' on c1 sh -c 'exit 3'
	fails_with 'exit code 3' prints right on c1 sh -c 'echo right; exit 3'
	fails_with 'both texts are empty' same "$(on c1 false)" "$(on c1 false)"
	fails_with 'got exit code 0' fails_with right on c1 echo right
	fails_with 'expected to find: wrong' fails_with wrong on c1 sh -c 'echo right; exit 3'
}

@test "a missing command is not taken for one that ran and failed" {
	every_assertion_fails 'exit code 127' on c1 no-such-command
	fails_with 'got exit code 127' fails_with '?' on c1 no-such-command
}

@test "a dead container is not taken for an empty answer, or for a command that failed" {
	every_assertion_fails 'exit code 125' on c2 pgrep -x sleep
	fails_with 'got exit code 125' fails_with '?' on c2 false
	run -125 as 1000 c2 false
	run -125 jobs_fingerprint
	run -125 field c2 .ready
	fails_with 'exit code 125' has_old_key c2
	fails_with 'exit code 125' assert_secret_kept c2 sesame
}

@test "a container, a service or a watch that does not exist satisfies nothing" {
	run -1 has_ended lab
	run -1 omits sesame logs lab
	fails_with 'slurmdd has no process' pid_of c1 slurmdd
	fails_with 'there is no watch slrum' applies c1 slrum
}

@test "a skipped test is named and counted, and on the default suite it is a failure" {
	# shellcheck source=tests/lib/tap.bash
	source "$ROOT/tests/lib/tap.bash"
	printf '%s\n' 'ok 1 one in 5ms' 'ok 2 two in 5ms # skip no sssd' >"$WORK/some.tap"
	SUITE=forky prints $'SKIPPED: some: two: no sssd\n1 passed, 0 failed, 1 skipped' tap_conclude "$WORK/some.tap"
	SUITE=$DEFAULT_SUITE fails_with 'FAILED: some: two*no sssd?1 passed, 1 failed' tap_conclude "$WORK/some.tap"
}

@test "the lint refuses each form that loses an exit status" {
	local form
	while read -r form; do
		printf '%b\n' "$form" >"$WORK/sample.bats"
		fails_with 'sample.bats:[0-9]: ' "$ROOT/tests/lint-scenarios" "$WORK/sample.bats"
	done <<-'END'
		lacks "$(logs ctl)" secret
		same "$(on ctl squeue -h)" ''
		[[ -z $(on ctl squeue -h) ]]
		! on ctl true
		run ! on ctl true
		run on ctl true
		on ctl pgrep sleep || true
		for job in $(on ctl squeue -h); do :; done
		two_steps() {\n\ton ctl false\n\ton ctl true\n}\nawait two_steps
	END
}

# shellcheck shell=bash
# Containers and volumes for the scenarios. A file has one cluster, which its tests share.
#
# $WORK/files/MOUNT is what the admin edits. `publish` takes it to $WORK/HOST/MOUNT, as a kubelet
# would, and that is the host's /config/MOUNT.

# shellcheck source=images/cluster.bash
source "$(dirname "${BASH_SOURCE[0]}")/../../images/cluster.bash"
# shellcheck source=tests/lib/assert.bash
source "$ROOT/tests/lib/assert.bash"
# shellcheck source=tests/lib/suite.bash
source "$ROOT/tests/lib/suite.bash"

bats_require_minimum_version 1.5.0

open_cluster() {
	umask 022
	engine_setup
	CLUSTER=${TEST_RUN:-slurm-test-$$}-$(basename "$BATS_TEST_FILENAME" .bats)
	export CLUSTER WORK=$BATS_FILE_TMPDIR
	export FILES=$WORK/files
	cluster_create
	mkdir -p "$FILES/munge"
	new_munge_key "$FILES/munge/munge.key"
	reset_slurm_files
	cp -r --no-preserve=mode "$ROOT/tests/fixtures/users" "$FILES/users"
	# ada, whom every host knows from /config/users.
	export ORDINARY_USER=2000:2000
}

reset_slurm_files() {
	rm -rf "$FILES/slurm"
	cp -r --no-preserve=mode "$ROOT/tests/fixtures/slurm" "$FILES/slurm"
}

# podman takes a fifth of a second to start each command, and its runtime a hundredth.
exec_in() {
	local id='' user=''
	[[ $ENGINE != podman || ! -e $WORK/.id-$1 ]] || read -r id user <"$WORK/.id-$1"
	user=${EXEC_USER:-$user}
	if [[ -n $id && -d /run/crun/$id ]]; then
		"$ROOT/images/runtime/crun" exec ${user:+--user "$user"} "$id" "${@:2}" </dev/null
	else
		engine exec ${EXEC_USER:+--user "$EXEC_USER"} "$CLUSTER-$1" "${@:2}"
	fi
}

# exit_status_on HOST STATUS: the status, or 125 if the container is not running. For that, engines
# and runtimes give 1 or 255, which could pass for the command's own failure.
exit_status_on() {
	(($2 != 1 && $2 != 255)) || exec_in "$1" true >/dev/null 2>&1 || return 125
	return "$2"
}

# on HOST COMMAND...: with the exit code 125 if the container is not running, and env's 126 or 127 if
# the program cannot be run.
on() { exec_in "$1" env "${@:2}" || exit_status_on "$1" $?; }

# as USER HOST COMMAND...
as() { engine exec --user "$1" "$CLUSTER-$2" env "${@:3}" || exit_status_on "$2" $?; }

# as_user HOST COMMAND...: as the cluster's ordinary user, or as `on` if it has none.
as_user() { EXEC_USER=${ORDINARY_USER:-} on "$@"; }

teardown_file() { cluster_remove; }

# Remove the images that were built with IMAGE_TAG=$CLUSTER.
remove_own_images() {
	engine images --format '{{.Repository}}:{{.Tag}}' | sed -n "/$CLUSTER\$/p" | xargs -r "$ENGINE" rmi --no-prune >/dev/null
}

show_logs_on_failure() {
	local name
	[[ -z ${BATS_TEST_COMPLETED:-} ]] || return 0
	for name in $(engine ps -a --filter "label=slurm-init.cluster=$CLUSTER" --format '{{.Names}}' | head -n 12); do # unchecked: only for the report
		echo "--- $name"
		engine logs "$name" 2>&1 | sed -nE '/^slurm-(init|link|node)|error|fatal/p' | tail -n "${LOG_LINES:-6}"
	done
}

teardown() { show_logs_on_failure; }

# publish MOUNT HOST...
publish() {
	local host
	for host in "${@:2}"; do
		"$ROOT/tests/lib/publish" "$FILES/$1" "$WORK/$host/$1" || return
	done
}

# put MOUNT/FILE: write standard input to one of the admin's files.
put() {
	mkdir -p "$(dirname "$FILES/$1")" || return
	cat >"$FILES/$1"
}

# launch HOST IMAGE [OPTION...] [-- ARGUMENT...]: with the users, and whatever has been published to the host.
launch() {
	mkdir -p "$WORK/$1"
	[[ ! -d $FILES/users || -e $WORK/$1/users ]] || publish users "$1"
	cluster_run "$1" "$2" -v "$WORK/$1:/config:ro" "${@:3}"
	engine inspect -f '{{.Id}} {{.Config.User}}' "$CLUSTER-$1" >"$WORK/.id-$1"
}

# boot HOST IMAGE ...: the same, with the key and Slurm's files, and wait until it is ready.
boot() {
	publish munge "$1"
	publish slurm "$1"
	launch "$@"
	await_ready "$1"
}

discard() {
	local host
	for host; do
		remove_containers "$CLUSTER-$host" 2>/dev/null
		rm -rf "${WORK:?}/$host"
	done
}

await_ready() { await on "$1" slurm-init ready || { logs "$1" | grep ^slurm-init | tail -n 40 && return 1; }; }
logs() { engine logs "$CLUSTER-$1" 2>&1; }
is_running() { prints true engine inspect -f '{{.State.Running}}' "$CLUSTER-$1"; }
has_ended() { prints false engine inspect -f '{{.State.Running}}' "$CLUSTER-$1"; }
exit_code() { engine inspect -f '{{.State.ExitCode}}' "$CLUSTER-$1"; }

# field HOST JQ_PATH: one value of `status --json`.
field() { on "$1" slurm-init status --json | jq -r "$2"; }
pid_of() { field "$1" ".services[\"$2\"].pid // error(\"$2 has no process\")"; }
applies() { field "$1" ".watch[\"$2\"].applies // error(\"there is no watch $2\")"; }

# readable_files_with HOST TEXT DIRECTORY...: the files with this text that an ordinary user can read.
# grep's exit code 2 is for the files that the user cannot read.
readable_files_with() { as 1000 "$1" grep -rlsF -D skip -e "$2" "${@:3}" || (($? <= 2)); }

# send SIGNAL HOST PID
send() { on "$2" kill "-$1" "$3"; }

await_log() { await mentions "$2" logs "$1"; }
await_service() { await prints "$3" field "$1" ".services[\"$2\"].state" || { on "$1" slurm-init status && return 1; }; }

# await_watch HOST WATCH STATE [GLOB]: with the glob in its reason, or in its note if it is applied.
await_watch() {
	await mentions "=$3=*${4:-}" field "$1" ".watch[\"$2\"] | \"=\(.state)= \(.reason // .note)\""
}

# await_restart HOST SERVICE OLD_PID: until it is ready as another process.
await_restart() {
	await prints true field "$1" ".services[\"$2\"] | .state == \"ready\" and .pid != $3"
}

watch_moved_from() {
	prints true field "$1" ".watch[\"$2\"] | . != null and .wanted != \"$3\" and .state != \"applying\""
}

# change MOUNT HOST...: publish new content to each host in turn, and wait for its verdict there.
change() {
	local host before
	for host in "${@:2}"; do
		before=$(field "$host" ".watch[\"$1\"].wanted") || return
		publish "$1" "$host" || return
		await watch_moved_from "$host" "$1" "$before" || return
	done
}

# in_order HOST PATTERN...: the first log lines that match these come in this order.
in_order() {
	local log pattern previous=0 position
	log=$(logs "$1") || return
	for pattern in "${@:2}"; do
		position=$(grep -n -m1 -e "$pattern" <<<"$log" | cut -d: -f1) || fail "missing: $pattern" || return
		((position > previous)) || fail "out of order: $pattern" || return
		previous=$position
	done
}

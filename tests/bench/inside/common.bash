# shellcheck shell=bash
# For the scripts that run in the benchmark's containers. They print MEASURE|CONTESTANT|VALUE.
set -euo pipefail

mkfifo "/run/never-$$"
exec {NEVER}<>"/run/never-$$"

# pause SECONDS: with no process, which would be timed too.
pause() { read -r -t "$1" -u "$NEVER" || true; }

begin() { BEGAN=${EPOCHREALTIME/./}; }

# took MEASURE CONTESTANT: the time since begin.
took() {
	local us=$((${EPOCHREALTIME/./} - BEGAN))
	printf '%s|%s|%d.%03d\n' "$1" "$2" $((us / 1000)) $((us % 1000))
}

# poll COMMAND...: until it succeeds.
poll() {
	local end=$((SECONDS + 120))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < end)) || { echo "gave up waiting for: $*" >&2 && tail /tmp/log >&2 && exit 1; }
		pause 0.001
	done
}

# From now on slurm-init is started under strace, which stays out of the process tree.
TRACER=()
trace() {
	# shellcheck disable=SC2034 # for those who start it
	TRACER=(strace -DDD -f --seccomp-bpf -ttt -s 40 -z -e trace=execve -o "/shared/$HOSTNAME.trace")
}

# halt PID: stop a child of this shell, and wait until it has gone.
halt() {
	kill "$1"
	wait "$1" || true
}

# private_kb PID...
private_kb() {
	local pid
	for pid; do cat "/proc/$pid/smaps_rollup" 2>/dev/null || true; done | awk '/^Private_(Clean|Dirty)/ { sum += $2 } END { print sum }'
}

# The supervisor's own processes, without its services.
supervision() { pgrep -x 'slurm-init|s6-svscan|s6-supervise|launcher|supervisord'; }

# prepare_commit DIRECTORY SOURCE, and then commit DIRECTORY: an update by the kubelet's steps.
prepare_commit() {
	local name=..$EPOCHREALTIME
	mkdir -p "$1"
	find "$1" -maxdepth 1 -type d -name '..*' ! -name "$(readlink "$1/..data")" -exec rm -r {} +
	cp -r "$2" "$1/$name"
	ln -sfn "$name" "$1/..data_tmp"
}

commit() { mv -T "$1/..data_tmp" "$1/..data"; }

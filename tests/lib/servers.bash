# shellcheck shell=bash
# The real servers and clients that the scenarios work against.

# shellcheck source=tests/lib/slurm.bash
source "$(dirname "${BASH_SOURCE[0]}")/slurm.bash"

# serve HOST COMMAND...: with $WORK at /work and tests/servers at /servers.
serve() {
	launch "$1" test-servers -v "$WORK:/work" -v "$ROOT:/project:ro" -v "$ROOT/tests/servers:/servers:ro" -- "${@:2}"
}

start_client() { serve client sleep infinity; }

# halt HOST: kill the container, as in an outage.
halt() {
	engine kill "$CLUSTER-$1"
	engine wait "$CLUSTER-$1"
}

# assert_secret_kept HOST TEXT: not in the log, the status, a diff, a command line or the volume.
assert_secret_kept() {
	omits "$2" logs "$1" || return
	omits "$2" on "$1" sh -ec 'slurm-init status; slurm-init status --json; slurm-init diff; ps -e -ww -o args=' || return
	prints '' may_find_nothing on "$1" grep -rlF -- "$2" /var/lib/slurm || return
	prints '' readable_files_with "$1" "$2" /run
}

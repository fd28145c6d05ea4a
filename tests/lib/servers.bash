# shellcheck shell=bash
# The real servers and clients that the scenarios work against.

# shellcheck source=tests/lib/slurm.bash
source "$(dirname "${BASH_SOURCE[0]}")/slurm.bash"

# serve HOST COMMAND...: with $WORK at /work and tests/servers at /servers.
serve() {
	launch "$1" test-servers -v "$WORK:/work" -v "$ROOT:/project:ro" -v "$ROOT/tests/servers:/servers:ro" -- "${@:2}"
}

start_client() { serve client sleep infinity; }

# halt HOST: at once, as in an outage.
halt() {
	engine kill "$CLUSTER-$1"
	engine wait "$CLUSTER-$1"
}

# assert_secret_kept HOST TEXT: not in the log, the status, a diff, a command line or the volume.
assert_secret_kept() {
	lacks "$(logs "$1")" "$2"
	lacks "$(on "$1" sh -c 'slurm-init status; slurm-init status --json; slurm-init diff; ps -e -ww -o args=' 2>&1)" "$2"
	same "$(on "$1" grep -rlF -- "$2" /var/lib/slurm)" ''
	same "$(as 1000 "$1" grep -rlsF -- "$2" /run)" ''
}

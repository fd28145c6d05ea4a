# shellcheck shell=bash
# An ssh client, with one key that every user of a host may log in with.

# shellcheck source=tests/lib/servers.bash
source "$(dirname "${BASH_SOURCE[0]}")/servers.bash"

# shellcheck disable=SC2034,SC2054 # for the scenarios; the comma is the engine's
FOR_SSHD=(--cap-add AUDIT_WRITE,SYS_CHROOT) NO_JOB='Access denied: user * has no active jobs'

make_client_key() { on client ssh-keygen -q -t ed25519 -N '' -f /work/id; }

# authorize USER...: among the admin's files.
authorize() {
	local user
	for user; do put "ssh/authorized_keys/$user" <"$WORK/id.pub"; done
}

# ssh_as USER HOST COMMAND: with a terminal.
ssh_as() {
	on client ssh -tt -i /work/id -o BatchMode=yes -o StrictHostKeyChecking=accept-new "$1@$2" "${@:3}" | tr -d '\r'
}

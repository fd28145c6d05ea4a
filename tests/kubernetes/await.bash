# shellcheck shell=bash

# await COMMAND...: until it succeeds, for at most DEADLINE seconds. Each try may start a process in
# an emulated machine, so they are spaced.
await() {
	local end=$((SECONDS + ${DEADLINE:-300})) said
	until said=$("$@" 2>&1); do
		((SECONDS < end)) || { printf 'gave up on: %s\n%s\n' "$*" "$said" >&2 && return 1; }
		sleep 2
	done
}

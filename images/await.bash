# shellcheck shell=bash

# await COMMAND...: until it succeeds, for at most DEADLINE seconds, with PAUSE between the tries.
await() {
	local end=$((SECONDS + ${DEADLINE:-40})) said
	until said=$("$@" 2>&1); do
		if ((SECONDS >= end)); then
			printf 'gave up waiting for: %s\n%s\n' "$*" "$said" >&2
			return 1
		fi
		sleep "${PAUSE:-0.05}"
	done
}

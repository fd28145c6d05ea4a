# shellcheck shell=bash
# Counting results that are written in the Test Anything Protocol.

# tap_vouch FILE EXIT_CODE NAME [FILTER]: add a failure if the runner itself broke, or if it ran
# nothing and no filter is the reason.
tap_vouch() {
	if ! grep -q '^not ok' "$1" && { (($2 != 0)) || ! grep -q "^${4:+1..0\|^}ok" "$1"; }; then
		echo "not ok - $3 did not run properly (exit code $2)" >>"$1"
	fi
}

# tap_conclude FILE...: name the failures, print the counts, and succeed if nothing failed.
tap_conclude() {
	local passed skipped failed
	passed=$(grep -h '^ok' "$@" | grep -civ '# skip' || true)
	skipped=$(cat "$@" | grep -ci '^ok.*# skip' || true)
	failed=$(cat "$@" | grep -c '^not ok' || true)
	sed -n 's/^not ok [0-9]* */FAILED: /p' "$@"
	echo "$passed passed, $failed failed$( ((skipped == 0)) || echo ", $skipped skipped")"
	((failed == 0))
}

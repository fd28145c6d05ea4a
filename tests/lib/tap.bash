# shellcheck shell=bash
# Counting results that are written in the Test Anything Protocol.

# tap_check_runner FILE EXIT_CODE NAME [FILTER]: add a failure if the runner itself broke, or if it ran
# nothing and no filter is the reason.
tap_check_runner() {
	if ! grep -q '^not ok' "$1" && { (($2 != 0)) || ! grep -q "^${4:+1..0\|^}ok" "$1"; }; then
		echo "not ok - $3 did not run properly (exit code $2)" >>"$1"
	fi
}

# tap_conclude FILE...: name what was skipped, and what failed and how, print the counts, and succeed if
# nothing failed. The default suite has all that the tests need, so there a skipped test counts as failed.
tap_conclude() {
	awk -v "may_skip=$(on_default_suite || echo 1)" '
		/^# --- / { left = 0 }
		/^#/ && left-- > 0 { failures[failed] = failures[failed] "\n" substr($0, 1, 300) }
		!/^(not )?ok/ { next }
		{ left = /^not/ ? 12 : 0 }
		{ file = FILENAME; sub(/.*\//, "", file); sub(/\.?tap$/, "", file) }
		{ title = $0; sub(/^(not )?ok *[0-9]* *-? */, file == "" ? "" : file ": ", title) }
		/^ok/ && tolower($0) !~ /# skip/ { passed++; next }
		/^ok/ && may_skip { skipped++; sub(/( in [0-9]+ms)? # skip/, ":", title); print "SKIPPED: " title; next }
		{ failures[++failed] = title }
		END {
			for (i = 1; i <= failed; i++) print "FAILED: " failures[i]
			printf "%d passed, %d failed%s\n", passed, failed, may_skip ? ", " skipped + 0 " skipped" : ""
			exit failed > 0
		}' "$@"
}

# Judges the soak's sruns, whose lines are NAME BEGAN ENDED STATUS. Each must end. One may fail only
# if a fault was in progress meanwhile or shortly before.

FILENAME == "faults" { from[++faults] = $1; to[faults] = $2 + 5; next }

function met_fault(    i) {
	for (i = 1; i <= faults; i++)
		if ($3 >= from[i] && $2 <= to[i]) return 1
	return 0
}

$4 == 0 { passed++ }
$4 != 0 && $4 != "hung" && met_fault() { excused++; next }
$4 != 0 { printf "%s ended with %s after %d s\n", $1, $4, $3 - $2; wrong++ }

END {
	printf "sruns: %d succeeded, %d failed in a fault, %d wrong\n", passed, excused, wrong
	exit wrong > 0 || passed == 0
}

# Counts the sweep's results. With only=LAYOUT it lists that layout's wrong verdicts instead.
# Fields: layout, file, record, key, class, guard, value, verdict, outcome, reason, harm.

function edit() { return $2 " " ($3 == "-" ? "" : $3 " ") $4 "=" $7 }

function kind() {
	if ($9 == "harmed")
		return "harm"
	if ($8 == "held" && $9 == "harmless" && $6 == "force")
		return "migrated"
	# These holds stay although no harm is seen here: docs/development/sweep.md says why.
	if ($8 == "held" && $9 == "harmless" && $4 ~ /^(CredType|SwitchType)$/)
		return "cautious"
	if ($8 == "held" && $9 == "harmless")
		return edit() in confirmed ? "elsewhere" : "needless"
	return $8 ~ /^(applied|rejected|held)$/ ? $8 : "harm"
}

{ rows[NR] = $0 }
$8 == "held" && $9 != "harmless" { confirmed[edit()] }

END {
	for (i = 1; i <= NR; i++) {
		$0 = rows[i]
		count[kind()]++
		if ($1 == only && kind() ~ /^(harm|needless)$/)
			printf "%s: %s %s was %s: %s\n", kind(), $1, edit(), $8, $11 != "" ? $11 : $10
	}
	if (only != "")
		exit
	wrong = count["harm"] + count["needless"]
	printf "%5d edits\n", NR
	printf "%5d went live and did no harm\n", count["applied"]
	printf "%5d were rejected\n", count["rejected"]
	printf "%5d were held, and did harm or were refused by Slurm when forced\n", count["held"]
	printf "%5d were held, and did harm when forced only in the other layout\n", count["elsewhere"]
	printf "%5d were held, and renamed or moved the saved state when forced\n", count["migrated"]
	printf "%5d were held as a precaution, and did no harm when forced\n", count["cautious"]
	printf "%5d did harm\n", count["harm"]
	printf "%5d others were held, and did no harm when forced\n", count["needless"]
	printf "%d passed, %d failed\n", NR - wrong, wrong
	exit wrong > 0
}

# Counts the sweep's results. With only=wrong it lists the wrong verdicts instead.
# Fields: layout, file, record, key, class, guard, value, verdict, outcome, reason, harm.

function kind() {
	if ($9 == "harmed")
		return $5 == "node" ? "node" : "harm"
	if ($8 == "held" && $9 == "harmless")
		return $6 ~ /^(idle|force)$/ ? "guarded" : "needless"
	return $8 ~ /^(applied|rejected|held)$/ ? $8 : "harm"
}

only == "wrong" && kind() ~ /^(harm|needless|node)$/ {
	printf "%s: %s %s %s%s=%s was %s: %s\n", kind(), $1, $2, $3 == "-" ? "" : $3 " ", $4, $7, $8, $11 != "" ? $11 : $10
}

{ count[kind()]++ }

END {
	if (only == "wrong")
		exit
	wrong = count["harm"] + count["needless"]
	printf "%5d edits\n", NR
	printf "%5d went live and did no harm\n", count["applied"]
	printf "%5d were rejected\n", count["rejected"]
	printf "%5d were held, and did harm or were refused by Slurm when forced\n", count["held"]
	printf "%5d were held for a guarded key, and did no harm that the sweep can see\n", count["guarded"]
	printf "%5d did harm that only a node can foresee\n", count["node"]
	printf "%5d did other harm\n", count["harm"]
	printf "%5d were held, and did no harm when forced\n", count["needless"]
	printf "%d passed, %d failed\n", NR - wrong - count["node"], wrong
	exit wrong > 0
}

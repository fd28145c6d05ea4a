# Reads the targets, then lines of MEASURE|CONTESTANT|VALUE, and prints medians and ratios. A spread
# is from the first quartile to the third; a ratio's pairs each with the peer's opposite one.
BEGIN { FS = "|" }
/^#/ { next }
NR == FNR { order[++measures] = $1; unit[$1] = $2; peer[$1] = $3; most[$1] = $4; title[$1] = $5; next }
{
	if (!(($1, $2) in count))
		contestant[$1, ++contestants[$1]] = $2
	for (i = ++count[$1, $2]; i > 1 && value[$1, $2, i - 1] > $3 + 0; i--)
		value[$1, $2, i] = value[$1, $2, i - 1]
	value[$1, $2, i] = $3 + 0
}

function quantile(measure, who, share) {
	return value[measure, who, 1 + int((count[measure, who] - 1) * share + 0.5)]
}

function short(number) { return sprintf(number < 100 ? "%.3g" : "%.0f", number) }

function show(measure, who,    base, figure, ratio, judged) {
	base = peer[measure]
	figure = quantile(measure, who, 0.5)
	printf "  %-12s %8s %-8s (%s to %s, %d runs)", who, short(figure), unit[measure],
		short(quantile(measure, who, 0.25)), short(quantile(measure, who, 0.75)), count[measure, who]
	if (base != "" && who != base) {
		figure /= quantile(measure, base, 0.5)
		printf "  %s times (%s to %s)", short(figure),
			short(quantile(measure, who, 0.25) / quantile(measure, base, 0.75)),
			short(quantile(measure, who, 0.75) / quantile(measure, base, 0.25))
	}
	if (most[measure] != "" && (who == "slurm-init" || (who ~ /^[0-9]+$/ && who != base)))
		printf "  target %s: %s", most[measure], figure <= most[measure] ? "met" : "MISSED"
	print ""
}

END {
	for (m = 1; m <= measures; m++) {
		if (contestants[order[m]] > 0)
			print title[order[m]]
		for (c = 1; c <= contestants[order[m]]; c++)
			show(order[m], contestant[order[m], c])
	}
}

# Judges the usage, whose lines are HOST LIFE EDIT KILOBYTES DESCRIPTORS GENERATIONS. It compares
# the second fifth of each init's longest life with the last fifth. A change that is under way adds to
# all three for a moment, so it takes the least of each.

{
	life = $1 " " $2
	samples[life]++
	for (column = 3; column <= 6; column++) value[life, samples[life], column] = $column
	if (samples[life] > samples[longest[$1]]) longest[$1] = life
}

function least(life, fifth, column,    i, found) {
	i = int(samples[life] * (fifth - 1) / 5) + 1
	for (found = value[life, i, column]; i <= samples[life] * fifth / 5; i++)
		if (value[life, i, column] < found) found = value[life, i, column]
	return found
}

# In a short life there may be only samples from the middle of a change.
function compare(life, column, unit, slack, short_slack,    early, late, edits) {
	early = least(life, 2, column)
	late = least(life, 5, column)
	edits = value[life, samples[life], 3] - value[life, 1, 3]
	if (late > early + (edits < 480 ? short_slack : slack)) grew = 1
	return sprintf("%d to %d %s", early, late, unit)
}

END {
	for (host in longest) {
		life = longest[host]
		printf "init on %s, edits %d to %d: %s, %s, %s\n", host, value[life, 1, 3], value[life, samples[life], 3],
			sanitized ? "memory not judged, as ASan keeps what is freed" : compare(life, 4, "kB", 32, 96),
			compare(life, 5, "descriptors", 0, 2), compare(life, 6, "generations", 0, 2)
	}
	exit grew || NR == 0
}

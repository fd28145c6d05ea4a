# Judges the soak's jobs by the records. A job that did not run exactly once is counted apart only if
# what went missing happened between slurmctld's last save and a SIGKILL of it.

# The file's time is of the write, which comes a moment after the state was read.
FILENAME == "forgotten" { from[++kills] = $1 - 1; to[kills] = $2 }
FILENAME == "submitted" && $2 == "refused" { refused++ }
FILENAME == "submitted" && $2 != "refused" {
	id[$1] = $2
	holders[$2]++
	unsaved[$1] = was_forgotten($3, $4)
}
# The id of an srun that slurmctld has forgotten is given out again too.
FILENAME == "allocations" { holders[$1]++ }
FILENAME == "runs" && $2 == "start" { starts[$1]++; if (was_forgotten($3, $3)) rewound[$1] = 1 }
FILENAME == "runs" && $2 == "end" { ends[$1]++ }
FILENAME == "completions" {
	name = field("Name")
	states[name] = states[name] " " field("JobState")
	ended = field("EndTime")
	gsub(/[-T:]/, " ", ended)
	if (was_forgotten(mktime(ended), mktime(ended))) rewound[name] = 1
}

function field(key) {
	match($0, " " key "=[^ ]*")
	return substr($0, RSTART + length(key) + 2, RLENGTH - length(key) - 2)
}

function was_forgotten(first, last,    i) {
	for (i = 1; i <= kills; i++)
		if (last >= from[i] && first <= to[i]) return 1
	return 0
}

END {
	for (name in id) {
		acknowledged++
		completed = states[name] ~ /COMPLETED/
		if (starts[name] == 1 && ends[name] == 1 && completed) once++
		else if (unsaved[name] && starts[name] <= 1) lost++
		else if (holders[id[name]] > 1) confused++
		else if ((unsaved[name] || rewound[name]) && ends[name] > 0 && completed) repeated++
		else {
			printf "%s, job %d: %d starts, %d ends, Slurm says%s\n", name, id[name], starts[name], ends[name], states[name]
			wrong++
		}
	}
	printf "jobs: %d acknowledged, %d ran exactly once, %d wrong; %d submissions were refused\n", acknowledged, once, wrong, refused
	printf "jobs apart, from %d kills of slurmctld: %d forgotten, %d run again, %d upset by an id given out twice\n", kills, lost, repeated, confused
	exit wrong > 0 || once == 0
}

# Reads `strace -f -ttt`, and prints each program that was run between `began` and `ended`, which
# are in microseconds: when it started, how long it ran, and its command.
function ms(seconds) { return (seconds * 1e6 - began) / 1000 }

function open_run(pid, name) {
	close_run(pid)
	command[current[pid] = ++runs] = name
	start[runs] = ms($2)
}

function close_run(pid) {
	if (pid in current)
		end[current[pid]] = ms($2)
	delete current[pid]
}

/ execve\(/ {
	words = $0
	sub(/^[^[]*\[/, "", words)
	sub(/\].*/, "", words)
	gsub(/[",\\]|\/usr\/s?bin\//, "", words)
	open_run($1, words)
}

/ \+\+\+ / { close_run($1) }

END {
	print "   start ms     ran ms  command"
	for (i = 1; i <= runs; i++)
		if (start[i] <= (ended - began) / 1000 && (start[i] >= 0 || (i in end && end[i] >= 0)))
			printf "%11s %10s  %.70s\n", start[i] < 0 ? "before" : sprintf("%.1f", start[i]),
				i in end ? sprintf("%.1f", end[i] - (start[i] < 0 ? 0 : start[i])) : "on", command[i]
}

# shellcheck shell=bash
# Compute containers that slurm.conf does not list. No other container can resolve their names.

# shellcheck source=tests/lib/slurm.bash
source "$(dirname "${BASH_SOURCE[0]}")/slurm.bash"

# settings HOST: standard input becomes the host's /config/init.
settings() {
	put "init-$1/values.yaml"
	"$ROOT/tests/lib/publish" "$FILES/init-$1" "$WORK/$1/init"
}

# launch_node HOST [OPTION...]: configless, and at an address that no container has had before.
launch_node() {
	local options=(-e SLURM_CONF_SERVER=ctl) subnet
	publish munge "$1"
	if [[ $ENGINE == podman ]]; then
		echo >>"$WORK/addresses"
		subnet=$(cluster_subnet)
		options+=(--ip "$subnet.$((100 + $(wc -l <"$WORK/addresses")))")
	fi
	launch "$1" compute "${options[@]}" "${@:2}"
}

join() {
	launch_node "$@"
	await_ready "$1"
}

# replace HOST [OPTION...]: a new container with the same name and mounts.
replace() {
	remove_containers "$CLUSTER-$1"
	join "$@"
}

# keep_silent HOST ADDRESS COUNT: a perl on the host holds that many connections to a port or a socket, and sends nothing.
keep_silent() {
	# shellcheck disable=SC2016 # for perl
	on "$1" perl -MIO::Socket -e '
		($address, $count) = @ARGV;
		push @held, ($address =~ m(^/) ? "IO::Socket::UNIX" : "IO::Socket::INET")->new($address) || die $! for 1 .. $count;
		exit if fork;
		close $_ for STDIN, STDOUT, STDERR;
		sleep' "$2" "$3"
}

# break_daemon HOST SERVICE PROGRAM
break_daemon() {
	on "$1" mv "/usr/sbin/$3" "/usr/sbin/$3.away"
	send KILL "$1" "$(pid_of "$1" "$2")"
}

# move_name HOST NAME ADDRESS: make NAME resolve to a new address on that host, as DNS would.
move_name() {
	local file
	file=$(engine inspect -f '{{.HostsPath}}' "$CLUSTER-$1")
	printf '%s\n' "$(grep -vw "$2" "$file")" "$3 $2" >"$WORK/hosts"
	cat "$WORK/hosts" >"$file"
}

node() { on ctl scontrol -o show node "$1"; }
node_state() { on ctl sinfo -h -N -n "$1" -o %T | sort -u; }
node_reason() { on ctl sinfo -h -N -n "$1" -o %E | sort -u; }
await_node() { await prints "$2" node_state "$1"; }
runs_a_job() { prints "$1" as_user ctl timeout 30 srun -w "$1" hostname; }

# "STATE RESTARTS"
job_history() { on ctl squeue -h -t all -j "$1" -O State,RestartCnt | xargs; }

terminate() { engine kill -s TERM "$CLUSTER-$1" >/dev/null; }

await_clean_exit() {
	await has_ended "$1" || return
	prints 0 exit_code "$1"
}

# shellcheck shell=bash
# Trivial services under each supervisor. Each writes its pid to a FIFO when it runs, and sleeps.

[[ -p /run/started ]] || mkfifo /run/started
exec {STARTED}<>/run/started
# shellcheck disable=SC2016 # for the script
printf '#!/bin/sh\necho $$ >/run/started\nexec sleep 1000\n' | install /dev/stdin /usr/local/bin/trivial

# declare_trivial COUNT. slurm-init has the controller's role, with its own daemons turned off.
declare_trivial() {
	local number
	rm -rf /run/scan /run/trivial
	mkdir -p /run/trivial/init
	printf '%s\n' s6: '  '{munge,slurmctld,slurm-roster}': {enabled: false}' >/run/trivial/init/services.yaml
	printf '%s\n' '[supervisord]' nodaemon=true user=root logfile=/dev/null logfile_maxbytes=0 \
		pidfile=/run/supervisord.pid >/run/supervisord.conf
	for number in $(seq "$1"); do
		mkdir -p "/run/scan/t$number"
		ln -s /usr/local/bin/trivial "/run/scan/t$number/run"
		echo "  t$number: {type: longrun, command: [trivial]}" >>/run/trivial/init/services.yaml
		printf '%s\n' "[program:t$number]" command=trivial autorestart=true startsecs=0 >>/run/supervisord.conf
	done
}

# start_trivial CONTESTANT COUNT: returns when all run, with SUPERVISOR and PIDS set.
start_trivial() {
	local pid
	case $1 in
	s6-svscan) s6-svscan /run/scan >/tmp/log 2>&1 & ;;
	supervisord) supervisord -c /run/supervisord.conf >/tmp/log 2>&1 & ;;
	slurm-init) SLURM_INIT_CONFIG_DIR=/run/trivial "${TRACER[@]}" slurm-init run controller >/tmp/log 2>&1 & ;;
	esac
	# shellcheck disable=SC2034 # for the caller
	SUPERVISOR=$! PIDS=()
	while ((${#PIDS[@]} < $2)); do
		read -r -t 60 -u "$STARTED" pid
		PIDS+=("$pid")
	done
}

# A new container has an empty /run. Its volume is as the last one left it.
stop_trivial() {
	pause 0.2
	halt "$SUPERVISOR"
	rm -rf /run/slurm-init /run/config /run/scan/*/{supervise,event} /run/scan/.s6-svscan
}

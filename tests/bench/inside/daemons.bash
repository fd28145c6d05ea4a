# shellcheck shell=bash
# Slurm's daemons in one container: by hand, under supervisord, or under slurm-init.

if [[ $HOSTNAME == ctl ]]; then ROLE=controller DAEMON=slurmctld; else ROLE=compute DAEMON=slurmd; fi
MUNGED=(munged --foreground --force --origin=127.0.0.1 --key-file=/run/munge/munge.key --seed-file=/run/munge/seed)

listens() { : <>"/dev/tcp/$1/$2"; }

# As in a new container, with a new volume.
clean() {
	rm -rf /run/{slurm-init,config,munge} /var/lib/slurm/*
	mkdir -p /run/config
	[[ $1 != slurm-init ]] || return 0
	install -d -o slurm /var/lib/slurm/slurmctld
	install -D -m 400 /shared/config/munge/munge.key /run/munge/munge.key
	ln -s /shared/config/slurm/..data /run/config/slurm
}

start_munged() {
	"${MUNGED[@]}" >/tmp/log 2>&1 &
	MUNGED_PID=$!
	poll test -S /run/munge/munge.socket.2
}

start_daemon() {
	"$DAEMON" -D >>/tmp/log 2>&1 &
	DAEMON_PID=$!
}

stop_by_hand() {
	halt "$DAEMON_PID"
	halt "$MUNGED_PID"
}

# The fewest commands that keep new jobs off a node that is about to stop.
drain_by_hand() {
	scontrol update "NodeName=$HOSTNAME" State=DRAIN Reason=leaving
	[[ -z $(squeue -h -w "$HOSTNAME") ]]
	scontrol update "NodeName=$HOSTNAME" State=DOWN Reason=stopped
}

start_supervisor() {
	if [[ $1 == slurm-init ]]; then
		SLURM_INIT_CONFIG_DIR=/shared/config "${TRACER[@]}" slurm-init run "$ROLE" >/tmp/log 2>&1 &
	else
		supervisord -c /run/supervisord.conf >/tmp/log 2>&1 &
	fi
	SUPERVISOR=$!
}

stop_supervisor() { halt "$SUPERVISOR"; }

# The method of the usual Slurm images: hash the files every 5 s, and reconfigure if they differ.
configure_supervisord() {
	printf '%s\n' '[supervisord]' nodaemon=true user=root logfile=/dev/null logfile_maxbytes=0 \
		pidfile=/run/supervisord.pid '[program:munged]' "command=${MUNGED[*]}" priority=1 \
		"[program:$DAEMON]" "command=$DAEMON -D" autorestart=true >/run/supervisord.conf
	[[ $ROLE == compute ]] || printf '%s\n' '[program:watch]' command=/tests/bench/inside/hash-loop \
		stopasgroup=true >>/run/supervisord.conf
}

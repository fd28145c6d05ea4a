# shellcheck shell=bash
# The whole cluster, driven from the controller's container.

# tell 'HOST...' COMMAND...: the hosts run it side by side.
tell() {
	local host
	for host in $1; do echo "${*:2}" >"/shared/$host.in"; done
	for host in $1; do read -r -t 120 <>"/shared/$host.out"; done
}

# new_config SED_SCRIPT: prepare a commit of the fixture, edited.
new_config() {
	rm -rf /run/draft
	cp -r /tests/fixtures/slurm /run/draft
	sed -i -E "$1" /run/draft/slurm.conf
	prepare_commit /shared/config/slurm /run/draft
}

is_in_place() { [[ $(</etc/slurm/slurm.conf) == *$1=$2* ]]; }
shows() { [[ $(scontrol show config) =~ $1\ +=\ $2[^0-9] ]]; }

# await_setting KEY VALUE: a loop of clients keeps a core busy, so it begins only once it can succeed.
await_setting() {
	poll is_in_place "$@"
	poll shows "$@"
}

nodes_are_idle() { [[ $(sinfo -h -p main -t idle -o %D) == 2 ]]; }

# start_cluster CONTESTANT: a client is started only once it can succeed, as one that is refused
# sleeps for a second.
start_cluster() {
	if [[ $1 == 'by hand' ]]; then
		tell 'ctl c1 c2' start_munged
		tell ctl start_daemon
		poll listens ctl 6817
		tell 'c1 c2' start_daemon
	else
		tell 'ctl c1 c2' start_supervisor "$1"
		poll listens ctl 6817
	fi
	poll nodes_are_idle
}

# stop_hosts CONTESTANT 'HOST...'
stop_hosts() { if [[ $1 == 'by hand' ]]; then tell "$2" stop_by_hand; else tell "$2" stop_supervisor; fi; }

stop_cluster() {
	stop_hosts "$1" 'c1 c2'
	stop_hosts "$1" ctl
}

poll test -p /shared/c1.out -a -p /shared/c2.out -a -p /shared/ctl.out
mkdir -p /shared/config/munge
head -c 128 /dev/urandom >/shared/config/munge/munge.key
new_config ''
commit /shared/config/slurm
tell 'ctl c1 c2' configure_supervisord

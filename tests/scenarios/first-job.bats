#!/usr/bin/env bats
# The commands of docs/guides/first-job.md, and more jobs on the cluster that they make.
# shellcheck disable=SC2016 # the backticks are Markdown's, and the scripts are for the shells inside

load ../lib/harness

GUIDE=$ROOT/docs/guides/first-job.md

setup_file() { open_cluster; }

setup() {
	local plugins
	plugins=$(in_image compute ls /usr/lib/slurm-init/slurm-plugins/)
	on_default_suite || [[ $plugins == *mpi_pmix* ]] || skip "the Slurm of Debian $SUITE has no PMIx plugin"
}

teardown_file() {
	cluster_remove
	remove_own_images
}

# own_word WORD: the guide's name of a container, a volume or an image, as this test's own.
own_word() {
	case $1 in
	ctl | login | c1 | c2) echo "$CLUSTER-$1" ;;
	first) echo "$CLUSTER" ;;
	first-*:*) echo "$(cluster_volume "${1%%:*}"):${1#*:}" ;;
	first-*) echo "$CLUSTER-$1" ;;
	mpi-node) IMAGE_TAG=$CLUSTER image mpi-node ;;
	localhost/slurm-init/controller:latest) image controller ;;
	*) printf '%s\n' "$1" ;;
	esac
}

# The guide's `docker`: this machine's engine, with this test's names and network.
docker() {
	local words=() more
	case $1 in
	build)
		sed -i "s|localhost/slurm-init/compute:latest|$(image compute)|" "$4/Dockerfile"
		engine_build "$4" -t "$(own_word "$3")" >/dev/null
		return
		;;
	network) [[ $2 == rm ]] || return 0 ;;
	rm) [[ $ENGINE == docker ]] || set -- rm --time 0 "${@:2}" ;;
	esac
	while (($#)); do
		case "$1 ${2:-}" in
		'--network first') shift ;;
		'--hostname '*)
			mapfile -t more < <(cluster_network_options "$2")
			words+=("${more[@]}" --label "slurm-init.cluster=$CLUSTER")
			shift
			;;
		'run login') words+=(run login) && shift ;;
		*) words+=("$(own_word "$1")") ;;
		esac
		shift
	done
	timeout 120 "$ENGINE" "${words[@]}"
}

# follow FIRST_HEADING LAST_HEADING: run the commands between them.
follow() {
	local commands
	commands=$(sed -n "/^## $1/,/^## $2/p" "$GUIDE" | sed -n '/^```sh/,/^```/ { /^```/!p }')
	cd "$WORK" || return
	eval "${commands:?}"
}

@test "the guide leads from an empty directory to a two-node MPI job of an ordinary user" {
	local promised
	promised=$(sed -n '/^It ends with/,/^## /p' "$GUIDE" | sed -n '/^```/,/^```/ { /^```/!p }')
	follow 'An image' 'From here' >"$WORK/said"
	prints "${promised:?}" tail -n 3 "$WORK/said"
	fails_with 'Permission denied' as 2000:2000 login cat /config/munge/munge.key
}

@test "a job fills 1 GB of shared memory, and a node with only the default 64 MB says so" {
	prints 1073741824 as 2000:2000 login timeout 100 srun -D / -w c1 \
		sh -c 'fallocate -l 1G /dev/shm/filled && stat -c %s /dev/shm/filled && rm /dev/shm/filled'
	omits '/dev/shm has only' logs c1
	cluster_run c3 compute -v "$WORK/secret/munge:/config/munge:ro" -e SLURM_CONF_SERVER=ctl
	await_log c3 '/dev/shm has only 64 MB'
	discard c3
}

@test "the guide's last commands remove the cluster" {
	follow 'From here' 'The end'
	prints '' engine ps -aq --filter "label=slurm-init.cluster=$CLUSTER"
	prints '' engine volume ls -q --filter "label=slurm-init.cluster=$CLUSTER"
}

#!/usr/bin/env bats
# The demo, the Compose file and the manual's `docker run`, on Debian's Docker engine.

load ../../lib/harness

# Polling as often as the scenarios do would take the emulated CPU from the daemons.
export DEADLINE=240 PAUSE=2 ENGINE=docker

setup_file() {
	export WORK=$BATS_FILE_TMPDIR CLUSTER=slurm CONFIG_DIR=$BATS_FILE_TMPDIR/compose
	dockerd --add-runtime old=/mnt/old/runc >/var/log/dockerd.log 2>&1 3>&- &
	await docker info >/dev/null || { tail /var/log/dockerd.log && return 1; }
	docker load -q -i /mnt/images.tar
}

# bats would wait for the daemon.
teardown_file() {
	docker ps -aq | xargs -r docker rm -f
	kill "$(</var/run/docker.pid)"
}

show_logs_on_failure() {
	[[ -z ${BATS_TEST_COMPLETED:-} ]] || return 0
	docker ps -a
	docker ps -aq | xargs -r -n 1 docker logs --tail 12
}

compose() { docker compose -f "$ROOT/images/compose.yaml" "$@"; }
as_ada() { compose exec -T login su - ada -c "$1"; }
nodes_in() { on login-1 sinfo -h -N -p main -o %T | may_find_nothing grep -c "^$1"; }

@test "the demo runs a job as an ordinary user, and shows an edit go live, a typo rejected and two edits held" {
	run -0 "$ROOT/images/demo" up
	contains "$output" 'srun -N2 hostname?c[12]?c[12]*srun id -un?ada*= 120 sec*rejected*MinJobAg*held*partition (batch)*held*DOWN node* R '
	"$ROOT/images/demo" down
	prints '' docker ps -aq
}

@test "the Compose file gets healthy, and runs an ordinary user's job with shared memory on two nodes" {
	cp -r "$ROOT/images/compose" "$CONFIG_DIR"
	compose up -d --wait --wait-timeout 600
	await prints 2 nodes_in idle
	prints $'ada\nada' as_ada 'srun -N2 sh -c "fallocate -l 200M /dev/shm/filled && id -un"'
	sed -i 's/^MinJobAge=.*/MinJobAge=120/' "$CONFIG_DIR/slurm/slurm.conf"
	await on compute-1 grep -qx MinJobAge=120 /run/slurm/conf/slurm.conf
}

@test "a reboot has Docker start the node's container again, and the node returns" {
	local node
	node=$(on compute-1 hostname)
	on ctl-1 scontrol reboot "$node"
	await prints 1 docker inspect -f '{{.RestartCount}}' slurm-compute-1
	await prints 2 nodes_in idle
}

# occupy HOST: with a job that ends when its node drains. An idle node would give the controller only 3 s to
# answer, which is too little in the emulator.
occupy() {
	local node
	node=$(on "$1" hostname)
	as_ada "sbatch -w $node -o $1.out --wrap 'touch $1.began; until sinfo -h -n $node -o %T | grep -q drain; do sleep 3; done; echo ended'"
	await on login-1 test -e "/shared/$1.began"
}

@test "a node that is scaled down or stopped lets its job end, and no other container is replaced" {
	local before
	before=$(compose ps -q ctl login)
	occupy compute-2
	NODES=1 compose up -d
	prints ended on login-1 cat /shared/compute-2.out
	prints 1 nodes_in '\(down\|drain\)'
	prints "$before" compose ps -q ctl login
	occupy compute-1
	compose stop
	prints '0 0' sh -c "docker inspect -f '{{.State.ExitCode}}' slurm-compute-1 slurm-ctl-1 | xargs"
	mentions 'slurm-node: * drains' logs compute-1
	compose down -v
}

@test "the manual's locked-down controller starts, also under runc 1.1.5" {
	local command
	mentions 'runc version 1.1.5' /mnt/old/runc --version
	cd "$WORK"
	cp -r "$ROOT/images/example" config
	mkdir config/munge
	new_munge_key config/munge/munge.key
	# shellcheck disable=SC2016 # the backticks are Markdown's
	command=$(sed -n '/^## A controller without root/,/^It needs/p' "$ROOT/docs/reference/mounts.md" | sed -n '/^docker/,/^```/ { /^```/!p }')
	# The machine has no resolver to say that the config's nodes do not exist, and slurmctld would wait for one.
	eval "${command/docker run/docker run --runtime old --add-host c1:127.0.0.2 --add-host c2:127.0.0.3}"
	await docker exec ctl slurm-init ready
}

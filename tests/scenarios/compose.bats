#!/usr/bin/env bats
# images/compose.yaml under a real Compose, with a copy of its config directory.

load ../lib/harness

# Compose speaks Docker's API. The service ends by itself if an interrupted run leaves it idle.
# Without AARDVARK_NO_PROXY, the network's resolver would pass strange names on to the host's.
serve_api() {
	need aardvark-dns
	export DOCKER_HOST=unix://$WORK/api.sock DOCKER_CONFIG=$WORK/docker
	install -D /dev/stdin "$DOCKER_CONFIG/config.json" <<<'{}'
	AARDVARK_NO_PROXY=1 podman system service --time 600 "$DOCKER_HOST" >"$WORK/api.log" 2>&1 3>&- &
	echo $! >"$WORK/api.pid"
	await test -S "$WORK/api.sock"
}

# write_override [RESOLVER]: the label by which tests/run cleans up, and a place for tests/sanitized.
write_override() {
	local name label="labels: {slurm-init.cluster: $CLUSTER}"
	local reports="volumes: [${SANITIZER_REPORTS:+\"$SANITIZER_REPORTS:/sanitizer-reports\"}]"
	echo "networks: {default: {$label}}"
	echo services:
	echo "  keys: {$label}"
	for name in ctl ${STANDBY:+ctl2} login compute database dbd rest; do echo "  $name: {$label, $reports, dns: [${1:-}]}"; done
	echo volumes:
	for name in munge-key jwt-key database-password state database shared; do echo "  $name: {$label}"; done
} >"$WORK/override.yaml"

compose() {
	docker-compose -p "$CLUSTER" -f "$ROOT/images/compose.yaml" ${STANDBY:+-f "$STANDBY"} -f "$WORK/override.yaml" "$@"
}

# podman's bridge takes the lowest MAC address of its ports. When that changes, the containers lose the gateway, which
# is their resolver, for up to a minute. So the address is fixed, and a container that stays keeps the bridge in being.
steady_the_gateway() {
	local beside_bridge=()
	need iproute2
	((EUID == 0)) || beside_bridge=(podman unshare --rootless-netns)
	AARDVARK_NO_PROXY=1 engine run -d --name "$CLUSTER-anchor" --label "slurm-init.cluster=$CLUSTER" \
		--network "${CLUSTER}_default" --entrypoint sleep "$(image login)" infinity >/dev/null 3>&-
	"${beside_bridge[@]}" ip link set "$(engine network inspect -f '{{.NetworkInterface}}' "${CLUSTER}_default")" \
		address 02:00:00:00:00:01
}

# podman would list the host's resolver after the network's own, whose address is known only once
# the network is made.
keep_dns_inside() {
	[[ $ENGINE == podman ]] || return 0
	compose create ctl
	steady_the_gateway
	write_override "$(engine network inspect -f '{{(index .Subnets 0).Gateway}}' "${CLUSTER}_default")"
}

setup_file() {
	umask 022
	engine_setup
	need_program docker-compose docker-compose
	export CLUSTER=${TEST_RUN:-slurm-test-$$}-compose WORK=$BATS_FILE_TMPDIR
	export CONFIG_DIR=$WORK/config
	cp -r --no-preserve=mode "$ROOT/images/compose" "$CONFIG_DIR"
	write_override
	[[ $ENGINE == docker ]] || serve_api
	keep_dns_inside
	compose up -d
}

teardown_file() {
	cluster_remove
	[[ ! -e $WORK/api.pid ]] || kill "$(<"$WORK/api.pid")"
}

# `-t idle` would also count a node that is idle and drained.
idle_nodes() { on login-1 sinfo -h -N -p main -o %T | may_find_nothing grep -c ^idle; }
setting() { on login-1 scontrol show config | sed -n "s/^$1 *= //p"; }
keys() { on ctl-1 sha256sum /config/munge/munge.key /config/jwt/jwt_hs256.key; }
submit() { as 2000:2000 login-1 sbatch --parsable "$@"; }
job_state() { on login-1 squeue -h -t all -j "$1" -O State,RestartCnt | xargs; }

# api PATH: from the login container, which has no curl.
api() {
	# shellcheck disable=SC2016 # for the shell inside
	on login-1 bash -c 'export "$(scontrol token)" && exec 3<>/dev/tcp/rest/6820 &&
		printf "GET /%s HTTP/1.1\r\nHost: rest\r\nConnection: close\r\nX-SLURM-USER-TOKEN: %s\r\n\r\n" "$1" "$SLURM_JWT" >&3 &&
		timeout 10 cat <&3' bash "$@" | sed '1,/^\r$/d; s/Connection: Close\r$//' # slurmrestd may send it after the body
}

recorded_id() { api "slurmdb/$(rest_version rest-1)/job/$1" | jq '.jobs[0].job_id'; }

@test "up is all it takes to run a job on two nodes, whose output the login node sees" {
	await prints 2 idle_nodes
	same "$(compose ps --services | sort | xargs)" 'compute ctl login'
	same "$(as 2000:2000 login-1 srun -N2 hostname | sort -u | wc -l)" 2
	prints ada as 2000:2000 login-1 srun sh -c 'head -c 200M /dev/zero >/dev/shm/full && rm /dev/shm/full && id -un'
	submit -o out --wrap 'echo hello'
	await prints hello on login-1 cat /shared/out
	keys >"$WORK/keys"
}

@test "the controller is locked down, the network is internal, and a user cannot read the key" {
	same "$(on ctl-1 grep -E '^(Uid|CapBnd|NoNewPrivs)' /proc/1/status | xargs)" \
		'Uid: 401 401 401 401 CapBnd: 0000000000000000 NoNewPrivs: 1'
	same "$(engine inspect -f '{{.HostConfig.ReadonlyRootfs}}' "$CLUSTER-ctl-1")" true
	same "$(engine network inspect -f '{{.Internal}}' "${CLUSTER}_default")" true
	run -1 as 1000 login-1 cat /config/munge/munge.key
	contains "$output" 'Permission denied'
}

@test "an edit goes live and reaches the nodes, and a typo is rejected" {
	sed -i 's/^MinJobAge=.*/MinJobAge=120/' "$CONFIG_DIR/slurm/slurm.conf"
	await prints '120 sec' setting MinJobAge
	await on compute-1 grep -qx MinJobAge=120 /run/slurm/conf/slurm.conf
	sed -i 's/^MinJobAge/MinJobAg/' "$CONFIG_DIR/slurm/slurm.conf"
	await_watch ctl-1 slurm rejected 'unknown key MinJobAg'
	sed -i 's/^MinJobAg=/MinJobAge=/' "$CONFIG_DIR/slurm/slurm.conf"
	await_watch ctl-1 slurm applied
}

# podman's API reports a network in a way that has Compose replace every container at each `up`.
up_again() { compose up -d --no-recreate "$@"; }

@test "a node joins when they are scaled up, and says goodbye when they are scaled down" {
	NODES=3 up_again compute
	await prints 3 idle_nodes
	up_again compute
	await prints 2 idle_nodes
	same "$(on login-1 sinfo -h -R -o %E)" 'slurm-init: stopped'
}

@test "the profile rest answers without accounting" {
	COMPOSE_PROFILES=rest,accounting up_again
	await_ready rest-1
	same "$(api "slurm/$(rest_version rest-1)/partitions" | jq -r '.partitions[].name')" main
}

@test "accounting is turned on under a running job, and both sacct and REST show its records" {
	local running job
	running=$(submit --wrap 'touch /shared/launched; sleep 600')
	await prints 'RUNNING 0' job_state "$running"
	# Slurm says RUNNING while the launch, which a reconfigure can lose, is still on its way.
	await on login-1 test -e /shared/launched
	await_ready dbd-1
	sed -i 's/^#Accounting/Accounting/' "$CONFIG_DIR/slurm/slurm.conf"
	await_watch rest-1 slurm applied AccountingStorageType
	await_watch ctl-1 slurm applied AccountingStorageType
	job=$(submit --wrap true)
	await prints COMPLETED on login-1 sacct -n -P -X -j "$job" -o State
	await prints "$job" recorded_id "$job"
	same "$(job_state "$running")" 'RUNNING 0'
}

@test "the keys are still those of the first up" {
	same "$(keys)" "$(<"$WORK/keys")"
}

@test "with compose.standby.yaml, a job outlives the controller and the standby starts new ones" {
	local running
	on login-1 scancel -u ada
	await prints '' on login-1 squeue -h
	# A stopping node waits only 3 s for the controller. One that got no answer would count as idle below.
	compose stop compute
	on login-1 scontrol delete "NodeName=$(on login-1 sinfo -h -p main -o %N)"
	[[ $ENGINE == docker ]] || remove_containers "$CLUSTER-anchor"
	COMPOSE_PROFILES=rest,accounting compose down
	export STANDBY=$ROOT/images/compose.standby.yaml SUBNET=10.87.$((RANDOM % 256))
	write_override
	keep_dns_inside
	sed -i 's/^#Slurmctld/Slurmctld/' "$CONFIG_DIR/slurm/slurm.conf"
	COMPOSE_PROFILES=accounting compose up -d
	DEADLINE=90 await mentions 'standing by for' field ctl2-1 '.services["slurm-lock"].note'
	await_ready ctl2-1
	await prints 2 idle_nodes
	running=$(submit --wrap 'touch /shared/again; sleep 600')
	await on login-1 test -e /shared/again
	on ctl-1 touch /run/launched
	on ctl-1 scontrol update "JobId=$running" Comment=saved
	await on ctl-1 test /var/lib/slurm/slurmctld/job_state -nt /run/launched
	compose kill ctl
	DEADLINE=60 await prints 'in control' field ctl2-1 '.services["slurm-lock"].note'
	await prints 'RUNNING 0' job_state "$running"
	await on login-1 timeout 30 srun true
}

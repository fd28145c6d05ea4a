# shellcheck shell=bash
# A cluster of containers on an internal network of its own, for the demo and the tests.
# Set CLUSTER to its name. The container CLUSTER-HOST has the hostname HOST.

# shellcheck source=images/engine.bash
source "$(dirname "${BASH_SOURCE[0]}")/engine.bash"
# shellcheck source=images/await.bash
source "$ROOT/images/await.bash"

CLUSTER_HOSTS=(ctl login c1 c2 c3 lab db dbd rest ldap apt client ctl2)

# The strictest way to run a controller, which the demo and most tests use.
# shellcheck disable=SC2034,SC2054 # for those who source this; the commas are mount options
LOCKED_DOWN=(--user 401:401 --read-only --cap-drop ALL --security-opt no-new-privileges
	--tmpfs /run:rw,noexec,mode=0777)

cluster_create() {
	local options=(--internal --label "slurm-init.cluster=$CLUSTER")
	[[ $ENGINE == podman ]] && options+=(--disable-dns)
	engine network create "${options[@]}" "$CLUSTER" >/dev/null
}

# The first three numbers of its addresses.
cluster_subnet() { engine network inspect -f '{{(index .Subnets 0).Subnet}}' "$CLUSTER" | cut -d. -f1-3; }

# Docker names the hosts on an internal network and asks no outside resolver. podman's resolver would ask one,
# so under podman the hosts get fixed addresses and no resolver at all.
cluster_network_options() {
	local host=$1 subnet index
	printf '%s\n' --network "$CLUSTER" --hostname "$host"
	if [[ $ENGINE == docker ]]; then
		printf '%s\n' --network-alias "$host"
		return
	fi
	subnet=$(cluster_subnet)
	echo --dns=none
	for index in "${!CLUSTER_HOSTS[@]}"; do
		echo "--add-host=${CLUSTER_HOSTS[index]}:$subnet.$((10 + index))"
		[[ ${CLUSTER_HOSTS[index]} == "$host" ]] || continue
		# With a new MAC at each start, other hosts would not reach this one until their ARP entries expired.
		printf '%s\n' "--ip=$subnet.$((10 + index))" "--mac-address=02:00:00:00:00:$((10 + index))"
	done
}

# cluster_run HOST IMAGE [OPTION...] [-- ARGUMENT...]: start a container in the background.
# With BESIDE=OTHER it shares that host's network and name, as containers of one pod do.
cluster_run() {
	local host=$1 image=$2 options=()
	shift 2
	if [[ -z ${BESIDE:-} ]]; then
		mapfile -t options < <(cluster_network_options "$host")
	else
		options=(--network "container:$CLUSTER-$BESIDE")
		[[ $ENGINE == docker ]] || options+=(--uts "container:$CLUSTER-$BESIDE")
	fi
	[[ $ENGINE == docker ]] || options+=(--read-only-tmpfs=false)
	while (($#)) && [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	engine run -d --name "$CLUSTER-$host" --label "slurm-init.cluster=$CLUSTER" "${options[@]}" \
		"$(image "$image")" "${@:2}" >/dev/null
}

# cluster_volume NAME: print the name of a volume that goes with the cluster, making it if need be.
cluster_volume() {
	engine volume inspect "$CLUSTER-$1" >/dev/null 2>&1 ||
		engine volume create --label "slurm-init.cluster=$CLUSTER" "$CLUSTER-$1" >/dev/null
	echo "$CLUSTER-$1"
}

# remove_containers NAME...: at once, and with those that share their namespaces.
remove_containers() {
	local options=(-f -v)
	[[ $ENGINE == docker ]] || options+=(--time 0 --depend --ignore)
	(($# == 0)) || engine rm "${options[@]}" "$@" >/dev/null
}

cluster_remove() {
	# An empty name would match every cluster.
	local filter=(-q --filter "label=slurm-init.cluster=${CLUSTER:?}") found
	mapfile -t found < <(engine ps -a "${filter[@]}")
	remove_containers "${found[@]}"
	engine volume ls "${filter[@]}" | xargs -r "$ENGINE" volume rm >/dev/null
	engine network ls "${filter[@]}" | xargs -r "$ENGINE" network rm >/dev/null
}

# on HOST COMMAND...
on() { engine exec "$CLUSTER-$1" "${@:2}"; }

new_munge_key() { head -c 128 /dev/urandom >"$1"; }

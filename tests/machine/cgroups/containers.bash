# shellcheck shell=bash
# The scenarios' harness for use inside the machine, on unpacked images and a bridge of its own.
# Each container has a parent cgroup to itself, /pods/HOST, and its own is /pods/HOST/container.

# shellcheck source=tests/lib/slurm.bash
source "$(dirname "${BASH_SOURCE[0]}")/../../lib/slurm.bash"

PODS=/sys/fs/cgroup/pods
# Polling as often as the scenarios do would take the emulated CPU from the daemons.
export DEADLINE=120 PAUSE=1

open_cluster() {
	local index
	export WORK=$BATS_FILE_TMPDIR FILES=$BATS_FILE_TMPDIR/files
	mkdir -p "$FILES/munge" "$PODS"
	echo '+cpuset +cpu +io +memory +pids' >"$PODS/cgroup.subtree_control"
	new_munge_key "$FILES/munge/munge.key"
	ip link add cluster up type bridge
	echo '127.0.0.1 localhost' >"$WORK/hosts"
	for index in "${!CLUSTER_HOSTS[@]}"; do
		echo "10.0.0.$((10 + index)) ${CLUSTER_HOSTS[index]}" >>"$WORK/hosts"
	done
}

teardown_file() { :; }

plug_in() {
	[[ ! -e /run/netns/$1 ]] || return 0
	ip netns add "$1"
	ip link add "to-$1" up master cluster type veth peer name eth0 netns "$1"
	ip -n "$1" -batch - <<-END
		link set lo up
		link set eth0 up
		address add $(awk -v host="$1" '$2 == host { print $1 }' "$WORK/hosts")/24 dev eth0
	END
}

# prepare_host HOST IMAGE: its network, its parent cgroup, and its files at $WORK/HOST.run/root.
prepare_host() {
	local run=$WORK/$1.run
	plug_in "$1"
	mkdir -p "$WORK/$1" "$run"/{root,upper,work} "$PODS/$1"
	mount -t overlay -o "lowerdir=/mnt/rootfs/$2,upperdir=$run/upper,workdir=$run/work" overlay "$run/root"
	cp "$WORK/hosts" "$run/root/etc/hosts"
	publish munge "$1"
}

# with_containerd HOST IMAGE [OPTION...]: as Kubernetes runs a privileged pod, which is in the
# host's cgroup namespace and has the whole tree mounted.
with_containerd() {
	local run=$WORK/$1.run
	prepare_host "$1" "$2"
	echo "runc --root /run/containerd/runc/default exec $1" >"$run/exec"
	echo "ctr tasks rm -f $1 && ctr containers rm $1" >"$run/remove"
	ctr run -d --privileged --hostname "$1" --with-ns "network:/run/netns/$1" \
		--env PATH=/usr/sbin:/usr/bin --cgroup "/pods/$1/container" --log-uri "file://$run/log" \
		--mount type=cgroup,src=cgroup,dst=/sys/fs/cgroup,options=rw \
		--mount "type=bind,src=$WORK/$1,dst=/config,options=rbind:ro" \
		"${@:3}" --rootfs "$run/root" "$1" slurm-init run "$2" 3>&-
}

# with_podman HOST IMAGE [OPTION...]: in a cgroup namespace of its own, as with Docker too.
with_podman() {
	local run=$WORK/$1.run id
	prepare_host "$1" "$2"
	id=$(podman --cgroup-manager cgroupfs run -d --hostname "$1" --network "ns:/run/netns/$1" \
		--no-hosts --dns none --cgroup-parent "/pods/$1" --log-driver k8s-file \
		--log-opt "path=$run/log" -v "$WORK/$1:/config:ro" \
		"${@:3}" --rootfs "$run/root" slurm-init run "$2" 3>&-)
	echo "crun exec $id" >"$run/exec"
	echo "podman --cgroup-manager cgroupfs rm -f -t 0 $id" >"$run/remove"
}

exec_in() {
	local runtime
	read -ra runtime <"$WORK/$1.run/exec" || return 125
	"${runtime[@]:0:${#runtime[@]}-1}" ${EXEC_USER:+--user "$EXEC_USER"} "${runtime[-1]}" "${@:2}" </dev/null
}

logs() { cat "$WORK/$1.run/log"; }

discard() {
	local host
	for host; do
		[[ -d $WORK/$host.run ]] || continue
		sh "$WORK/$host.run/remove" >/dev/null 2>&1
		umount -l "$WORK/$host.run/root"
		rm -rf "${WORK:?}/$host" "$WORK/$host.run"
	done
}

show_logs_on_failure() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] && return
	local log
	for log in "$WORK"/*.run/log; do
		echo "--- $log"
		sed -nE '/slurm-init:|cgroup|error|fatal/p' "$log" | tail -n 12
	done
}

# What containers must leave alone: every cgroup but their own, and what each passes down.
cgroups_above() {
	find /sys/fs/cgroup \( -name container -o -name 'libpod-*' \) -prune -o -type d -print | sort |
		while read -r cgroup; do echo "$cgroup $(<"$cgroup/cgroup.subtree_control")"; done
}

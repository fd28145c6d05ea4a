# shellcheck shell=bash
# The busy cluster with a configless login container, and what its containers tell the controller.

# shellcheck source=tests/lib/busy.bash
source "$(dirname "${BASH_SOURCE[0]}")/busy.bash"

boot_linked_cluster() {
	boot_busy_cluster
	publish munge login
	launch login login -e SLURM_CONF_SERVER=ctl
	await_service login sackd ready
	await all_are_current
}

# member HOST JQ_PATH: one value of `status --cluster --json`.
member() { on ctl slurm-init status --cluster --json | jq -r ".nodes[\"$1\"]$2"; }
await_member() { await prints "$2" member "$1" .state; }

# Every container that is listed runs what the controller does, and c1, c2, n1 and login are listed.
all_are_current() {
	local applied
	applied=$(field ctl .watch.slurm.applied) || return
	on ctl slurm-init status --cluster --json | jq -e --arg applied "$applied" \
		'.nodes | (["c1", "c2", "n1", "login"] - keys == []) and all(.state == "current" and .applied == $applied)'
}

fetched_conf() { on "$1" cat /run/slurm/conf/slurm.conf; }

# beside HOST COMMAND...: with test tools, and the right to change that host's network.
beside() {
	engine run --rm --network "container:$CLUSTER-$1" --cap-add NET_ADMIN "$(image test-servers)" "${@:2}"
}

# With another MAC and no ARP, every packet to and from the host is lost in silence.
cut_off() {
	on "$1" cat /sys/class/net/eth0/address >"$WORK/mac-$1" || return
	beside "$1" ip link set eth0 arp off address 02:ff:ff:ff:ff:ff
}

reconnect() { beside "$1" ip link set eth0 arp on address "$(<"$WORK/mac-$1")"; }

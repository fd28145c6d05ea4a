# shellcheck shell=bash
# The busy cluster with a second controller, ctl2, on the same volume. The queue is read on c1, so
# that it comes from whichever controller is in control.

# shellcheck source=tests/lib/link.bash
source "$(dirname "${BASH_SOURCE[0]}")/link.bash"

launch_controller() {
	publish munge "$1" || return
	publish slurm "$1" || return
	launch "$1" controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
}

# boot_standby_cluster [LINE...]: with these in slurm.conf.
# shellcheck disable=SC2120 # some callers give none
boot_standby_cluster() {
	local host
	printf '%s\n' SlurmctldHost=ctl2 SlurmctldTimeout=20 "$@" >"$WORK/more.conf"
	busy_config
	launch_controller ctl
	launch_controller ctl2
	await_ready ctl
	publish munge c1 c2
	for host in c1 c2; do launch "$host" compute -e SLURM_CONF_SERVER=ctl,ctl2; done
	join n1 -e SLURM_CONF_SERVER=ctl,ctl2
	await nodes_in_service
	await_standing_by ctl2
}

lock_note() { field "$1" '.services["slurm-lock"] | .note // ""'; }
await_control() { DEADLINE=90 await prints 'in control' lock_note "$1"; }

await_standing_by() {
	DEADLINE=90 await mentions 'standing by for' lock_note "$1" || return
	await_ready "$1"
}

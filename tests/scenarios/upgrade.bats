#!/usr/bin/env bats
# Another Slurm release on existing state. The state's release is the number in its files' headers,
# so the tests write that number, as the other release would have.

load ../lib/slurm

setup_file() {
	open_cluster
	boot_controller
	submit --begin now+1day --wrap true >"$WORK/job"
	engine stop "$CLUSTER-ctl"
	on_volume cp -a slurmctld pristine
	VERSION=$(slurm_version)
	PROTOCOL=$(on_volume od -An -tu1 -j21 -N1 slurmctld/job_state | xargs)
	export PROTOCOL RELEASE=${VERSION%.*}
}

setup() {
	discard ctl
	on_volume sh -c 'rm -rf slurmctld init/backups && cp -a pristine slurmctld'
	for mount in munge slurm; do publish "$mount" ctl; done
}

on_volume() {
	engine run --rm --network none --user 401 -v "$(cluster_volume state):/var/lib/slurm" -w /var/lib/slurm \
		--entrypoint "$1" "$(image controller)" "${@:2}"
}

# Since 23.11 there has been a release each May and November.
next_release() { if [[ $RELEASE == *.05 ]]; then echo "${RELEASE%.*}.11"; else echo "$((${RELEASE%.*} + 1)).05"; fi; }

# saved_by PROTOCOL: 38 is 22.05, and each release is one more. PROTOCOL is that of the images.
saved_by() {
	# shellcheck disable=SC2016 # for perl
	on_volume perl -e 'for (glob "slurmctld/{job,node,part}_state") { open my $f, "+<", $_ or die; seek $f, 21, 0; print $f chr $ARGV[0] }' "$1"
}

checksums() { on_volume sh -c "cd $1 && md5sum *_state"; }

refused() {
	local before
	before=$(checksums slurmctld)
	launch ctl controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	await has_ended ctl
	same "$(exit_code ctl)" 1
	contains "$(logs ctl)" "$1"
	prints "$before" checksums slurmctld
}

@test "the same release makes no backup" {
	boot_controller
	run -1 on ctl test -e /var/lib/slurm/init/backups
}

@test "before another release first starts, the state is backed up, once" {
	local before
	before=$(checksums slurmctld)
	on_volume sh -c "echo $RELEASE.0-rc1 >init/slurm-version"
	boot_controller
	contains "$(logs ctl)" "is backed up in /var/lib/slurm/init/backups/*-before-$RELEASE"
	same "$(job_state "$(<"$WORK/job")")" PENDING
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	prints "$before" checksums 'init/backups/*'
	same "$(on ctl ls /var/lib/slurm/init/backups | wc -l)" 1
	on ctl sh -c 'ls /var/lib/slurm/init/backups/*/hash.*/job.*/script'
}

@test "a downgrade is refused, with the way out" {
	saved_by $((PROTOCOL + 1))
	refused "saved by Slurm $(next_release), and $RELEASE.* cannot go back to it; run an image with $(next_release)*SLURM_INIT_START_CLEAN"
}

@test "too long a jump is refused, naming the release to go through" {
	saved_by 38
	refused 'saved by Slurm 22.05, which is too long a jump*start an image with 23.11 on it first'
}

@test "another cluster's state is refused" {
	on_volume sh -c 'printf "theirs|7" >slurmctld/clustername'
	refused 'belongs to the cluster theirs, not test'
}

@test "starting clean is explicit, moves the state aside, and happens once" {
	saved_by $((PROTOCOL + 1))
	boot_controller -e SLURM_INIT_START_CLEAN=after-downgrade
	prints '' on ctl squeue -h
	on ctl sh -c 'test -s /var/lib/slurm/init/backups/*-start-clean/job_state'
	local job
	job=$(submit --begin now+1day --wrap true)
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	same "$(job_state "$job")" PENDING
}

@test "a layout from a newer slurm-init is left alone, and named" {
	on_volume sh -c 'echo 2 >init/format'
	launch ctl controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume state):/var/lib/slurm"
	await_watch ctl slurm waiting 'is in format 2, and this release knows only format 1'
	on ctl test -s /var/lib/slurm/init/generations/controller/slurm
	on_volume sh -c 'echo 1 >init/format'
	await_ready ctl
}

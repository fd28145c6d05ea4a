#!/usr/bin/env bats
# The admin's shell helpers, and completion in an interactive bash.

load ../lib/slurm

setup_file() {
	open_cluster
	add_conf 'Prolog=/usr/bin/arch' 'NodeName=c3 CPUs=1' 'PartitionName=spare Nodes=c3'
	boot_cluster
	start_job -w c1 >"$WORK/job"
	remember_jobs
}

reasons() { on ctl drained-nodes -h -o '%N=%E' | xargs -d '\n'; }

# completes HOST LINE: what the line has become after a Tab, in a bash on a terminal.
completes() {
	printf '%s\t\001echo "<\005>"\nexit\n' "$2" |
		engine exec -i "$CLUSTER-$1" env TERM=dumb SHELL=/bin/bash script -qec bash /dev/null |
		sed -nE 's/^<(.*[^ ]) ?>\r$/\1/p'
}

@test "drain needs a reason, keeps it as text and spares the job; undrain gives the node back" {
	run -2 on login drain c1
	# shellcheck disable=SC2016 # no shell may expand it
	on login drain 'c[1-2]' 'fan $(x);' State=DOWN
	# shellcheck disable=SC2016
	contains "$(on c2 drained-nodes)" 'c1 *draining *root *fan $(x); State=DOWN'
	contains "$(on c2 drained-nodes)" 'c2 *drained '
	run -2 on ctl undrain
	run -1 on ctl undrain c1,nowhere
	contains "$output" 'nowhere not found'
	same "$(on ctl undrain --reason 'disk*')" 'no such node is drained'
	same "$(on ctl undrain c1)" 'undrained: c1'
	same "$(on ctl undrain --reason 'fan*')" 'undrained: c2'
	prints '' on ctl drained-nodes -h
	assert_unharmed
}

@test "down-nodes lists the nodes that are down, and undrain leaves them so" {
	on ctl drain c3 tired
	on ctl scontrol update NodeName=c3 State=DOWN Reason='no power'
	on ctl undrain c3
	contains "$(on login down-nodes -h)" 'c3 *down*no power'
	same "$(on login down-nodes -h | wc -l)" 1
}

@test "undrain-prolog takes the node that a mounted prolog drained, and not an admin's" {
	on ctl drain c1 'Prolog error is what the vendor suspects'
	put prolog/10-check <<<'exit 3'
	change prolog c2
	fails_with 'srun: error' on login timeout 30 srun -w c2 true
	await mentions 'c2=prolog pre-hook failed: 10-check' reasons
	rm "$FILES/prolog/10-check"
	change prolog c2
	same "$(on login undrain-prolog --dry-run)" 'would undrain: c2'
	same "$(on login undrain-prolog)" 'undrained: c2'
	same "$(reasons)" 'c1=Prolog error is what the vendor suspects'
}

@test "undrain-prolog takes the node that the site's own Prolog drained, and not an epilog's" {
	on ctl drain c1 'epilog hook failed: 10-clean'
	on c2 sh -c 'mv /usr/bin/arch /usr/bin/arch.kept && cp /usr/bin/false /usr/bin/arch'
	fails_with 'srun: error' on login timeout 30 srun -w c2 true
	await mentions 'c2=Prolog error' reasons
	on c2 mv /usr/bin/arch.kept /usr/bin/arch
	same "$(on c1 undrain-prolog)" 'undrained: c2'
	same "$(reasons)" 'c1=epilog hook failed: 10-clean'
	on ctl undrain c1
	assert_unharmed
}

@test "an interactive bash completes in every image" {
	same "$(completes ctl 'slurm-init apply mai')" 'slurm-init apply maintenance'
	same "$(completes c1 'slurm-init restart mu')" 'slurm-init restart munge'
	same "$(completes login 'slurm-init sch')" 'slurm-init schema'
}

@test "options, roles, lists and directories are completed" {
	same "$(completes ctl 'slurm-init apply --f')" 'slurm-init apply --force'
	same "$(completes ctl 'slurm-init check --role=acc')" 'slurm-init check --role=accounting'
	same "$(completes ctl 'slurm-init run --only munge,wa')" 'slurm-init run --only munge,watcher'
	same "$(completes ctl 'slurm-init run --only munge cont')" 'slurm-init run --only munge controller'
	same "$(completes ctl 'slurm-init check --json /conf')" 'slurm-init check --json /config/'
}

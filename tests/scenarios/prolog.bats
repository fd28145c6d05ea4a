#!/usr/bin/env bats
# A prolog or epilog runs one whole set of scripts, or fails with a reason.
# n1 is a configless dynamic node, c1 has its own slurm.conf, and the controller is uid 401.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/nodes

setup_file() {
	open_cluster
	add_conf SlurmctldParameters=enable_configless 'PartitionName=any Nodes=ALL'
	boot_controller
	boot c1 compute
	join n1
	await_node c1 idle
	await_node n1 idle
	find_slurm
}

teardown() {
	show_logs_on_failure
	for host in ctl c1 n1; do on "$host" touch /run/go; done
	cancel_all_jobs
	for host in ctl c1 n1; do on "$host" rm -f /run/go /run/trace; done
	on ctl undrain c1,n1
}

# scripts DIRECTORY VERSION: the first waits for /run/go, then sources a file that lies beside it.
scripts() {
	put "$1/1-$2.sh" <<-END
		echo 1-$2 >>/run/trace
		until [ -e /run/go ]; do sleep 0.05; done
		. "\$(dirname "\$0")/library.md"
		true
	END
	put "$1/library.md" <<<"echo library-$2 >>/run/trace"
	put "$1/2-$2.sh" <<<"echo 2-$2 >>/run/trace"
}

# replace_scripts MOUNT HOST VERSION...: each version goes live in turn.
replace_scripts() {
	local version
	for version in "${@:3}"; do
		rm -f "$FILES/$1"/[12]-*.sh
		scripts "$1" "$version"
		change "$1" "$2"
		await_watch "$2" "$1" applied
	done
}

no_scripts() {
	rm "${FILES:?}/$1"/*
	change "$1" "$2"
}

await_trace() { await prints "$2" on "$1" xargs -a /run/trace; }
# Slurm 26.05 waits for a script by itself, and answers nothing meanwhile.
is_deaf_while_it_waits() { "$(by_release false true)"; }
sign_of_delay() { by_release "slurmd puts off its reload until a job's prolog or epilog has ended" 'slurmd: not answering'; }
count_delays() { logs n1 | awk -v sign="$(sign_of_delay)" 'index($0, sign) { count++ } END { print count + 0 }'; }
live_files() { on "$1" realpath "/run/config/$2"; }

# edits_during_a_run KIND HOST
edits_during_a_run() {
	local job old
	replace_scripts "$1" "$2" a
	old=$(live_files "$2" "$1")
	job=$(as nobody n1 sbatch --parsable -o /dev/null -D / -p any -w n1 --wrap 'test "$(id -un)" = nobody')
	await_trace "$2" 1-a
	replace_scripts "$1" "$2" b c d
	on "$2" touch /run/go
	await_trace "$2" '1-a library-a 2-a'
	await prints COMPLETED job_state "$job"
	await_node n1 idle
	on "$2" rm /run/go /run/trace
	no_scripts "$1" "$2"
	await on "$2" test ! -e "$old"
}

@test "edits during a user's prolog or epilog on a configless dynamic node leave it its own set" {
	edits_during_a_run prolog n1
	edits_during_a_run epilog n1
}

@test "edits during the controller's prolog or epilog leave it its own set" {
	edits_during_a_run prolog-slurmctld ctl
	edits_during_a_run epilog-slurmctld ctl
}

# delete_during_a_run VERSION FILE REASON
delete_during_a_run() {
	replace_scripts prolog n1 "$1"
	submit -p any -w n1 --no-requeue --wrap true
	await_trace n1 "1-$1"
	on n1 sh -c "rm /run/config/prolog/$2 && touch /run/go"
	await prints "prolog pre-hook failed: $3" node_reason n1
	await_log n1 "prolog failed for job *: $3"
	cancel_all_jobs
	on n1 rm /run/go /run/trace
	on ctl undrain n1
}

@test "a script or a sourced file that is deleted in the middle of a run fails it" {
	delete_during_a_run a 2-a.sh 'cannot read 2-a.sh: No such file or directory'
	delete_during_a_run b library.md 'library.md was removed while the scripts ran'
	no_scripts prolog n1
}

@test "a node whose scripts are missing or cannot be listed drains, and says why" {
	local generation
	generation=$(live_files n1 prolog)
	on n1 rm /run/config/prolog
	submit -p any -w n1 --no-requeue --wrap 'touch /run/trace'
	await prints 'prolog pre-hook failed: cannot open /run/config/prolog: No such file or directory' node_reason n1
	on n1 ln -s "$generation" /run/config/prolog
	cancel_all_jobs
	on n1 test ! -e /run/trace
	on ctl undrain n1

	generation=$(live_files n1 epilog)
	on n1 ln -sfn /etc/passwd /run/config/epilog
	submit -p any -w n1 --wrap true
	await prints 'epilog hook failed: cannot list /run/config/epilog: Not a directory' node_reason n1
	on n1 ln -sfn "$generation" /run/config/epilog
}

@test "no job starts while the controller cannot list or read its prolog" {
	local path
	on ctl touch /run/go
	replace_scripts prolog-slurmctld ctl a
	for path in /run/config/prolog-slurmctld/{,2-a.sh}; do
		on ctl chmod a-r "$path"
		fails_with 'srun: ' on ctl timeout 30 srun -p any -w n1 touch /run/trace
		on ctl chmod a+r "$path"
	done
	on n1 test ! -e /run/trace
	await_log ctl 'prolog-slurmctld failed for job *: cannot list /run/config/prolog-slurmctld: Permission denied'
	await_log ctl 'prolog-slurmctld failed for job *: cannot read 2-a.sh: Permission denied'
	on ctl timeout 30 srun -p any -w n1 true
	no_scripts prolog-slurmctld ctl
}

@test "a reconfigure during a prolog that outlasts MessageTimeout loses no job, and reaches the nodes after it" {
	local host jobs=() job
	for host in c1 n1; do
		replace_scripts prolog "$host" a
		jobs+=("$(as nobody n1 sbatch --parsable -o /dev/null -D / -p any -w "$host" --no-requeue --wrap true)")
		await_trace "$host" 1-a
	done
	add_conf TmpFS=/var/tmp
	change slurm ctl
	publish slurm c1
	for host in c1 n1; do
		await_log "$host" "$(sign_of_delay)"
		is_deaf_while_it_waits || on "$host" timeout 30 scontrol show slurmd
		await prints applying field "$host" .watch.slurm.state
	done
	for host in c1 n1; do on "$host" touch /run/go; done
	for job in "${jobs[@]}"; do await prints COMPLETED job_state "$job"; done
	for host in c1 n1; do
		await_watch "$host" slurm applied
		await prints current field "$host" .node.state
		await_node "$host" idle
	done
	no_scripts prolog c1
	change prolog n1
}

@test "a reconfigure during such an epilog leaves no job completing" {
	local job delays
	delays=$(count_delays)
	replace_scripts epilog n1 a
	job=$(as nobody n1 sbatch --parsable -o /dev/null -D / -p any -w n1 --wrap true)
	await_trace n1 1-a
	conf '/^TmpFS/d'
	add_conf TmpFS=/run
	change slurm ctl
	publish slurm c1
	await prints_other_than "$delays" count_delays
	on n1 touch /run/go
	await_trace n1 '1-a library-a 2-a'
	await prints COMPLETED job_state "$job"
	await prints current field n1 .node.state
	await_watch c1 slurm applied
	await_node n1 idle
	no_scripts epilog n1
}

@test "the hooks of slurm.conf run as one set too, and fail if their list cannot be read" {
	local job
	add_conf 'Prolog=/etc/slurm/1-*.sh' 'Prolog=/etc/slurm/2-*.sh'
	replace_scripts slurm c1 a
	job=$(submit -w c1 --no-requeue --wrap true)
	await_trace c1 1-a
	rm "$FILES"/slurm/[12]-a.sh
	scripts slurm b
	publish slurm c1
	await on c1 test -e /etc/slurm/1-b.sh
	on c1 touch /run/go
	await_trace c1 '1-a library-a 2-a'
	await prints COMPLETED job_state "$job"
	await_watch c1 slurm applied
	await_node c1 idle

	on c1 sh -c 'rm /etc/slurm/slurm-init.hooks && mkdir /etc/slurm/slurm-init.hooks'
	submit -w c1 --no-requeue --wrap true
	await_log c1 'prolog failed for job *: cannot read /etc/slurm/slurm-init.hooks: Is a directory'
	# The epilog cannot read the list either, and its reason replaces the prolog's.
	await prints 'epilog hook failed: cannot read /etc/slurm/slurm-init.hooks: Is a directory' node_reason c1
}

#!/usr/bin/env bats
# What `slurm-init check` says: every fault in one run, each with its cause, file and line, and
# warnings apart from errors.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/slurm

setup_file() {
	open_cluster
	# As in SchedMD's RPMs, there is no auth/none here.
	cluster_run client controller -v "$WORK:/work:ro" --entrypoint sleep -- infinity
	on client sh -c 'rm /usr/lib/*/slurm-wlm/auth_none.so /usr/lib/*/slurm-wlm/cred_none.so'
}

setup() {
	rm -rf "${FILES:?}"/*
	reset_slurm_files
}

check() { on client slurm-init check /work/files "$@"; }
verdict() { { check --json || (($? == 1)); } | jq -r ".watch.slurm | $1"; }
places() { verdict "$1 | capture(\"^(?<place>[^ ]*:[0-9]+): \").place // ." | sort -V | xargs; }
error_places() { places '.reason | split("\n")[]'; }
warning_places() { places '.warnings[]'; }

# is_one_error GLOB
is_one_error() {
	prints 1 verdict '.reason | split("\n") | length' || return
	mentions "$1" verdict .reason || return
	reset_slurm_files
}

@test "faults of every stage are reported in one run, and warnings apart from them" {
	conf 's/cons_tres/cons_res/; s/^SchedulerParameters=/&bf_windw=10,/'
	add_conf Prolog=/etc/slurm/missing.sh CacheGroups=0 'PartitionName=a Nodes=x1' 'PartitionName=b Nodes=x2' \
		MinJobAg=1 'NodeName=c3 CPUz=1' 'PartitionName=c Nodes=c3' 'PartitionName=batch Nodes=c1' Epilog=/opt/missing
	put slurm/gres.conf <<<$'Name=gpu File=/dev/null\nName=gpu Cont=1'
	put slurm/cgroup.conf <<<$'CgroupPlugin=disabled\nConstrainKmemSpace=no'
	prints 'cgroup.conf:2 gres.conf:2 slurm.conf:8 slurm.conf:20 slurm.conf:21 slurm.conf:22 slurm.conf:23 slurm.conf:24 slurm.conf:25 slurm.conf:27' error_places
	prints 'slurm.conf:10 slurm.conf:28' warning_places
	run -1 check
	contains "$output" 'slurm: rejected*slurm.conf:27: *    warning: slurm.conf:10: SchedulerParameters has no option bf_windw; did you mean bf_window?'
}

@test "so are several missing Includes, and the typos around them" {
	add_conf 'Include one.conf' MinJobAg=1 'Include conf.d/*.conf' 'PartitionName=p Nodes=defined-in-one'
	prints 'slurm.conf:20 slurm.conf:21 slurm.conf:22' error_places
}

@test "one cause gives one error, with its file and line" {
	add_conf PluginDir=/nope
	is_one_error 'slurm.conf:20: PluginDir is /nope'
	conf 's/^SlurmUser=.*/SlurmUser=nosuch/'
	omits ignored verdict .reason
	is_one_error 'slurm.conf:3: *SlurmUser*nosuch'
	add_conf MpiDefault=mpi/pmi2
	is_one_error "slurm.conf:20: MpiDefault needs the plugin's short name: pmi2"
	add_conf SlurmdUser=nosuch
	is_one_error 'slurm.conf:20: *nosuch'
	add_conf 'PartitionName=main Nodes=c1'
	is_one_error 'slurm.conf:20: *main'
	add_conf 'NodeName=c1 CPUs=1'
	is_one_error 'slurm.conf:20: *c1'
	echo 'CgroupReleaseAgentDir=/x' >>"$FILES/slurm/cgroup.conf"
	is_one_error 'cgroup.conf:[0-9]*: *CgroupReleaseAgentDir*remove it'
}

@test "what only a starting slurmctld finds is found with no auth/none" {
	add_conf MaxJobCount=0
	is_one_error 'slurm.conf:20: *MaxJobCount'
	add_conf NodeFeaturesPlugins=node_features/helpers
	mentions 'cannot stat file helpers.conf' verdict .reason
	reset_slurm_files
	add_conf JobSubmitPlugins=lua
	put slurm/job_submit.lua <<<'function ('
	mentions 'job_submit.lua:1' verdict .reason
}

@test "what Slurm would pass over in silence is a warning" {
	add_conf AuthAltTypes=auth/jwt AuthAltParameters=jwt_key=/config/jwt/jwt_hs256.key 'PartitionName=p Nodes=c1 AllowGroups=slurm,mll' \
		LaunchParameters=use_interactive_steps slurmctldparameters=Enable_Configless,rl_enabel
	prints accepted verdict .state
	prints 'slurm.conf:21 slurm.conf:22 slurm.conf:23 slurm.conf:24' warning_places
	mentions 'AllowGroups names mll' verdict .note
	put jwt/jwt_hs256.key <<<0123456789abcdef0123456789abcdef
	run -0 check
	lacks "$output" jwt_key

	setup
	add_conf AuthType=auth/slurm CredType=cred/slurm
	prints accepted verdict .state
	mentions 'slurm.conf:20: auth/slurm needs a slurm.key' verdict '.warnings[]'
}

@test "a valid config is accepted whatever its accounting, and never with the trial's own noise" {
	for flags in NO_FAIR_TREE DEPTH_OBLIVIOUS; do
		reset_slurm_files
		add_conf AccountingStorageType=accounting_storage/slurmdbd "PriorityFlags=$flags" PriorityWeightFairshare=10
		prints 'slurm: accepted' check
	done
	# Two loops at once, as the noise comes of races.
	prints 'slurm: accepted' on client sh -c 'loop() { for _ in $(seq "$1"); do slurm-init check /work/files; done; }
		{ loop "$1" & loop "$1"; wait; } | sort -u' sh "$((${CHECKS:-200} / 2))"
}

#!/usr/bin/env bats
# `slurm-init check`, as a user's CI runs it: no cluster, no network, any uid. And what the trial
# can and cannot touch.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/slurm

setup_file() {
	open_cluster
	cluster_run client controller --user 1234:1234 --cap-drop ALL -v "$WORK:/work:ro" --entrypoint sleep -- infinity
}

setup() {
	rm -rf "${FILES:?}"/* "$WORK/old"
	reset_slurm_files
}

check() { on client slurm-init check /work/files "$@"; }

accepted() {
	run -0 check --json
	lacks "$output" rejected
	same "$(jq -c '[.ok, .watch.slurm.state]' <<<"$output")" '[true,"accepted"]'
	lacks "$output" inconclusive
}

@test "a valid tree is accepted with no network, on a read-only root" {
	run -0 engine run --rm --network none --read-only --user 4321 -v "$FILES:/config:ro" \
		"$(image controller)" check
	same "$output" 'slurm: accepted'
}

@test "every style that people write slurm.conf in is accepted" {
	put slurm/head.conf <<<'ClusterName=Styles'
	put slurm/conf.d/nodes-styles.conf <<-'END'
		NodeName=DEFAULT Procs=2 RealMemory=100
		NodeName=r2i[4-7]n[0-8] Feature=big
		NodeName=DEFAULT Procs=4
		NODENAME=tail Feature="a,b" Reason="moved = later, \
		  costs $5" State=DOWN
	END
	printf '%s\r\n' '# größer – UTF-8' 'include head.conf' 'ControlMachine=ctl' $'\tslurmuser\t=\tslurm' \
		'ProctrackType=proctrack/linuxproc' 'PrEpPlugins=script' 'TaskPlugin=affinity,cgroup' 'JobSubmitPlugins=all_partitions' \
		'MpiDefault=none' 'SwitchType=switch/none' 'JobCompType=jobcomp/none' \
		"PartitionName=DEFAULT Nodes=r2i[4-5]n[0-8] \\" '  MaxTime=60' 'PartitionName=early Default=YES' \
		'PartitionName=empty Nodes=""' 'NodeSet=large Feature=big' 'PartitionName=set Nodes=large' \
		'INCLUDE /etc/slurm/conf.d/nodes-%c.conf' | put slurm/slurm.conf
	printf 'MinJobAge = 10' >>"$FILES/slurm/slurm.conf"
	rm "$FILES/slurm/gres.conf"
	accepted

	printf '%s\n' ClusterName=x 'SlurmctldHost=one(10.0.0.1)' SlurmctldHost=two MaxNodeCount=100 \
		'NodeSet=gpu Feature=gpu' 'PartitionName=gpu Nodes=gpu' | put slurm/slurm.conf
	accepted
}

@test "it gives the cluster's verdicts, for every mount, and exits 1" {
	add_conf 'PartitionName=p Nodes=c1 MaxTme=5'
	put munge/munge.key <<<short
	put prolog/10-bad.sh <<<'if true; then'
	put init/my.yaml <<<'s6: {a: {type: onshot}}'
	run -1 check --json
	same "$(jq -r '.ok, (.watch | to_entries | sort_by(.key)[] | "\(.key) \(.value.state)")' <<<"$output" | xargs)" \
		'false init rejected munge rejected prolog rejected slurm rejected'
	contains "$(jq -r .watch.slurm.reason <<<"$output")" 'slurm.conf:20: unknown key MaxTme; did you mean MaxTime?'
	run -1 check
	contains "$output" 'prolog: rejected*10-bad.sh: line 2: syntax error'
}

@test "what only a starting slurmctld finds is found" {
	add_conf PreemptType=preempt/partition_prio PreemptMode=OFF
	run -1 check
	contains "$output" Preempt
	reset_slurm_files
	add_conf 'Licenses=a:b'
	run -1 check
	contains "$output" 'slurm.conf:20: Invalid configured licenses'
}

@test "keys that newer Slurm has removed get their replacement named" {
	local -A advice=([AccountingStoreJobComment=YES]=AccountingStoreFlags [SelectType=select/cons_res]=select/cons_tres
		[DefMemPerTask=100]=DefMemPerCPU [SallocDefaultCommand=bash]=use_interactive_step
		[MemLimitEnforce=yes]=OverMemoryKill [AccountingStorageType=accounting_storage/filetxt]=jobcomp/filetxt)
	for line in "${!advice[@]}"; do
		reset_slurm_files
		add_conf "$line"
		run -1 check
		contains "$output" "slurm.conf:20: *newer Slurm has dropped*${advice[$line]}"
	done
}

@test "against the tree in force, it says what the change would take" {
	action() { check --against /work/old --json | jq -r '.watch.slurm | .action // .state'; }
	cp -r "$FILES" "$WORK/old"
	add_conf '# a comment'
	same "$(action)" none
	add_conf KillWait=1
	same "$(action)" reload
	add_conf SlurmdPort=7000
	same "$(action)" restart
	add_conf ClusterName=other
	same "$(action)" held
}

@test "a directory that is not laid out like /config is an error, not a pass" {
	run -1 on client slurm-init check /work/files/slurm
	contains "$output" 'nothing to check*a directory named slurm'
	run -1 on client slurm-init check /nowhere
	contains "$output" /nowhere
}

@test "5,000 nodes whose names do not resolve pass the trial" {
	conf '/^MaxNodeCount/d'
	add_conf 'NodeName=n[0001-5000] CPUs=64 Gres=gpu:1' 'PartitionName=big Nodes=n[0001-5000]'
	accepted
}

@test "if the config in force fails the trial too, the trial is inconclusive" {
	# A slurmctld that fails on anything, found before the real one.
	mkdir -p "$WORK/broken"
	on client cat /bin/false >"$WORK/broken/slurmctld"
	chmod 755 "$WORK/broken/slurmctld"
	run -0 on client env PATH=/work/broken:/usr/bin slurm-init check /work/files
	contains "$output" 'accepted*the trial was inconclusive: even a minimal config fails it'
}

@test "the trial reaches no node or slurmdbd, runs no site script, and writes nothing outside" {
	engine exec -d "$CLUSTER-client" perl -MIO::Socket::INET -e '
		for my $port (6817, 6818, 6819) { next if fork;
			my $server = IO::Socket::INET->new(LocalPort => $port, Listen => 5) or die;
			open my $up, ">", "/tmp/up-$port";
			while ($server->accept) { open my $mark, ">", "/tmp/mark-reached-$port" } exit }
		wait'
	await on client test -e /tmp/up-6817 -a -e /tmp/up-6818 -a -e /tmp/up-6819
	install -m 755 /dev/stdin "$WORK/site.sh" <<<$'#!/bin/sh\ntouch /tmp/mark-script'
	conf 's/^(NodeName=c.)/\1 NodeAddr=127.0.0.1/; s|^StateSaveLocation=.*|StateSaveLocation=/tmp/mark-state|'
	add_conf AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1 \
		AccountingStorageEnforce=qos 'PartitionName=q Nodes=c1 QOS=new TRESBillingWeights=gres/gpu=2' \
		SlurmctldLogFile=/tmp/mark-log SlurmctldPidFile=/tmp/mark-pid JobSubmitPlugins=lua \
		{SlurmctldPrimaryOnProg,SlurmctldPrimaryOffProg,PrologSlurmctld,EpilogSlurmctld,MailProg}=/work/site.sh
	put slurm/job_submit.lua <<-'END'
		os.execute("/work/site.sh"); io.open("/tmp/mark-lua", "w")
		function slurm_job_submit() end
		function slurm_job_modify() end
	END
	accepted
	prints '' on client ls -I 'up-*' /tmp

	# The script and the listeners do leave their marks when they are reached.
	on client bash -c '/work/site.sh; : </dev/tcp/127.0.0.1/6818'
	await on client test -e /tmp/mark-script -a -e /tmp/mark-reached-6818
}

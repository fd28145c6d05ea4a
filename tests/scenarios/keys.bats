#!/usr/bin/env bats
# The key table has a row for every key that the installed Slurm takes. No list of those keys is
# installed, so each word in Slurm's library is offered to its parser as a key.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/harness

setup_file() {
	open_cluster
	cluster_run client compute -v "$WORK:/work:ro" --entrypoint sleep -- infinity
	on client slurm-init-hook keys >"$WORK/table"
	# The linker stores "Prolog" as the end of a longer text, so each ending counts as a word too.
	on client sh -c 'cat /usr/lib/*/slurm-wlm/libslurmfull.so' | LC_ALL=C tr -c '[:graph:] ' '\n' |
		grep -oE '[A-Za-z0-9_]+$' |
		awk '{ for (i = 1; i < length; i++) if (substr($0, i) ~ /^[A-Z]/ && !seen[tolower(substr($0, i))]++) print substr($0, i) }' >"$WORK/words"
}

# keys_without_row FILE RECORD START_OF_LINE COMMAND...: the words that Slurm takes and $WORK/table lacks.
keys_without_row() {
	local conf=$WORK/conf
	rm -rf "$conf" && mkdir "$conf" || return
	printf '%s\n' ClusterName=keys SlurmctldHost=client NodeName=client GresTypes=nic >"$conf/slurm.conf" || return
	echo CgroupPlugin=disabled >"$conf/cgroup.conf" || return
	awk -F'\t' -v file="$1" -v record="$2" '
		NR == FNR { if ($1 == file && $2 == record) known[tolower($3)] = known[tolower($8)] = 1; next }
		!(tolower($0) in known) && $0 != record' "$WORK/table" "$WORK/words" >"$WORK/offered" || return
	sed "s/.*/$3&=1/" "$WORK/offered" >>"$conf/$1" || return
	# It fails, as nearly all the words are no keys.
	on client env SLURM_CONF=/work/conf/slurm.conf "${@:4}" >"$WORK/said" 2>&1 || grep -q 'unrecognized key' "$WORK/said" || return
	sed -n 's/.*unrecognized key: //p' "$WORK/said" | sort -u | comm -13 - <(sort "$WORK/offered") | sed -n 1,20p | xargs
}

in_slurm_conf() { keys_without_row slurm.conf "$1" "$2" scontrol show hostnames x; }

@test "every key of slurm.conf and of its records has a row" {
	prints '' in_slurm_conf - ''
	prints '' in_slurm_conf NodeName 'NodeName=n '
	prints '' in_slurm_conf PartitionName 'PartitionName=p '
	prints '' in_slurm_conf NodeSet 'NodeSet=s '
	prints '' in_slurm_conf DownNodes 'DownNodes=client '
}

in_companion() { keys_without_row "$1" - "$2" env LD_PRELOAD=/usr/lib/slurm-init/preload.so slurmd -G; }

@test "so has every key of cgroup.conf and gres.conf" {
	prints '' in_companion cgroup.conf ''
	prints '' in_companion gres.conf 'Name=nic '
}

@test "a key whose row is missing is found" {
	sed -i -E '/\t(MinJobAge|MaxTime|ConstrainCores)\t/d' "$WORK/table"
	prints MinJobAge in_slurm_conf - ''
	prints MaxTime in_slurm_conf PartitionName 'PartitionName=p '
	prints ConstrainCores in_companion cgroup.conf ''
}

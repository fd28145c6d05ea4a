# shellcheck shell=bash
# The soak's cluster and its jobs: the strict controller, slurmdbd, c1 with its own copy, and the
# configless, dynamic n1 and n2. Only n2 is killed and cut off, so it gets none of the usual jobs.
# They see this directory at /soak, and keep their records in /records.
# shellcheck disable=SC2034,SC2004 # the other files use these; WANTED is associative

HOSTS=(ctl c1 n1)

declare -A REQUESTS ANSWERS

# An exec for each request would cost more than the edit itself. The engine may complain when
# the container goes, so what is said on stderr is shown only if a check fails.
connect() {
	local pipe=$WORK/pipe-$1-${LIFE[$1]:-1} fd
	mkfifo "$pipe".{in,out}
	engine exec -i "$CLUSTER-$1" /soak/inside serve <"$pipe.in" >"$pipe.out" 2>>"$WORK/records/complaints" &
	exec {fd}>"$pipe.in"
	REQUESTS[$1]=$fd
	exec {fd}<"$pipe.out"
	ANSWERS[$1]=$fd
}

# inside HOST FUNCTION ARGUMENT...
inside() {
	local words=("${@:2}") line
	echo "${words[*]@Q}" >&"${REQUESTS[$1]}"
	while read -r -t 400 -u "${ANSWERS[$1]}" line; do
		[[ $line != =* ]] || return "${line#=}"
		echo "$line"
	done
	echo "$1 has ended, or does not answer" >&2
	return 1
}

# A tmpfs, so that it can be filled. c1 has it too, or it would go with the controller's container.
# podman would take "size" for a disk quota.
make_state_volume() {
	engine volume create --label "slurm-init.cluster=$CLUSTER" --opt type=tmpfs --opt device=tmpfs \
		--opt o=nr_blocks=8192,uid=401,gid=401,mode=0755 "$CLUSTER-state" >/dev/null
}

start_accounting() {
	launch db test-servers -v "$ROOT/tests/servers:/servers:ro" -- /servers/mariadb
	printf '%s\n' DbdHost=dbd StorageType=accounting_storage/mysql StorageHost=db StorageUser=slurm \
		StoragePass=db-sesame | put slurmdbd/slurmdbd.conf
	publish slurmdbd dbd
	boot dbd controller "${LOCKED_DOWN[@]}" -- run accounting
}

start_cluster() {
	local shared=(-v "$HERE:/soak:ro" -v "$WORK/records:/records") host
	# malloc's cache of freed blocks takes thousands of edits to fill, which would hide a small leak.
	shared+=(-e GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
	# shellcheck disable=SC2054 # the commas are mount options
	local small_run=(--tmpfs /run:rw,mode=0755,size=8m)
	install -d -m 777 "$WORK/records"
	touch "$WORK/journal" "$WORK"/records/{forgotten,submitted,runs,faults,sruns}
	make_state_volume
	write_config
	start_accounting
	settings ctl <<<'munge: {deliveryTime: 2s}'
	boot c1 compute "${shared[@]}" "${small_run[@]}" -v "$CLUSTER-state:/mnt"
	boot ctl controller "${shared[@]}" "${LOCKED_DOWN[@]/%mode=0777/mode=0777,size=8m}" -v "$CLUSTER-state:/var/lib/slurm"
	join n1 "${shared[@]}" "${small_run[@]}"
	# With a new MAC at each start, an srun would not reach n2 until its ARP entry had expired.
	join n2 --mac-address=02:00:00:00:01:02
	for host in "${HOSTS[@]}"; do connect "$host"; done
	await in_service
	for host in c1 n1; do start_job -p long -w "$host" -J long >/dev/null; done
	# This saves the state, so that no kill can make Slurm forget those two.
	on ctl scontrol reconfigure
	LONG_JOBS=$(long_jobs)
	for host in ctl c1; do WANTED[$host]=$(field "$host" .watch.slurm.wanted); done
	engine exec -d "$CLUSTER-c1" /soak/inside stream >/dev/null
}

# When slurmd's launcher is killed, its whole process group is ended. That includes a prolog or epilog
# that has not yet left the group, and Slurm then rightly drains the node.
resume_interrupted() {
	local host
	for host in c1 n1; do
		[[ -e $WORK/lost-launcher-$host && $(node_reason "$host") == @(Prolog|Epilog)' error' ]] || continue
		note "the kill of its launcher has drained $host" || return
		on ctl scontrol update "NodeName=$host" State=RESUME || return
	done
}

in_service() {
	local states
	resume_interrupted || return
	states=$(on ctl sinfo -h -N -o '%N %T %E' | sort -u | xargs) || return
	[[ $states =~ ^c1\ (idle|mixed|allocated)-?\ .*\ n1\ (idle|mixed|allocated)-?\  ]] || fail "$states" || return
	rm -f "$WORK"/lost-launcher-*
}

long_jobs() {
	on ctl squeue -h -n long -S i -O JobID,State,RestartCnt,NodeList || return
	on c1 pgrep -xf 'sleep 3600' || return
	on n1 pgrep -xf 'sleep 3600'
}

sample_usage() {
	local host
	for host in "${HOSTS[@]}"; do
		inside "$host" usage "$host" "${LIFE[$host]:-1}" "$EDIT" >>"$WORK/records/usage" || return
	done
}

empty_queue() {
	local other
	inside n1 emptied &
	other=$!
	inside c1 emptied && wait "$other"
}

wind_down() {
	note 'winding down'
	touch "$WORK/records/stop" || return
	DEADLINE=220 await test -e "$WORK/records/stopped" && empty_queue && await in_service &&
		await prints up on ctl sh -c 'sinfo -h -o %a | sort -u'
}

# A draft that a kill has left goes with the first change that comes a minute later.
leftovers() { on ctl find /var/lib/slurm/init -name '*+*' \( ! -name '*+draft.*' -o -mmin +5 \) -o -name 'fence-*'; }

judge_jobs() {
	logs ctl | sed -nE 's/.*_slurm_rpc_allocate_resources:? JobId=([0-9]+).*/\1/p' >"$WORK/records/allocations" || return
	(cd "$WORK/records" && TZ=UTC awk -f "$HERE/jobs.awk" forgotten submitted allocations runs completions)
}
judge_sruns() { (cd "$WORK/records" && awk -f "$HERE/sruns.awk" faults sruns); }

# Slurm may give a forgotten id out again, and then slurmdbd has only one of the two jobs.
judge_accounting() {
	local known
	known=$(on ctl sacct -a -n -X -D -P -S now-1days -o JobName) || return
	prints '' may_find_nothing grep -vxFf <(echo "$known") <(awk '$2 != "refused" && holders[$2]++ == 0 { name[$2] = $1 }
		END { for (id in name) if (holders[id] == 1) print name[id] }' "$WORK/records/submitted" |
		grep -xFf <(sed -n 's/.* Name=\(j[0-9]*\) JobState=COMPLETED.*/\1/p' "$WORK/records/completions"))
}

# A new key is held while any job runs, so this comes last.
rotate_key() {
	local host
	on ctl scancel -n long && await prints '' on ctl squeue -h || return
	new_munge_key "$FILES/munge/munge.key" || return
	for host in n1 ctl c1 dbd n2; do change munge "$host" || return; done
	for host in n1 ctl c1 dbd n2; do await has_new_key "$host" && await_watch "$host" munge applied || return; done
	await in_service && await prints 'c1 n1 n2' hosts_of_job c1 -N3 && await on ctl sacctmgr -n list cluster || return
	write_config && publish slurm ctl c1 || return
	for host in c1 n1 n2 dbd; do await_member "$host" current || return; done
	add_conf TaskProlog=/opt/nope && publish slurm ctl && await_watch ctl slurm held 'c1, n1, n2 would refuse'
}

judge_growth() { awk -v "sanitized=${SANITIZER_REPORTS:+1}" -f "$HERE/growth.awk" "$WORK/records/usage"; }

# shellcheck shell=bash
# The soak's cluster and its jobs: the strict controller, c1 with its own copy, and the configless,
# dynamic n1. They see this directory at /soak, and keep their records in /records.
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

start_cluster() {
	local shared=(-v "$HERE:/soak:ro" -v "$WORK/records:/records") host
	# malloc's cache of freed blocks takes thousands of edits to fill, which would hide a small leak.
	shared+=(-e GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
	# shellcheck disable=SC2054 # the commas are mount options
	local small_run=(--tmpfs /run:rw,mode=0755,size=8m)
	install -d -m 777 "$WORK/records"
	touch "$WORK/journal" "$WORK"/records/{forgotten,submitted,runs}
	make_state_volume
	write_config
	boot c1 compute "${shared[@]}" "${small_run[@]}" -v "$CLUSTER-state:/mnt"
	boot ctl controller "${shared[@]}" "${LOCKED_DOWN[@]/%mode=0777/mode=0777,size=8m}" -v "$CLUSTER-state:/var/lib/slurm"
	join n1 "${shared[@]}" "${small_run[@]}"
	for host in "${HOSTS[@]}"; do connect "$host"; done
	await in_service
	for host in c1 n1; do start_job -p long -w "$host" -J long >/dev/null; done
	# This saves the state, so that no kill can make Slurm forget those two.
	on ctl scontrol reconfigure
	LONG_JOBS=$(long_jobs)
	for host in ctl c1; do WANTED[$host]=$(field "$host" .watch.slurm.wanted); done
	engine exec -d "$CLUSTER-c1" /soak/inside stream >/dev/null
}

in_service() {
	local states
	states=$(on ctl sinfo -h -N -o '%N %T %E' | sort -u | xargs) || return
	[[ $states =~ ^c1\ (idle|mixed|allocated)-?\ .*\ n1\ (idle|mixed|allocated)-?\  ]] || fail "$states"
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
	await test -e "$WORK/records/stopped" && empty_queue && await in_service &&
		await prints up on ctl sh -c 'sinfo -h -o %a | sort -u'
}

# A draft that a kill has left goes with the first change that comes a minute later.
leftovers() { on ctl find /var/lib/slurm/init -name '*+*' \( ! -name '*+draft.*' -o -mmin +5 \) -o -name 'fence-*'; }

judge_jobs() { (cd "$WORK/records" && TZ=UTC awk -f "$HERE/jobs.awk" forgotten submitted runs completions); }
judge_growth() { awk -v "sanitized=${SANITIZER_REPORTS:+1}" -f "$HERE/growth.awk" "$WORK/records/usage"; }

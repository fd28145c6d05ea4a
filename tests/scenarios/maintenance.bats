#!/usr/bin/env bats
# Maintenance windows and their early jobs, from a uid 401 controller, beside running jobs.

load ../lib/slurm

setup_file() {
	open_cluster
	export START=$(($(date +%s) / 60 * 60 + 7200))
	put maintenance/kernel.yaml <<<'{nodes: c1, start: 01/02/2031 09:00, duration: 1h}'
	publish maintenance ctl
	boot c1 compute
	boot c2 compute
	boot_controller
	await nodes_in_service
	start_job -w c1 -t 600 >"$WORK/long"
	long_job >"$WORK/long-was"
	on ctl scontrol create ReservationName=maintenance-theirs Nodes=c2 Users=root StartTime=now+300days Duration=60
	reservation theirs >"$WORK/theirs"
}

# reservation WINDOW: "NODES START END", or nothing.
reservation() {
	on ctl env SLURM_TIME_FORMAT=%s scontrol -o show reservations |
		sed -nE "s/^ReservationName=maintenance-$1 StartTime=([0-9]+) EndTime=([0-9]+) .* Nodes=([^ ]+) .*/\\3 \\1 \\2/p"
}

# window NAME NODES START [LINE...]: an hour long.
window() {
	printf '%s\n' "nodes: $2" "start: $(date -u -R -d "@$3")" 'duration: 1h' "${@:4}" | put "maintenance/$1.yaml"
}

push() { publish maintenance ctl && on ctl slurm-init apply maintenance; }
report() { on ctl maintenance-windows; }
await_report() { await mentions "$1" report; }
early_jobs() { on ctl squeue -h -t "${2:-all}" -n "maintenance-$1" -o %i; }
reason_of() { on ctl sinfo -h -N -p main -n "$1" -o %E; }
long_job() { on ctl squeue -h -j "$(<"$WORK/long")" -O State,RestartCnt,EndTime && on c1 pgrep -x sleep; }
long_job_lives() { prints "$(<"$WORK/long-was")" long_job; }

restart_controller() {
	remove_containers "$CLUSTER-ctl"
	publish maintenance ctl
	boot_controller
}

@test "a bad file does not keep a first boot from getting ready, and is judged offline too" {
	await_watch ctl maintenance applied 'not in force*kernel.yaml:1: start*ambiguous'
	run -1 on ctl slurm-init check
	contains "$output" 'maintenance: rejected*kernel.yaml:1:*write 2031-01-02 or 2031-02-01'
}

@test "a file becomes a reservation; a job in its way is named and left running, and new ones keep off" {
	window kernel c1 "$START"
	change maintenance ctl
	same "$(reservation kernel)" "c1 $START $((START + 3600))"
	await_log ctl "kernel: these jobs may run into the window, and are left running: $(<"$WORK/long")"
	overlapping=$(submit -w c1 -t 180 --wrap true)
	await mentions ReqNodeNotAvail on ctl squeue -h -j "$overlapping" -o %r
	same "$(on ctl timeout 30 srun -w c1 -t 5 hostname)" c1
	same "$(job_state "$overlapping")" PENDING
	on ctl scancel "$overlapping"
	long_job_lives
}

@test "an edit moves it, and a bad edit leaves it" {
	window kernel 'c[1-2]' $((START + 600))
	change maintenance ctl
	same "$(reservation kernel)" "c[1-2] $((START + 600)) $((START + 4200))"
	sed -i 's/1h/4:00/' "$FILES/maintenance/kernel.yaml"
	change maintenance ctl
	await_watch ctl maintenance rejected 'kernel.yaml:3: duration "4:00" is ambiguous'
	same "$(reservation kernel)" "c[1-2] $((START + 600)) $((START + 4200))"
}

@test "a window that has begun holds at once and can be put off; one that is over has no reservation" {
	window kernel c1 $((START - 9000))
	push
	contains "$(reservation kernel)" "c1 * $((START - 5400))"
	contains "$(on ctl scontrol show reservation maintenance-kernel)" State=ACTIVE
	window kernel c1 "$START"
	push
	same "$(reservation kernel)" "c1 $START $((START + 3600))"
	omits moving on ctl scontrol show reservations
	window kernel c1 $((START - 86400))
	push
	prints '' reservation kernel
	same "$(report)" 'kernel: over'
	long_job_lives
}

@test "someone else's reservation is left alone, even under a window's name" {
	window theirs c1 "$START"
	publish maintenance ctl
	await_watch ctl maintenance applying 'someone else has made a reservation maintenance-theirs'
	rm "$FILES/maintenance/theirs.yaml"
	push
	same "$(reservation theirs)" "$(<"$WORK/theirs")"
}

# foreign NAME COMMENT DAYS
foreign() {
	on ctl scontrol create "ReservationName=$1" Nodes=c2 Users=root "StartTime=now+$3days" Duration=60 "Comment=$2"
}

@test "a name or a comment that imitates our fields is not taken for them" {
	local line="maintenance-kernel StartTime=1 EndTime=2 Nodes=c2" name before
	foreign suffix 'copied from Comment=made by slurm-init' 301
	foreign longer $'made by slurm-init\nbut now mine' 302
	foreign lines $'x\nReservationName='"$line Comment=mine" 303
	foreign "$line" mine 304
	foreign victim mine 306
	foreign forger $'x\nReservationName=victim StartTime=1 Comment=made by slurm-init' 305
	before=$(on ctl scontrol --json show reservations | jq -c '[.reservations[].name, "maintenance-kernel"] | unique')
	window kernel c1 "$START"
	push
	window kernel c1 $((START + 60))
	push
	contains "$(reservation kernel)" "c1 $((START + 60)) $((START + 3660))"
	same "$(on ctl scontrol --json show reservations | jq -c '[.reservations[].name] | sort')" "$before"
	for name in suffix longer lines "$line" victim forger; do on ctl scontrol delete "ReservationName=$name"; done
}

@test "a node that is not known yet is reserved when it joins" {
	window kernel c1,c3 "$START"
	push
	contains "$(report)" 'kernel: c3: not in any partition yet'
	on ctl scontrol create NodeName=c3 CPUs=1 State=CLOUD
	on ctl scontrol update PartitionName=batch Nodes='c[1-3]'
	await prints "c[1,3] $START $((START + 3600))" reservation kernel
	rm "$FILES/maintenance/kernel.yaml"
	push
	prints '' reservation kernel
	on ctl scontrol delete NodeName=c3
}

@test "the command runs as root on a free node, with its text intact, and the busy node waits" {
	# shellcheck disable=SC2016 # no shell may expand these
	window firmware 'c[1-2]' "$START" 'timeLimit: 5m' \
		'command: [sh, -c, "echo $(id -u) $SLURMD_NODENAME \"$0\" | tee -a /ran", "$(a); `b` #SBATCH"]'
	push
	await_report 'firmware: c2: the command has succeeded'
	# shellcheck disable=SC2016
	same "$(on c2 cat /ran)" '0 c2 $(a); `b` #SBATCH'
	await_log c2 'slurmd: 0 c2 '
	contains "$(report)" 'firmware: c1: the job waits for a free slot'
	same "$(reservation firmware)" "c1 $START $((START + 3600))"
	long_job_lives
}

@test "an edit replaces the waiting job, and a window that comes too soon withdraws it" {
	before=$(early_jobs firmware PD)
	window firmware 'c[1-2]' $((START + 60)) 'timeLimit: 5m' 'script: echo edited >>/ran'
	push
	same "$(job_state "$before")" CANCELLED
	same "$(early_jobs firmware PD | wc -l)" 1
	window firmware 'c[1-2]' $((START - 7080)) 'timeLimit: 5m' 'script: echo edited >>/ran'
	push
	prints '' early_jobs firmware PD
	contains "$(report)" 'firmware: c1: the command is not run'
	contains "$(reservation firmware)" 'c1 '
}

@test "a boot makes new windows and removes those deleted meanwhile, and repeats no command" {
	window gone c2 $((START + 86400))
	window firmware 'c[1-2]' "$START" 'timeLimit: 5m' 'script: echo edited >>/ran'
	push
	waiting=$(early_jobs firmware PD)
	engine stop "$CLUSTER-ctl"
	mv "$FILES/maintenance/gone.yaml" "$FILES/maintenance/new.yaml"
	restart_controller
	await prints "c2 $((START + 86400)) $((START + 90000))" reservation new
	await prints '' reservation gone
	prints "$waiting" early_jobs firmware PD
	on ctl scancel "$(<"$WORK/long")"
	await_report 'firmware: c?1-2?: the command has succeeded'
	same "$(on c1 cat /ran)" edited
	same "$(on c2 cat /ran | wc -l)" 1
	prints '' reservation firmware
}

@test "a command that fails drains its node and keeps the window, and is not repeated" {
	window bios c1 "$START" 'timeLimit: 5m' 'user: nobody' 'script: |' '  #!/bin/sh' '  id -un >>/tmp/tried; exit 7'
	push
	await_report 'bios: c1: the job failed'
	same "$(reason_of c1)" 'maintenance bios failed: exit code 7'
	on ctl undrain c1
	rm "$FILES/maintenance/bios.yaml"
	push
	window bios c1 $((START + 60)) 'timeLimit: 5m' 'command: [true]'
	push
	same "$(early_jobs bios | wc -l)" 1
	same "$(on c1 cat /tmp/tried)" nobody
	same "$(reservation bios)" "c1 $((START + 60)) $((START + 3660))"
}

@test "a command that is cut short drains its node, and one that sudo refuses does not" {
	on c1 rm /etc/sudoers.d/slurm-init-maintenance
	window disks 'c[1-2]' "$START" 'timeLimit: 1m' 'command: sleep 600'
	rm "$FILES/maintenance/bios.yaml"
	push
	await on c2 pgrep -x sleep
	on ctl scancel --nodelist c2 --name maintenance-disks
	await_report 'c1: the command was not run: sudo*c2: the job was cancelled'
	await mentions 'maintenance disks failed: signal TERM' reason_of c2
	same "$(on ctl drained-nodes -h -o %N)" c2
}

@test "a reservation that Slurm has lost comes back, and with no files nothing of ours is left" {
	on ctl scontrol delete ReservationName=maintenance-new
	await prints "c2 $((START + 86400)) $((START + 90000))" reservation new
	rm "$FILES"/maintenance/*
	push
	same "$(on ctl scontrol -o show reservations | wc -l)" 1
	same "$(reservation theirs)" "$(<"$WORK/theirs")"
	await prints '' on ctl find /var/lib/slurm/init -maxdepth 1 -name maintenance -exec grep reserved {} ';'
}

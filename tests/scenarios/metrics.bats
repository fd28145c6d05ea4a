#!/usr/bin/env bats
# The metrics service, the example alerts, and the log as JSON.

load ../lib/servers

setup_file() {
	open_cluster
	start_client
	put init/metrics.yaml <<<'metrics: {enabled: true}'
	publish init ctl
	publish init c1
	boot c1 compute
	boot_controller -e SLURM_INIT_LOG_FORMAT=json
	await_service c1 slurm-metrics ready
	await_service ctl slurm-metrics ready
}

# get HOST:PORT/PATH [CURL_OPTION...]: the body, and then the status.
get() { on client curl -s -m 10 -w '%{http_code}' "${@:2}" "http://$1"; }
answers() { get "$@" -o /dev/null; }

# metric HOST SERIES: its value.
metric() { get "$1:9344/metrics" | awk -v series="slurm_init_$2" '$1 == series { print $2 }'; }
watch_states() { get "$1:9344/metrics" | sed -n "s/^slurm_init_watch_state{watch=\"$2\",state=\"\(.*\)\"} 1$/\1/p"; }

# declare_on HOST: standard input becomes its /config/init.
declare_on() {
	put init/metrics.yaml
	change init "$1"
}

@test "promtool accepts the metrics of a locked-down controller and of a node" {
	for host in ctl c1; do
		on client bash -o pipefail -c "curl -fsS http://$host:9344/metrics | promtool check metrics"
		same "$(metric "$host" ready)" 1
		same "$(metric "$host" 'service_state{service="munge",state="ready"}')" 1
		same "$(metric "$host" 'service_state{service="munge",state="backoff"}')" 0
	done
	contains "$(get ctl:9344/metrics -i)" 'Content-Type: text/plain; version=0.0.4*slurm_init_info{role="controller",version="'
}

@test "promtool accepts the example alerts, and they fire when they should" {
	on client promtool check rules /project/images/chart/files/alerts.yaml
	on client promtool test rules /project/tests/fixtures/alerts.yaml
}

@test "it runs unprivileged, and no other program loads the HTTP library" {
	same "$(on c1 ps -o user= -p "$(pid_of c1 slurm-metrics)")" nobody
	contains "$(on c1 ldd /usr/bin/slurm-init-metrics)" libmicrohttpd
	omits libmicrohttpd on c1 ldd /usr/bin/slurm-init{,-launch,-hook}
}

@test "a change moves the count and the time, and a rejected one moves only the state" {
	local before stamp changed='watch_last_change_timestamp_seconds{watch="slurm"}'
	before=$EPOCHSECONDS
	add_conf KillWait=47
	change slurm ctl
	same "$(watch_states ctl slurm)" applied
	same "$(metric ctl 'watch_applies_total{watch="slurm"}')" "$(applies ctl slurm)"
	stamp=$(metric ctl "$changed")
	same "$(field ctl ".watch.slurm.appliedAt | . == $stamp and . >= $before and . <= now")" true

	add_conf MinJobAg=120
	change slurm ctl
	same "$(watch_states ctl slurm)" rejected
	prints "$stamp" metric ctl "$changed"
	same "$(answers ctl:9344/readyz)" 200
	omits MinJobAg get ctl:9344/metrics
	conf '/^MinJobAg=/d'
	change slurm ctl
	same "$(watch_states ctl slurm)" applied
}

@test "a held change shows as held" {
	start_job -p batch -w c1
	conf '/^PartitionName=batch/d'
	change slurm ctl
	same "$(watch_states ctl slurm)" held
	cancel_all_jobs
	await prints applied watch_states ctl slurm
}

@test "a restart is counted, and /readyz follows the container while /livez stays" {
	same "$(metric c1 'service_restarts_total{service="slurmd"}')" 0
	on c1 slurm-init stop slurmd
	same "$(answers c1:9344/readyz) $(answers c1:9344/livez) $(metric c1 ready)" '503 200 0'
	same "$(metric c1 'service_state{service="slurmd",state="stopped"}')" 1
	on c1 slurm-init start slurmd
	await prints 200 answers c1:9344/readyz
	same "$(metric c1 'service_restarts_total{service="slurmd"}')" 1
}

@test "every page fails while the init cannot be asked" {
	on c1 mv /run/slurm-init/control{,.away}
	run -0 get c1:9344/livez
	local others
	others="$(answers c1:9344/readyz) $(answers c1:9344/metrics)"
	on c1 mv /run/slurm-init/control{.away,}
	contains "$output" 'the init does not answer?503'
	same "$others" '503 503'
	same "$(answers c1:9344/livez)" 200
}

@test "other paths and methods are refused, and HEAD and a query are not" {
	same "$(answers c1:9344/) $(answers c1:9344/metrics -d x=1)" '404 405'
	same "$(answers c1:9344/livez -I) $(answers 'c1:9344/readyz?verbose')" '200 200'
}

@test "it moves, goes and comes back live, beside a service of the user's named metrics" {
	local slurmd own='s6: {metrics: {type: longrun, command: [sleep, infinity]}}' pid
	slurmd=$(pid_of c1 slurmd)
	printf '%s\n' 'metrics: {enabled: true, port: 9400}' "$own" | declare_on c1
	await mentions 'service="metrics",state="ready"} 1' get c1:9400/metrics
	run -7 answers c1:9344/livez # curl could not connect
	pid=$(pid_of c1 metrics)

	declare_on c1 <<<"$own"
	await prints null field c1 '.services["slurm-metrics"]'
	run -7 answers c1:9400/livez

	printf '%s\n' 'metrics: {enabled: true, port: null}' "$own" | declare_on c1
	await prints 200 answers c1:9344/livez
	same "$(pid_of c1 slurmd) $(pid_of c1 metrics)" "$slurmd $pid"
}

@test "what is no port, or a misspelt key, is rejected with its line" {
	for port in 0 65536 http '[80]'; do
		declare_on c1 <<<"metrics: {enabled: true, port: $port}"
		await_watch c1 init rejected 'metrics.yaml:1*metrics.port must be a port number'
	done
	declare_on c1 <<<'metrics: {enabeld: true}'
	await_watch c1 init rejected 'did you mean enabled'
	same "$(answers c1:9344/livez)" 200
}

@test "a container that boots with the port busy is ready, and says why it has no metrics" {
	put init/metrics.yaml <<<'metrics: {enabled: true}'
	publish init login
	BESIDE=c1 boot login login
	await mentions 'cannot listen on port 9344: Address already in use' field login '.services["slurm-metrics"].reason'
	on login slurm-init ready
	discard login
}

@test "in JSON, every line is one object, whatever a service prints" {
	declare_on ctl <<-'END'
		s6:
		  noisy:
		    type: oneshot
		    script: printf 'say "hi" \\ \033[1m\t\303\251\nbad \377\300 nul \0 end\n\n'; head -c 20000 /dev/zero | tr '\0' '\1'; echo; echo last >&2
	END
	await_log ctl '"source":"noisy","message":"last"'
	logs ctl >"$WORK/log"
	iconv -f UTF-8 -t UTF-8 "$WORK/log" >/dev/null
	same "$(jq -R -c 'fromjson | keys_unsorted' "$WORK/log" 2>&1 | sort -u)" '["time","level","source","message"]'
	same "$(jq -s 'all(.time | sub("\\.[0-9]{3}Z$"; "Z") | now - fromdate | fabs < 3600)' "$WORK/log")" true
	same "$(jq -s -c 'map(select(.source == "noisy").message) | [.[:3], (.[3:-1] | add | length)]' "$WORK/log")" \
		'[["say \"hi\" \\ \u001b[1m\té","bad ?? nul ? end",""],20000]'
	contains "$(jq -c 'select(.level == "error") | [.source, .message]' "$WORK/log")" \
		'"slurm-init","watch slurm: rejected: *MinJobAg*\\nThe last good version stays'
	contains "$(jq -r 'select(.level == "warning").message' "$WORK/log")" 'watch slurm: held'
}

@test "commands in a container that logs JSON still write for people" {
	run -2 on ctl slurm-init stauts
	contains "$output" 'slurm-init: error: there is no command stauts'
}

@test "an unknown log format is an error that names the known ones" {
	launch lab login -e SLURM_INIT_LOG_FORMAT=xml
	await_log lab 'error: SLURM_INIT_LOG_FORMAT is "xml"; it must be text or json'
	await has_ended lab
	same "$(exit_code lab)" 2
}

#!/usr/bin/env bats
# Users' own services: every shape, packages, live edits, and the shipped examples and schema.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/servers

setup_file() {
	open_cluster
	serve apt busybox httpd -f -h /srv/repository
	mkdir "$WORK/no-sources"
	echo 'deb [trusted=yes] http://apt/ ./' >"$WORK/sources.list"
	boot c1 compute -e GREETING='hello there'
	boot_controller
	start_job -w c1 >/dev/null
}

setup() { rm -rf "$FILES/init" && mkdir "$FILES/init"; }

teardown() {
	show_logs_on_failure
	discard lab
}

start_lab() {
	for mount in init munge slurm; do publish "$mount" lab; done
	launch lab "${1:-login}" -v "$WORK/sources.list:/etc/apt/sources.list:ro" -v "$WORK/no-sources:/etc/apt/sources.list.d:ro"
}

# edit: the declarations on standard input go live on c1.
edit() {
	put init/mine.yaml
	change init c1
}

pids() { field c1 "[.services[\"${1// /\",\"}\"].pid] | if all then join(\" \") else error(\"a service has no process\") end"; }
nginx_answers() { mentions nginx on apt curl -fsS http://lab/; }

@test "a whole Helm values file works: it installs nginx with no apt update, and runs it" {
	cp "$ROOT/tests/fixtures/init/values.yaml" "$FILES/init/values.yml"
	start_lab
	DEADLINE=120 await_ready lab
	await nginx_answers
	contains "$(on lab ps -o args= -C munged)" '--num-threads 7'
	echo '# edited' >>"$FILES/init/values.yml"
	change init lab
	same "$(logs lab | grep 'not for slurm-init')" \
		'slurm-init: ignoring sections that are not for slurm-init: global, mysql, munge.resources, login.replicas'
	echo 'broken: [' >>"$FILES/init/values.yml"
	change init lab
	assert_secret_kept lab sesame-4711
	engine restart "$CLUSTER-lab"
	await_ready lab
	await_watch lab init rejected
	await nginx_answers
	on lab slurm-init stop nginx
	run -1 on lab pgrep nginx
}

@test "packages are installed with apt, and one that does not exist ends the start" {
	put init/a.yaml <<<'s6: [{name: greet, targets: [login], type: oneshot, packages: [hello], command: [hello]}]'
	start_lab
	DEADLINE=120 await_log lab 'greet: Hello, world!'
	discard lab
	put init/a.yaml <<<'s6: {tools: {type: oneshot, packages: [no-such-package]}}'
	start_lab
	await has_ended lab
	contains "$(logs lab)" 'ending the container: the oneshot tools*no-such-package'
}

@test "a oneshot that fails at start ends the container with its name and output, unless optional" {
	put init/a.yaml <<<'s6: {setup: {type: oneshot, script: "echo no scratch disk; exit 4"}, later: {type: oneshot, command: [echo, ran]}}'
	start_lab
	await has_ended lab
	same "$(exit_code lab)" 1
	contains "$(logs lab)" 'ending the container: the oneshot setup ended with exit code 4*no scratch disk'
	omits 'later: ran' logs lab
	discard lab
	sed -i 's/setup: {/&optional: yes, /' "$FILES/init/a.yaml"
	start_lab
	await_ready lab
	same "$(field lab '.services | [.setup.state, .later.state] | join(" ")')" 'failed done'
}

@test "timeoutUp is enforced" {
	put init/a.yaml <<<'s6: {slow: {type: oneshot, timeoutUp: "200", command: [sleep, infinity]}}'
	start_lab
	await has_ended lab
	contains "$(logs lab)" 'the oneshot slow was not done within its timeoutUp of 200 ms'
}

@test "oneshots run in the order written, before the role's daemon and the longruns" {
	put init/a.yaml <<-'END'
		s6:
		  server: {type: longrun, command: [sleep, infinity]}
		  zulu: {type: oneshot, command: [sleep, "0.2"]}
		  alpha: {type: oneshot, command: ["true"]}
	END
	start_lab
	await_ready lab
	in_order lab 'zulu is done' 'alpha is done' 'server is ready'
	in_order lab 'alpha is done' 'sshd is ready'
}

@test "scripts get their shebang, every line and the environment, also as Windows saves them" {
	printf '%s\r\n' $'\xef\xbb\xbfs6:' '  base: &base {type: oneshot, env: {NAME: "a b; $(c)"}, command: ["true"]}' '---' \
		'compute:' '  s6:' '    perl:' '      type: OneShot' '      enabled: on' '      timeout_up: 30s' '      env: {NAME: "a b; $(c)"}' \
		'      script: |' '        #!/usr/bin/perl -l' '        print "$ENV{GREETING}";' '' '        print "$ENV{NAME}";' | edit
	await_service c1 perl 'done'
	same "$(logs c1 | grep ^perl:)" $'perl: hello there\nperl: a b; $(c)'
}

@test "adding, changing or removing a service touches only it and what depends on it" {
	local untouched job before
	job=$(on c1 pgrep -x sleep)
	services() {
		cat <<-END
			s6:
			  prepare: {type: oneshot, command: [echo, "prepare $2"]}
			  base: {type: longrun, command: [tail, -f, /dev/null], env: {VERSION: $1}}
			  user: {type: longrun, command: [tail, -f, /dev/null], depends: [base, slurmd]}
			  apart: {type: longrun, command: [tail, -f, /dev/null]}
		END
	}
	untouched=$(pids 'slurmd munge')
	services 1 1 | edit
	await_service c1 user ready
	await_service c1 apart ready
	prints "$untouched" pids 'slurmd munge'
	untouched=$(pids 'slurmd munge apart') before=$(pid_of c1 user)

	services 2 1 | edit
	await_restart c1 user "$before"
	contains "$(on c1 cat "/proc/$(pid_of c1 base)/environ" | tr '\0' ' ')" VERSION=2
	before=$(pids 'base user')
	services 2 2 | edit
	await_log c1 'prepare: prepare 2'
	await_service c1 prepare 'done'
	await_ready c1
	prints "$before" pids 'base user'

	services 2 2 | grep -v '  user:' | edit
	await prints null field c1 .services.user
	same "$(on c1 pgrep -c -x tail)" 2
	prints "$untouched" pids 'slurmd munge apart'
	prints "$job" on c1 pgrep -x sleep
}

@test "a broken edit is rejected with file and line, and what runs keeps running, also after a restart" {
	edit <<<'s6: {steady: {type: longrun, command: [tail, -f, /dev/null]}}'
	await_service c1 steady ready
	local before
	before=$(pids 'steady slurmd')
	edit <<<$'s6:\n  steady:\n    type: longrun\n    comand: [x]'
	await_watch c1 init rejected 'mine.yaml:4: unknown key comand'
	prints "$before" pids 'steady slurmd'
	on c1 slurm-init ready

	edit <<<'s6: {steady: {type: longrun, command: [tail, -f, /dev/null]}}'
	change init ctl
	put init/mine.yaml <<<'s6: ['
	change init ctl
	engine restart "$CLUSTER-ctl"
	await_ready ctl
	await_watch ctl init rejected
	await_service ctl steady ready
}

@test "a oneshot that fails after an edit, or an overlay that kills slurmd, ends no job" {
	local job
	job=$(on c1 pgrep -x sleep)
	edit <<<'s6: {late: {type: oneshot, script: "exit 1"}}'
	await_watch c1 init rejected 'late'
	await_ready c1
	prints null field c1 .services.late
	edit <<<'s6: {slurmd: {args: [--no-such-option]}}'
	await_watch c1 init rejected 'slurmd ended with exit code 1'
	await_ready c1
	prints "$job" on c1 pgrep -x sleep
}

@test "the examples work, and a user's watch is added and removed live" {
	cp "$ROOT"/services/examples/*.yaml "$FILES/init"
	put motd/text <<<'first notice'
	publish motd lab
	conf 's/NodeName=c2/NodeName=lab/; s/c\[1-2\]/c1/'
	start_lab compute
	reset_slurm_files
	DEADLINE=120 await_ready lab
	nginx_answers
	same "$(on lab stat -c %a /scratch)" 1777
	on lab touch /tmp/dropbox/parcel
	await_log lab 'dropbox: received parcel'
	put motd/text <<<'second notice'
	change motd lab
	await_log lab 'announce: first notice*announce: second notice'
	put motd/text </dev/null
	change motd lab
	await_watch lab motd rejected 'text is missing or empty'

	put motd/text <<<'third notice'
	publish motd lab
	rm "$FILES/init/motd.yaml"
	change init lab
	same "$(field lab .watch.motd)" null
	run -1 on lab test -e /run/motd
	cp "$ROOT/services/examples/motd.yaml" "$FILES/init"
	change init lab
	await_log lab 'announce: third notice'
}

# verdicts FILE: what the schema and the loader make of it.
verdicts() {
	local schema loader=valid
	rm -rf "$WORK/tree"
	install -D -m 644 "$1" "$WORK/tree/init/a.yaml"
	schema=$(on apt python3 -c 'import json, jsonschema, yaml
schema = json.load(open("/project/services/schema.json"))
valid = jsonschema.validators.validator_for(schema)(schema).is_valid(yaml.safe_load(open("/work/tree/init/a.yaml")))
print("valid" if valid else "invalid")')
	cp -r "$WORK/tree" "$WORK/ctl/"
	on ctl slurm-init check /config/tree >/dev/null || loader="exit code $?"
	rm -r "$WORK/ctl/tree"
	echo "$schema $loader"
}

@test "the JSON Schema is the loader's own, and the two agree" {
	diff "$ROOT/services/schema.json" <(on ctl slurm-init schema)
	for file in "$ROOT"/services/examples/*.yaml "$ROOT/tests/fixtures/init/values.yaml"; do
		same "$(verdicts "$file")" 'valid valid'
	done
	for text in 's6: {a: {type: daemon, command: [x]}}' 's6: {a: {type: oneshot, scirpt: x}}' \
		'login: {s6: [{name: a, type: oneshot, script: x, timeoutUp: soon}]}' 'watch: {w: {from: [/a], to: b}}'; do
		echo "$text" >"$WORK/sample"
		same "$(verdicts "$WORK/sample")" 'invalid exit code 1'
	done
}

@test "the manual names every key" {
	local key keys
	keys=$(jq -r '.definitions | .. | .properties? // {} | keys[]' "$ROOT/services/schema.json" | sort -u)
	for key in ${keys:?}; do
		grep -qE "\`([a-z]+\.)?$key\`" "$ROOT/docs/reference/declarations.md" || fail "$key is not in docs/reference/declarations.md"
	done
}

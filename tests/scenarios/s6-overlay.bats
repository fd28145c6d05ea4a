#!/usr/bin/env bats
# The services of an image that was made for s6-overlay. The directories are written as its manual describes them.
# shellcheck disable=SC2016 # the scripts are for the shells inside

load ../lib/nodes

# image_file PATH [LINE...]: below /etc, with no execute bit.
image_file() { printf '%s\n' "${@:2}" | install -D -m 644 /dev/stdin "$WORK/etc/$1"; }

# s6_rc NAME TYPE [DEPENDENCY...]
s6_rc() {
	local other
	image_file "s6-overlay/s6-rc.d/$1/type" "$2"
	for other in "${@:3}"; do image_file "s6-overlay/s6-rc.d/$1/$([[ $2 == bundle ]] && echo contents.d || echo dependencies.d)/$other"; done
}

write_services() {
	local rc=s6-overlay/s6-rc.d
	image_file cont-init.d/10-first '#!/command/with-contenv bash' 'echo "first $SITE" >>/run/order' \
		'printf made >/run/s6/container_environment/TOKEN'
	image_file 'cont-init.d/20 broken' '#!/usr/bin/with-contenv sh' 'exit 3'
	image_file cont-init.d/30-third '#!/bin/sh' 'echo third >>/run/order'
	s6_rc user bundle app munge slurmctld web-pipeline
	s6_rc app bundle migrate
	s6_rc prepare oneshot base
	image_file $rc/prepare/up '# A comment.' '/etc/s6-overlay/scripts/note' '  "prepare it"'
	image_file $rc/prepare/down 'echo bye'
	image_file s6-overlay/scripts/note '#!/command/with-contenv sh' 'echo "$1 $TOKEN" >>/run/order'
	s6_rc store longrun
	image_file $rc/store/dependencies $'prepare\r' '' '# and no more'
	image_file $rc/store/notification-fd ' 5 '
	image_file $rc/store/data/name store
	image_file $rc/store/run '#!/bin/sh' 'until [ -e /run/go ]; do sleep 0.1; done' 'cat data/name >>/run/order' 'echo >&5' 'exec sleep 1000'
	image_file $rc/store/finish '#!/bin/sh'
	s6_rc migrate oneshot store munge
	image_file $rc/migrate/up 'foreground { /etc/s6-overlay/scripts/plain migrate } true'
	image_file s6-overlay/scripts/plain '#!/bin/sh' 'echo "$1" >>/run/order'
	chmod +x "$WORK/etc/s6-overlay/scripts/plain"
	s6_rc web longrun
	image_file $rc/web/run '#!/command/execlineb -P' 'foreground { echo web is up } sleep 1001'
	image_file $rc/web/producer-for web-log
	s6_rc web-log longrun
	image_file $rc/web-log/run '#!/bin/sh' 'exec s6-log /var/log/web'
	image_file $rc/web-log/consumer-for web
	image_file $rc/web-log/pipeline-name web-pipeline
	for name in munge slurmctld unlisted; do
		s6_rc "$name" longrun
		image_file "$rc/$name/run" '#!/bin/sh' 'touch /run/wrong; exec sleep 1002'
	done
	image_file services.d/legacy/run '#!/usr/bin/with-contenv bash' 'exec sleep 1003'
	image_file services.d/off/run '#!/bin/sh' 'touch /run/wrong'
	image_file services.d/off/down
	s6_rc late oneshot legacy-services migrate
	image_file $rc/late/up 'with-contenv /etc/s6-overlay/scripts/plain late'
	image_file s6-overlay/user-bundles.d/user2/contents.d/late
	image_file cont-finish.d/goodbye '#!/bin/sh'
}

setup_file() {
	open_cluster
	write_services
	printf '%s\n' "FROM $(image login)" 'RUN add-packages execline' 'COPY etc /etc' >"$WORK/Dockerfile"
	export IMAGE_TAG=$CLUSTER
	engine_build "$WORK" -t "$(image overlaid)"
	boot login overlaid -e SITE=north -e S6_LOGGING=1
}

teardown_file() {
	cluster_remove
	remove_own_images
}

@test "until they are turned on, the image's services do not run, and the log says so" {
	await_log login 'this image has services for s6-overlay, which do not run unless s6Overlay.enabled is true'
	run -1 on login test -e /run/order
}

@test "they start in s6-overlay's order, wait for a notification, and share the container's environment" {
	engine stop "$CLUSTER-login"
	settings login <<<'s6Overlay: {enabled: true}'
	engine start "$CLUSTER-login"
	await_service login store starting
	await_service login migrate waiting
	on login touch /run/go
	await_service login late 'done'
	prints 'first north third prepare it made store migrate late' on login xargs -a /run/order
	await_ready login
	await_log login 'web: web is up'
	prints failed field login '.services["cont-init.20-broken"].state'
	run -1 on login test -e /run/wrong
}

@test "all that is not supported is named in the log" {
	local text
	for text in 'store/finish is not supported' 'prepare/down is not supported' 'web/producer-for is not supported' \
		'web-log is left out: pipelines' "munge/run is left out: munge is one of slurm-init's own" \
		'slurmctld/run is left out' 'services.d/off is left out' 'cont-finish.d/goodbye is not supported' \
		'S6_LOGGING is not supported'; do
		mentions "$text" logs login
	done
}

@test "they are ordinary services: restarted, overlaid, depended on, and turned off" {
	local pid
	pid=$(pid_of login legacy)
	send KILL login "$pid"
	await_restart login legacy "$pid"
	settings login <<-END
		s6Overlay: {enabled: true}
		s6:
		  legacy: {user: ada}
		  web: {enabled: false}
		  mine: {type: oneshot, depends: [store], script: touch /run/mine}
	END
	await on login pgrep -u ada -fx 'sleep 1003'
	await on login test -e /run/mine
	await prints '' may_find_nothing on login pgrep -fx 'sleep 1001'
	mentions 'init: accepted' on login slurm-init check --role login
	settings login <<<'s6Overlay: {enabled: false}'
	await prints '' may_find_nothing on login pgrep -f 'sleep 100[0-3]$'
}

@test "with S6_BEHAVIOUR_IF_STAGE2_FAILS=2, a script that fails ends the container" {
	settings lab <<<'s6Overlay: {enabled: true}'
	publish munge lab
	publish slurm lab
	launch lab overlaid -e S6_BEHAVIOUR_IF_STAGE2_FAILS=2
	await has_ended lab
	prints 1 exit_code lab
	mentions cont-init.20-broken logs lab
}

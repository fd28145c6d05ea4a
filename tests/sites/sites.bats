#!/usr/bin/env bats
# The bundle, added as docs/guides/images.md says to the images of the Dockerfile beside this file.
# shellcheck disable=SC2016 # the backticks are Markdown's, and the scripts are for the shells inside

load ../lib/nodes
load ../lib/ssh

setup_file() {
	open_cluster
	start_client
	make_client_key
	mkdir "$WORK/recipe"
	sed -n '/^```dockerfile/,/^```/ { /^```/!p }' "$ROOT/docs/guides/images.md" |
		sed "s|localhost/slurm-init/bundle:latest|$(image bundle)|" >"$WORK/recipe/Dockerfile"
}

teardown_file() {
	cluster_remove
	remove_own_images
}

teardown() {
	show_logs_on_failure
	discard ctl c1 c2 c3 login lab
	reset_slurm_files
}

own() { IMAGE_TAG=$CLUSTER "$@"; }

# follow_recipe TARGET: make this file's own image of that name, and print the build's output.
follow_recipe() { engine_build "$WORK/recipe" --no-cache -t "$(own image "$1")" --build-arg "SLURM_IMAGE=$(image "$1")" 2>&1; }

@test "the tarball is under 5 MB, lies below /usr, and needs no library but glibc's" {
	local tarball
	tarball=$(NO_BUILD=1 "$ROOT/images/bundle/export" "$WORK/out")
	contains "$tarball" '/slurm-init-[0-9]*-linux-*.tar.gz'
	(($(stat -c %s "$tarball") < 5000000))
	prints usr sh -c "tar -tf '$tarball' | cut -d/ -f1 | sort -u"
	prints 'libanl.so.1 libc.so.6 libdl.so.2 libpthread.so.0 librt.so.1' engine run --rm --network none -v "$tarball:/bundle.tar.gz:ro" "$(image site-old-libc)" \
		sh -ec 'tar -xf /bundle.tar.gz -C / && slurm-init --version >/dev/null
			ldd /usr/bin/slurm-init* /usr/lib/slurm-init/*.so* /usr/lib/slurm-init/s6/* | awk "/=>/ { print \$1 }" | sort -u | xargs'
}

@test "on Debian 12, with Slurm under /opt and no auth/none, a locked-down controller, dynamic nodes and a login work" {
	local job
	run -0 follow_recipe site-opt
	contains "$output" 'Slurm is in /opt/slurm-24.11*reads its config in /opt/slurm-24.11/etc*added the user slurm*lacks sssd'
	conf '/^NodeName/d; s/c\[1-2\]/ALL/'
	add_conf SlurmctldParameters=enable_configless
	authorize ada ben
	publish ssh c1 login
	publish munge c1 c2 login
	own boot ctl site-opt --user 401:401 --read-only --cap-drop ALL --tmpfs /run:rw,noexec,mode=0777 \
		-v "$(cluster_volume opt):/var/lib/slurm" -- run controller
	for host in c1 c2; do own launch "$host" site-opt -e SLURM_CONF_SERVER=ctl "${FOR_SSHD[@]}" -- run compute; done
	own launch login site-opt -e SLURM_CONF_SERVER=ctl "${FOR_SSHD[@]}" -- run login
	for host in c1 c2 login; do await_ready "$host"; done
	await nodes_in_service
	prints $'ada\nada' ssh_as ada login srun -Q -N2 -D / id -un
	mentions /usr/lib/slurm-init/s6/s6-supervise on c1 sh -c 'readlink /proc/$(pgrep -n s6-supervise)/exe'
	prints '' on c1 sh -c 'dpkg -V s6 | sed /usr.share/d'

	job=$(start_job -w c1 -p batch)
	prints c1 ssh_as ada c1 hostname
	fails_with "$NO_JOB" ssh_as ben c1 true
	add_conf KillWait=47 MpiDefault=pmi2
	change slurm ctl
	await_watch ctl slurm applied
	same "$(setting KillWait)" '47 sec'
	add_conf MpiDefault=pmix
	change slurm ctl
	await_watch ctl slurm rejected 'a plugin that this Slurm does not have'
	conf '/pmix/d; /^PartitionName=batch/d'
	change slurm ctl
	await_watch ctl slurm held "job $job (ada) would be killed"
	omits 'no sandbox' logs ctl
	prints 'RUNNING 0' job_history "$job"
}

@test "such a node works beside our own controller, with auth/slurm and a prolog" {
	follow_recipe site-opt
	conf '/^NodeName/d; s/c\[1-2\]/ALL/'
	add_conf SlurmctldParameters=enable_configless AuthType=auth/slurm CredType=cred/slurm
	new_munge_key "$FILES/slurm/slurm.key"
	publish slurm ctl
	launch ctl controller "${LOCKED_DOWN[@]}" -v "$(cluster_volume mixed):/var/lib/slurm"
	put prolog/note.sh <<<'echo "$SLURM_JOB_USER" >/run/noted'
	publish prolog c3
	publish slurm c3
	own launch c3 site-opt -- run compute
	await_ready c3
	runs_a_job c3
	prints ada on c3 cat /run/noted
}

@test "Debian 13's own Slurm packages take the bundle, and set-up can be repeated and loses no file" {
	run -0 follow_recipe plain-slurm
	contains "$output" 'kept /etc/munge as /etc/munge.orig*lacks uid 401 for the user slurm'
	run -0 own in_image plain-slurm sh -ec 'slurm-init setup; test -s /etc/munge.orig/munge.key'
	lacks "$output" kept
	own boot c1 plain-slurm -- run compute
	own boot c2 plain-slurm -- run compute
	own boot ctl plain-slurm -v "$(cluster_volume plain):/var/lib/slurm" -- run controller
	await prints 'c1 c2' hosts_of_job ctl -N2
	fails_with 'setup is for building an image' on ctl slurm-init setup
}

@test "Debian 12's own Slurm fails the build by name and version" {
	fails_with 'Slurm 22.05* is too old; slurm-init needs Slurm 24.11 or later' follow_recipe site-old-slurm
}

@test "on Debian 11, services run as users of the image's NSS and of /config/users, and dnf installs a package" {
	run -0 follow_recipe site-old-libc
	contains "$output" 'this image lacks Slurm'
	settings lab <<-'END'
		s6:
		  tools: {type: oneshot, packages: [greeter]}
		  first: {type: longrun, user: dora, script: 'id -un; exec sleep 1000'}
		  second: {type: longrun, user: ada, needs: [users], script: 'id -un; exec sleep 1001'}
		  slurm-metrics: {enabled: true}
		watch:
		  notes: {from: [/config/notes], to: /run/notes, optional: true, restart: [first]}
	END
	own launch lab site-old-libc -- run login
	await_log lab 'first: dora'
	await_log lab 'second: ada'
	prints 'installed by dnf' on lab cat /opt/greeting
	await_service lab slurm-metrics ready
	local pid
	pid=$(pid_of lab first)
	put notes/today <<<'hello'
	change notes lab
	await_restart lab first "$pid"
	# A package that is there is not installed again.
	on lab mv /usr/bin/dnf /usr/bin/dnf.away
	on lab ln -s /bin/false /usr/bin/dnf
	on lab slurm-init restart tools
	terminate lab
	await_clean_exit lab
}

#!/usr/bin/env bats
# The images' tags and labels, the database image, and an image that takes the programs from ours.

load ../lib/slurm

setup_file() { open_cluster; }

label() { engine image inspect -f "{{index .Config.Labels \"org.opencontainers.image.$2\"}}" "$(image "$1")"; }
id_of() { engine image inspect -f '{{.Id}}' "$1"; }
layers() { engine image inspect -f '{{.RootFS.Layers}}' "$(image "$1")"; }

@test "every image has the tag and the labels of what is in it" {
	local name slurm os version tag
	# The sanitized images get no release tag, so those that they are made from are looked at.
	[[ -z ${SANITIZER_REPORTS:-} ]] || IMAGE_TAG=${IMAGE_TAG%-sanitized}
	slurm=$(in_image compute slurmd -V)
	# Debian testing's file says NAME/sid.
	os=$(in_image compute cut -d. -f1 /etc/debian_version)
	version=${slurm##* }-slurminit.$(sed -n 's/^PATCH := //p' "$ROOT/Makefile")-debian${os%/sid}
	[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+-slurminit\.[0-9]+-debian([0-9]+|$SUITE)$ ]]
	tag=$version
	[[ ${IMAGE_TAG:-latest} == @(latest|"$SUITE") ]] || tag+=-$IMAGE_TAG
	for name in controller login compute database kube; do
		same "$(id_of "localhost/slurm-init/$name:$tag")" "$(id_of "$(image "$name")")"
		same "$(label "$name" title) $(label "$name" version)" "slurm-init-$name $version"
		prints_other_than '' label "$name" description
		prints_other_than '' label "$name" base.name
	done
}

@test "a build at another commit has that commit's labels and the same layers" {
	local before
	need git
	before=$(layers kube)
	export GIT_DIR=$WORK/other.git
	git init -q --bare
	GIT_COMMITTER_DATE=2025-01-02T03:04:05+01:00 git --work-tree "$WORK" -c user.name=test -c user.email=test@example.invalid \
		commit -q --allow-empty -m other
	engine tag "$(image controller)" "$(IMAGE_TAG=$CLUSTER image controller)"
	IMAGE_TAG=$CLUSTER "$ROOT/images/build" kube
	same "$(IMAGE_TAG=$CLUSTER label kube revision)" "$(git rev-parse HEAD)"
	same "$(IMAGE_TAG=$CLUSTER label kube created)" 2025-01-02T03:04:05+01:00
	IMAGE_TAG=$CLUSTER prints "$before" layers kube
}

@test "the programs, copied from one of our images with no set-up, make a cluster of a plain Debian Slurm image" {
	rm -r "$FILES/users"
	engine_build "$ROOT/tests/fixtures/copied" -t "$(image own)" --build-arg "SLURM_INIT=$(image controller)" \
		--build-arg "SLURM_IMAGE=$(image plain-slurm)"
	put init/metrics.yaml <<<'metrics: {enabled: true}'
	publish init ctl
	boot c1 own -- run compute
	boot c2 own -- run compute
	boot ctl own -v "$(cluster_volume state):/var/lib/slurm" -- run controller
	await nodes_in_service
	same "$(on ctl timeout 30 srun -N2 hostname | sort | xargs)" 'c1 c2'
	await_service ctl slurm-metrics ready

	add_conf KillWait=47
	change slurm ctl
	same "$(setting KillWait)" '47 sec'
	add_conf MinJobAg=120
	change slurm ctl
	await_watch ctl slurm rejected 'unknown key MinJobAg'
	put users/passwd <"$ROOT/tests/fixtures/users/passwd"
	change users ctl
	await_watch ctl users rejected 'this image does not read these users; run ?slurm-init setup'
	discard ctl c1 c2
}

# sql PASSWORD STATEMENT: over TCP, as slurmdbd does.
sql() { on db mariadb --no-defaults --skip-ssl -h 127.0.0.1 -u slurm "-p$1" -N -e "$2" slurm_acct_db; }

@test "the database takes any password, changes it at a restart, and keeps its data" {
	local first="it's \\a \"pass\"; \$word"
	mkdir -p "$WORK/db"
	echo "$first" >"$WORK/db/password"
	launch db database --read-only --cap-drop ALL --tmpfs /tmp:rw,mode=1777 \
		-v "$(cluster_volume database):/var/lib/mysql" -e MARIADB_PASSWORD_FILE=/config/password
	await sql "$first" 'CREATE TABLE kept AS SELECT 42'
	fails_with 'SELECT command denied' sql "$first" 'SELECT * FROM mysql.user'
	contains "$(on db mariadb-dump --socket=/tmp/mariadb.sock slurm_acct_db)" 'CREATE TABLE ?kept'

	echo second >"$WORK/db/password"
	engine stop "$CLUSTER-db"
	same "$(exit_code db)" 0
	engine start "$CLUSTER-db"
	await prints 42 sql second 'SELECT * FROM kept'
	fails_with 'Access denied' sql "$first" 'SELECT 1'
}

teardown_file() {
	cluster_remove
	remove_own_images
}

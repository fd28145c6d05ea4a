#!/usr/bin/env bats
# `make deb` and `make install`, and the man pages.

load ../lib/slurm

setup_file() {
	open_cluster
	NO_BUILD=1 "$ROOT/images/package/export" "$WORK/recipe"
}

teardown_file() {
	cluster_remove
	remove_own_images
}

in_source() { engine run --rm --network none "$(image package)" sh -ec "$1"; }

@test "the package, in a clean Debian image with Debian's Slurm, runs the cluster" {
	{
		echo "FROM $(image plain-slurm)"
		sed -n '/^COPY slurm-init_/,/^RUN slurm-init setup/p' "$ROOT/docs/guides/images.md" |
			sed 's|^RUN slurm-init|RUN test -s /etc/munge/munge.key \&\& test -d /etc/slurm \&\& slurm-init|'
		echo 'ENTRYPOINT ["slurm-init"]'
	} >"$WORK/recipe/Dockerfile"
	export IMAGE_TAG=$CLUSTER
	engine_build "$WORK/recipe" -t "$(image packaged)"
	boot ctl packaged -v "$(cluster_volume state):/var/lib/slurm" -- run controller
	boot c1 packaged -- run compute
	boot c2 packaged -- run compute
	await nodes_in_service
	same "$(hosts_of_job ctl -N2)" 'c1 c2'
	add_conf KillWait=47
	change slurm ctl
	same "$(setting KillWait)" '47 sec'
	contains "$(on ctl dpkg -L slurm-init)" '/man5/slurm-init.yaml.5.gz*/man8/slurm-init.8.gz'
}

@test "make install keeps to DESTDIR, and what it installs works under any PREFIX" {
	# shellcheck disable=SC2016 # for the shell inside
	run -0 in_source 'make -s install DESTDIR=/stage PREFIX=/opt/site; ls /stage /stage/opt/site
		mkdir -p /tree/init; echo "s6: {a: {type: oneshot, script: \":\"}}" >/tree/init/a.yaml
		PATH=/stage/opt/site/bin:$PATH slurm-init check /tree'
	same "$(xargs <<<"$output")" '/stage: opt /stage/opt/site: bin lib share init: accepted'
}

@test "the man pages are sound, and name every command, option, variable and key" {
	local page commands variables keys word
	need groff-base
	for page in "$ROOT"/docs/man/*; do
		prints '' with_stderr groff -man -ww -z "$page"
		groff -man -Tascii -P-cbou -rHY=0 -rLL=999n "$page" >"$WORK/$(basename "$page")"
	done
	commands=$(in_source 'build/c/bin/slurm-init --help' | grep -oE '^  [a-z]+|--[a-z]+')
	variables=$(sed -n '/^## Environment/,$p' "$ROOT/docs/reference/mounts.md" | grep -oE 'SLURM_INIT_[A-Z_]+')
	for word in $commands $variables; do
		grep -qw -e "$word" "$WORK/slurm-init.8" || fail "$word is not in slurm-init(8)"
	done
	keys=$(jq -r '.definitions | .. | .properties? // {} | keys[]' "$ROOT/services/schema.json" | sort -u)
	for word in ${keys:?}; do
		grep -qw -e "$word" "$WORK/slurm-init.yaml.5" || fail "$word is not in slurm-init.yaml(5)"
	done
}

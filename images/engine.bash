# shellcheck shell=bash
# Picks and prepares the container engine: Docker if a daemon answers, else podman.
# Source it, call engine_setup once, then use `engine` as you would `docker`.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# SUITE is the Debian suite to build on. The images of any but the default are tagged with its name.
DEFAULT_SUITE=trixie
SUITE=${SUITE:-$DEFAULT_SUITE}
on_default_suite() { [[ $SUITE == "$DEFAULT_SUITE" ]]; }
on_default_suite || export IMAGE_TAG=${IMAGE_TAG:-$SUITE}

say() { printf '==> %s\n' "$*" >&2; }

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need PACKAGE...: install the Debian packages that are missing, and say so.
need() {
	local package missing=()
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	command -v apt-get >/dev/null || die "install these packages, then try again: ${missing[*]}"
	say "installing from Debian: ${missing[*]}"
	as_root apt-get -qq update >&2
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install -y --no-install-recommends "${missing[@]}" >&2
}

# need_program PROGRAM PACKAGE: for what Debian lacks. Unless PATH has the program, install that
# package of conda-forge's under build/tools, and add it to PATH.
need_program() {
	local program
	command -v "$1" >/dev/null && return
	program=$(conda_program "$@")
	export PATH=$PATH:${program%/*}
}

# conda_program PROGRAM PACKAGE[=VERSION]: print the path of conda-forge's build, whatever PATH has.
conda_program() {
	local prefix=${TOOLS_DIR:-$ROOT/build/tools}/$2
	if [[ ! -x $prefix/bin/$1 ]]; then
		command -v micromamba >/dev/null ||
			die "put $1 in PATH, or install micromamba so that it can be had from conda-forge"
		say "installing from conda-forge: $2"
		mkdir -p "$(dirname "$prefix")"
		flock "$(dirname "$prefix")" micromamba create -q -y -p "$prefix" -c conda-forge "$2" >&2
	fi
	echo "$prefix/bin/$1"
}

# Containers stay in the caller's cgroup and within the caller's limits, so this also works
# on a build host that is itself a sandbox.
write_containers_conf() {
	local nofile nproc draft=$ROOT/build/containers.conf.$BASHPID
	nofile=$(ulimit -Hn) nproc=$(ulimit -Hu)
	[[ $nofile == unlimited ]] || ((nofile > 131072)) && nofile=131072
	[[ $nproc == unlimited ]] || ((nproc > 32768)) && nproc=32768
	mkdir -p "$ROOT/build"
	cat >"$draft" <<-END
		[containers]
		cgroups = "disabled"
		default_ulimits = ["nofile=$nofile:$nofile", "nproc=$nproc:$nproc"]
		log_driver = "k8s-file"
		[network]
		network_backend = "netavark"
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		runtime = "crun"
		[engine.runtimes]
		crun = ["$ROOT/images/runtime/crun"]
	END
	mv "$draft" "$ROOT/build/containers.conf"
	export CONTAINERS_CONF=$ROOT/build/containers.conf
}

engine_setup() {
	if [[ -z ${ENGINE:-} ]]; then
		ENGINE=podman
		timeout 10 docker info >/dev/null 2>&1 && ENGINE=docker
	fi
	export ENGINE
	[[ $ENGINE == podman ]] || return 0
	need podman buildah crun netavark iptables catatonit uidmap
	write_containers_conf
}

engine() { "$ENGINE" "$@"; }

# image TARGET: its name. IMAGE_TAG keeps the images of two checkouts apart.
image() { echo "localhost/slurm-init/$1:${IMAGE_TAG:-latest}"; }

engine_has_image() { engine image inspect "$1" >/dev/null 2>&1; }

# Testing's Release file expires after a week, and a package cache may serve an older one. If this
# host's apt is set to accept that, this prints the path of a file with the same setting.
apt_expiry_setting() {
	local file=$ROOT/build/apt-expiry.conf
	! on_default_suite || return 0
	[[ $(apt-config shell check Acquire::Check-Valid-Until/b 2>/dev/null) == "check='false'" ]] || return 0
	mkdir -p "$ROOT/build"
	[[ -s $file ]] || echo 'Acquire::Check-Valid-Until "false";' >"$file"
	echo "$file"
}

# engine_build DIRECTORY OPTION...: with that setting as a mount, so that no image has it. Docker cannot
# mount a file into a build.
engine_build() {
	local setting
	if [[ $ENGINE == docker ]]; then
		docker build "${@:2}" "$1"
	else
		setting=$(apt_expiry_setting)
		buildah bud --layers --isolation chroot --format docker \
			${setting:+--volume "$setting:/etc/apt/apt.conf.d/99build-host:ro"} "${@:2}" "$1"
	fi
}

# shellcheck shell=bash
# What differs between Debian suites and Slurm releases. It is asked of the images, not assumed.

# in_image TARGET PROGRAM ARGUMENT...
in_image() { engine run --rm --network none --entrypoint "$2" "$(image "$1")" "${@:3}"; }

# Such as 24.11.5.
slurm_version() { in_image controller slurmctld -V | cut -d' ' -f2; }

# find_slurm: in setup_file, for by_release.
find_slurm() {
	SLURM_VERSION=$(slurm_version) || return
	export SLURM_VERSION
}

# by_release TEXT_FOR_24_11 TEXT_FOR_LATER: print the one for the images' Slurm.
by_release() { if [[ ${SLURM_VERSION:?} == 24.11.* ]]; then echo "$1"; else echo "$2"; fi; }

# rest_version HOST: the newest version of the REST API that its Slurm has, such as v0.0.42.
rest_version() {
	on "$1" sh -c 'ls /usr/lib/*/slurm-wlm/data_parser_v*.so' | sed -n '$ { s/.*_v/v/; s/\.so$//; y/_/./; p }'
}

# find_sssd: in setup_file. Sets HAS_SSSD to "yes" or to nothing.
find_sssd() {
	HAS_SSSD=$(in_image controller find /usr/sbin -name sssd -printf yes) || return
	export HAS_SSSD
}

needs_sssd() { [[ -n $HAS_SSSD ]] || skip "Debian $SUITE has no sssd package"; }

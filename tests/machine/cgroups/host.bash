# shellcheck shell=bash disable=SC2034 # tests/machine/run reads these
# What the cgroups suite needs in the machine.

SUITE_PACKAGES=(podman crun)
SUITE_IMAGES=(controller compute)

suite_pack() {
	pack_rootfs controller
	pack_rootfs compute
}

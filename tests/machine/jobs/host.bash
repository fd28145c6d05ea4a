# shellcheck shell=bash disable=SC2034 # tests/machine/run reads these
# What the jobs suite needs in the machine: the same as the cgroups suite, and two sockets.

# shellcheck source=tests/machine/cgroups/host.bash
source "$HERE/cgroups/host.bash"

MACHINE_CPUS=4,sockets=2,cores=2

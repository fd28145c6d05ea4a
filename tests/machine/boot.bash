# shellcheck shell=bash
# Runs the emulated machine. Nothing that it writes is kept. It has no network, but for the ports
# that MACHINE_FORWARDS names, as qemu's hostfwd and guestfwd options, and a cable to another machine
# that MACHINE_CABLE describes, as options of qemu's socket network.

# boot_machine ROOT_DIRECTORY PAYLOAD_DISK CONSOLE_FILE SUITE: what the suite prints comes to
# standard output as it runs. The kernel's own lines go to the file.
boot_machine() {
	local start='/sbin/modprobe virtio_blk && mount /dev/vda /mnt && exec /mnt/source/tests/machine/init'
	# With random addresses, qemu would translate a program's code anew each time that it runs.
	local speed='norandmaps mitigations=off init_on_alloc=0 audit=0 loglevel=5'
	# On a busy host the kernel would distrust the TSC, and take a clock that is far slower to read.
	# It would also take a late timer for a broken one, and panic.
	speed+=' tsc=reliable no_timer_check'
	# With qemu 7.2, the kernel has panicked on garbled flags just after a cmpxchg16b instruction.
	local cpu=Nehalem,+rdrand,-cx16
	local nic=${MACHINE_FORWARDS:+user,model=virtio-net-pci,restrict=on,ipv6=off,$MACHINE_FORWARDS}
	need qemu-system-x86
	timeout --foreground "${MACHINE_TIMEOUT:-3600}" qemu-system-x86_64 \
		-accel tcg -cpu "$cpu" -smp "${MACHINE_CPUS:-2}" -m 4G -nic "${nic:-none}" -nodefaults -display none -no-reboot \
		-pidfile "$2.pid" ${MACHINE_CABLE:+-nic "socket,model=virtio-net-pci,$MACHINE_CABLE"} \
		-kernel "$1/kernel" \
		-append "root=/dev/nvme0n1 rootwait rw devtmpfs.mount=1 console=ttyS0 panic=-1 $speed init=/bin/sh -- -c \"$start $4\"" \
		-drive "id=root,file=$1/disk,format=raw,if=none,snapshot=on" \
		-drive "file=$2,format=raw,if=virtio,snapshot=on" \
		-device nvme,serial=machine,drive=root \
		-serial "file:$3" -chardev file,id=output,path=/dev/stdout \
		-device virtio-serial -device virtserialport,chardev=output,nr=1 </dev/null
}

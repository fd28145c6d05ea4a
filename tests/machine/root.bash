# shellcheck shell=bash
# The emulated machine's root disk and kernel: Debian 13, built once for each list of packages.

# The cloud kernel has NVMe and ext4 built in, so it needs no initramfs. This one is the smallest.
ROOT_PACKAGES=(linux-image-cloud-amd64 tiny-initramfs kmod mount procps iproute2 containerd runc bats jq)

# root_build [PACKAGE...]: print the directory that has "disk" and "kernel".
root_build() {
	local packages directory tree
	packages=$(IFS=, && echo "${ROOT_PACKAGES[*]}${*:+,$*}")
	directory=$ROOT/build/machine/root-$(cat - "${BASH_SOURCE[0]}" <<<"$packages" | sha256sum | head -c 12)
	echo "$directory"
	[[ ! -e $directory/disk ]] || return 0
	say "building the machine's root as $directory (about a minute)"
	need mmdebstrap debian-archive-keyring e2fsprogs
	tree=$directory/tree
	mkdir -p "$directory"
	as_root rm -rf --one-file-system "$tree"
	as_root mmdebstrap --variant=minbase --architectures=amd64 --include="$packages" trixie "$tree" \
		>"$directory/log" 2>&1 || die "mmdebstrap failed; its output is in $directory/log"
	as_root truncate -s 0 "$tree/etc/resolv.conf"
	cp "$tree"/boot/vmlinuz-* "$directory/kernel"
	disk_make "$tree" "$directory/draft" 16G
	as_root rm -rf --one-file-system "$tree"
	mv "$directory/draft" "$directory/disk"
}

# disk_make TREE FILE SIZE: a sparse ext4 image.
disk_make() {
	rm -f "$2"
	truncate -s "$3" "$2"
	as_root /sbin/mke2fs -q -t ext4 -O ^has_journal -d "$1" "$2"
}

# shellcheck shell=bash disable=SC2034 # tests/machine/run reads these
# What the docker suite needs in the machine.

SUITE_PACKAGES=(docker.io docker-cli docker-compose iptables)
SUITE_IMAGES=(controller login compute site-old-runc)

suite_pack() {
	local options=()
	[[ $ENGINE == docker ]] || options=(--multi-image-archive)
	engine save "${options[@]}" -o "$PAYLOAD/images.tar" "$(image controller)" "$(image login)" "$(image compute)"
	engine run --rm --network none "$(image site-old-runc)" cat /usr/sbin/runc | install -D /dev/stdin "$PAYLOAD/old/runc"
	cp -r "$ROOT/docs" "$PAYLOAD/source"
}

# shellcheck shell=bash
# A cluster of one node, which is the emulated machine.

# shellcheck source=tests/machine/root.bash
source "$ROOT/tests/machine/root.bash"
# shellcheck source=tests/machine/boot.bash
source "$ROOT/tests/machine/boot.bash"
# shellcheck source=tests/lib/apiserver.bash
source "$ROOT/tests/lib/apiserver.bash"
# shellcheck source=tests/kubernetes/control-plane.bash
source "$ROOT/tests/kubernetes/control-plane.bash"
# shellcheck source=tests/lib/release.bash
source "$ROOT/tests/lib/release.bash"

RELEASE_TARGETS=(controller login compute kube)
TARGETS=(controller login compute kube database)
PAUSE_IMAGE=localhost/slurm-init/pause:latest
CONSOLE=$ROOT/build/machine/kubernetes.console

need_cluster_programs() {
	need e2fsprogs openssl netcat-openbsd catatonit
	need_program kube-apiserver kubernetes-server
	need_program kubelet kubernetes-server
	need_program etcd etcd
	need_program coredns coredns
	need_program cnitool cni-plugins
}

pack_programs() {
	local program plugins
	plugins=${CNI_PATH:-$(dirname "$(command -v cnitool)")/../lib/cni}
	mkdir -p "$1"
	for program in kubelet kube-proxy coredns; do cp "$(command -v "$program")" "$1"; done
	cp "$plugins"/{bridge,host-local,loopback} "$1"
}

save_images() {
	local target names=("$PAUSE_IMAGE") options=()
	tar -c -h -C /usr/bin catatonit | engine import --change 'ENTRYPOINT ["/catatonit", "-P"]' - "$PAUSE_IMAGE" >/dev/null 2>&1
	for target in "${TARGETS[@]}"; do names+=("$(image "$target")"); done
	for target in "${RELEASE_TARGETS[@]}"; do names+=("$(IMAGE_TAG=$RELEASE_TAG image "$target")"); done
	[[ $ENGINE != podman ]] || options=(--quiet --multi-image-archive)
	engine save "${options[@]}" -o "$1" "${names[@]}"
}

# pack_node ROOT_DIRECTORY
pack_node() {
	local payload=$WORK/payload
	mkdir -p "$payload/source"
	cp -r "$ROOT/tests" "$payload/source"
	cp -r "$HERE/etc" "$WORK/api/cluster.crt" "$payload"
	echo "port: $KUBELET_PORT" >>"$payload/etc/kubelet.yaml"
	print_kubeconfig "$API_ADDRESS" >"$payload/kubeconfig"
	pack_programs "$payload/bin"
	save_images "$WORK/images.tar"
	as_root unshare --mount "$HERE/unpack-images" "$1/disk" "$WORK/images.tar" "$payload/containerd" "$(image compute)"
	disk_make "$payload" "$WORK/payload.disk" 8G
}

# The node is named localhost, so the API server looks for its kubelet at the forwarded port.
start_node() {
	MACHINE_FORWARDS="hostfwd=tcp:127.0.0.1:$KUBELET_PORT-:$KUBELET_PORT"
	MACHINE_FORWARDS+=",guestfwd=tcp:$API_ADDRESS:$API_PORT-cmd:nc -N 127.0.0.1 $API_PORT"
	MACHINE_TIMEOUT=${MACHINE_TIMEOUT:-7200} boot_machine "$1" "$WORK/payload.disk" "$CONSOLE" /mnt/source/tests/kubernetes/node >/dev/null &
}

start_emulated() {
	local system
	engine_setup
	need_cluster_programs
	need qemu-system-x86
	[[ -n ${NO_BUILD:-} ]] || "$ROOT/images/build" "${TARGETS[@]}"
	release_unpack "$WORK/release"
	release_build "$WORK/release" "${RELEASE_TARGETS[@]}"
	export EMULATED=yes
	system=$(root_build iptables crun)
	API_PORT=$(free_port) KUBELET_PORT=$(free_port)
	mkdir "$WORK/api"
	make_credentials
	print_kubeconfig 127.0.0.1 | install -m 600 /dev/stdin "$KUBECONFIG"
	pack_node "$system"
	say "starting the machine; its console is $CONSOLE"
	start_node "$system"
	start_control_plane
	DEADLINE=900 await kubectl wait --for=condition=Ready node/localhost
}

stop_emulated() {
	[[ ! -e $WORK/payload.disk.pid ]] || kill "$(<"$WORK/payload.disk.pid")" || true
	stop_apiserver || true
	wait 2>/dev/null
}

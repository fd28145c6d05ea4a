# shellcheck shell=bash
# A cluster of two emulated machines, host-1 and host-2. The second has a taint, so that only the tests
# that tolerate it have pods there.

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
CONSOLES=("$ROOT"/build/machine/kubernetes-{1,2}.console)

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
	print_kubeconfig "$API_ADDRESS" >"$payload/kubeconfig"
	pack_programs "$payload/bin"
	save_images "$WORK/images.tar"
	as_root unshare --mount "$HERE/unpack-images" "$1/disk" "$WORK/images.tar" "$payload/containerd" "$(image compute)"
	disk_make "$payload" "$WORK/payload.disk" 8G
}

# start_host ROOT_DIRECTORY NUMBER OWN_PORT OTHER_PORT: those are the ends of the cable, for UDP on loopback.
start_host() {
	local port
	port=$(free_port)
	MACHINE_FORWARDS="hostfwd=tcp:127.0.0.1:$port-:$port"
	MACHINE_FORWARDS+=",guestfwd=tcp:$API_ADDRESS:$API_PORT-cmd:nc -N 127.0.0.1 $API_PORT"
	MACHINE_CABLE="mac=02:00:00:00:00:0$2,localaddr=127.0.0.1:$3,udp=127.0.0.1:$4"
	ln -s payload.disk "$WORK/host-$2.disk"
	MACHINE_TIMEOUT=${MACHINE_TIMEOUT:-7200} boot_machine "$1" "$WORK/host-$2.disk" "${CONSOLES[$2 - 1]}" \
		"/mnt/source/tests/kubernetes/node $2 $port" >/dev/null &
}

# admit_host NUMBER: as a cloud's controller would. The API server then finds the kubelet at its forwarded port.
admit_host() {
	DEADLINE=900 await kubectl wait --for=condition=Ready "node/host-$1"
	kubectl patch node "host-$1" --subresource status --type merge -p "{\"status\": {\"addresses\": [
		{\"type\": \"InternalIP\", \"address\": \"10.0.3.$1\"}, {\"type\": \"ExternalIP\", \"address\": \"127.0.0.1\"}]}}" >/dev/null
	kubectl taint node "host-$1" node.cloudprovider.kubernetes.io/uninitialized- >/dev/null
}

start_emulated() {
	local system cable
	engine_setup
	need_cluster_programs
	need qemu-system-x86
	[[ -n ${NO_BUILD:-} ]] || "$ROOT/images/build" "${TARGETS[@]}"
	release_unpack "$WORK/release"
	release_build "$WORK/release" "${RELEASE_TARGETS[@]}"
	export EMULATED=yes
	system=$(root_build iptables crun)
	API_PORT=$(free_port) cable=$(free_port)
	mkdir "$WORK/api"
	make_credentials
	print_kubeconfig 127.0.0.1 | install -m 600 /dev/stdin "$KUBECONFIG"
	pack_node "$system"
	say "starting the machines; their consoles are ${CONSOLES[*]}"
	start_host "$system" 1 "$cable" "$((cable + 1))"
	start_host "$system" 2 "$((cable + 1))" "$cable"
	start_control_plane
	admit_host 1
	admit_host 2
	kubectl taint node host-2 second:NoSchedule >/dev/null
}

stop_emulated() {
	local file
	for file in "$WORK"/host-{1,2}.disk.pid; do [[ ! -e $file ]] || kill "$(<"$file")" || true; done
	stop_apiserver || true
	wait 2>/dev/null
}

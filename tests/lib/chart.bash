# shellcheck shell=bash
# The release "slurm" of the chart on a real API server, and its ConfigMaps in containers.

# shellcheck source=tests/lib/harness.bash
source "$(dirname "${BASH_SOURCE[0]}")/harness.bash"
# shellcheck source=tests/lib/apiserver.bash
source "$ROOT/tests/lib/apiserver.bash"

CHART=$ROOT/images/chart
ADA=users.passwd=ada:x:2000:2000::/tmp:/bin/sh
# shellcheck disable=SC2034 # for the scenarios
EVERYTHING=(-f "$ROOT/tests/fixtures/chart/everything.yaml")

open_api() {
	open_cluster
	need openssl openssh-client
	need_program helm kubernetes-helm
	need_program kubectl kubernetes-client
	need_program kube-apiserver kubernetes-server
	need_program etcd etcd
	export HELM_CACHE_HOME=$WORK/helm KUBECACHEDIR=$WORK/kubectl
	start_apiserver
}

teardown_file() {
	stop_apiserver
	cluster_remove
}

upgrade() { helm upgrade --install --reset-values --no-hooks slurm "$CHART" --set "$ADA" "$@" >/dev/null; }
get() { kubectl get "$1" -o json | jq -r "$2"; }

# mount_map CONFIGMAP MOUNT HOST: what the kubelet would do.
mount_map() {
	local key keys map
	map=$(kubectl get "configmap/$1" -o json) || return
	keys=$(jq -r '.data // {} | keys[]' <<<"$map") || return
	rm -rf "${FILES:?}/$2" || return
	mkdir -p "$FILES/$2" || return
	for key in $keys; do jq -j --arg key "$key" '.data[$key]' <<<"$map" >"$FILES/$2/$key" || return; done
	publish "$2" "$3"
}

mount_maps() { for mount in init slurm maintenance users health; do mount_map "slurm-$mount" "$mount" "$1" || return; done; }

# `slurm-init check` on all that the release has for its pods.
check_release() {
	mount_maps lab || return
	mount_map slurm-slurmdbd slurmdbd lab || return
	get secret/slurm-directory '.data["directory.yaml"] | @base64d' >"$FILES/init/directory.yaml" || return
	echo StoragePass=x >"$FILES/slurmdbd/password.conf" || return
	head -c 48 /dev/urandom | put jwt/jwt_hs256.key || return
	for mount in init slurmdbd jwt; do publish "$mount" lab || return; done
	engine run --rm --network none -v "$WORK/lab:/config:ro" "$(image controller)" 'check'
}

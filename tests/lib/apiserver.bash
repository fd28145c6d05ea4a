# shellcheck shell=bash
# A real kube-apiserver and etcd on loopback, with RBAC and pod security, and no kubelet.

free_port() {
	local port
	while port=$((20000 + RANDOM % 10000)) && (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
	echo "$port"
}

# background NAME COMMAND...: until stop_apiserver.
background() {
	"${@:2}" >"$WORK/api/$1.log" 2>&1 3>&- &
	echo $! >>"$WORK/api/pids"
}

start_apiserver() {
	local here=$WORK/api client peer port token=$RANDOM$RANDOM$RANDOM
	client=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) port=$(free_port)
	mkdir -p "$here"
	openssl genrsa -out "$here/accounts.key" 2048 2>/dev/null
	echo "$token,admin,admin,system:masters" >"$here/tokens"
	background etcd etcd --data-dir "$here/etcd" --listen-client-urls "$client" --advertise-client-urls "$client" \
		--listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
	background apiserver kube-apiserver --etcd-servers "$client" --bind-address 127.0.0.1 --secure-port "$port" \
		--advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir "$here" \
		--token-auth-file "$here/tokens" --authorization-mode RBAC --allow-privileged \
		--disable-admission-plugins ServiceAccount --service-cluster-ip-range 10.96.0.0/16 \
		--service-account-issuer test --service-account-key-file "$here/accounts.key" \
		--service-account-signing-key-file "$here/accounts.key"
	export KUBECONFIG=$here/kubeconfig
	install -m 600 /dev/stdin "$KUBECONFIG" <<-END
		{apiVersion: v1, kind: Config, current-context: test,
		 clusters: [{name: test, cluster: {server: "https://127.0.0.1:$port", certificate-authority: $here/apiserver.crt}}],
		 users: [{name: admin, user: {token: "$token"}}],
		 contexts: [{name: test, context: {cluster: test, user: admin}}]}
	END
	DEADLINE=120 await kubectl get namespace default || { tail -n 5 "$here"/*.log && return 1; }
}

stop_apiserver() { [[ ! -e $WORK/api/pids ]] || xargs kill -KILL <"$WORK/api/pids"; }

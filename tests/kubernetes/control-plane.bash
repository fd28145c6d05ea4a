# shellcheck shell=bash
# The emulated cluster's control plane. It runs on the host's loopback, where it costs far less.

# Where a machine finds the API server; qemu carries that one port to the host.
API_ADDRESS=10.0.2.100

# One certificate serves as the CA, the API server's certificate, and its client certificate for the kubelet.
make_credentials() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
		-addext "subjectAltName=IP:127.0.0.1,IP:$API_ADDRESS,IP:10.96.0.1" \
		-keyout "$WORK/api/cluster.key" -out "$WORK/api/cluster.crt" 2>/dev/null
	TOKEN=$(openssl rand -hex 16)
	echo "$TOKEN,admin,admin,system:masters" >"$WORK/api/tokens"
}

# print_kubeconfig ADDRESS
print_kubeconfig() {
	cat <<-END
		apiVersion: v1
		kind: Config
		current-context: test
		clusters: [{name: test, cluster: {server: "https://$1:$API_PORT",
		  certificate-authority-data: $(base64 -w 0 "$WORK/api/cluster.crt")}}]
		users: [{name: admin, user: {token: "$TOKEN"}}]
		contexts: [{name: test, context: {cluster: test, user: admin}}]
	END
}

start_api() {
	local client peer key=$WORK/api/cluster.key certificate=$WORK/api/cluster.crt
	client=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port)
	background etcd etcd --data-dir "$WORK/api/etcd" --listen-client-urls "$client" --advertise-client-urls "$client" \
		--listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
	background apiserver kube-apiserver --etcd-servers "$client" --bind-address 127.0.0.1 --secure-port "$API_PORT" \
		--advertise-address "$API_ADDRESS" --tls-cert-file "$certificate" --tls-private-key-file "$key" \
		--token-auth-file "$WORK/api/tokens" --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/16 \
		--service-account-issuer test --service-account-key-file "$certificate" --service-account-signing-key-file "$key" \
		--kubelet-client-certificate "$certificate" --kubelet-client-key "$key" --kubelet-preferred-address-types ExternalIP
}

start_control_plane() {
	local alone=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
	start_api
	DEADLINE=180 await kubectl get --raw /readyz
	background controllers kube-controller-manager "${alone[@]}" --root-ca-file "$WORK/api/cluster.crt" \
		--node-monitor-grace-period 10m --use-service-account-credentials
	background scheduler kube-scheduler "${alone[@]}"
	for number in {1..8}; do
		sed "s/NUMBER/$number/" "$HERE/volumes.yaml" | kubectl apply -f - >/dev/null
	done
}

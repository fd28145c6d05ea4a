#!/usr/bin/env bats
# A first install with a standby, the site's own Secrets and its own database.

bats_require_minimum_version 1.5.0
load ../../images/await
load release

setup_file() { open_namespace; }

own_secrets() { kube get secret own-{munge,jwt,mysql,syncer} -o json | jq '.items[].data' | sha256sum; }

start_own_parts() {
	kube create secret generic own-munge --from-file munge.key=<(head -c 128 /dev/urandom)
	kube create secret generic own-jwt --from-literal "jwt_hs256.key=$(openssl rand -hex 32)"
	kube create secret generic own-syncer --from-literal "syncer.key=$(openssl rand -hex 32)"
	kube create secret generic own-mysql --from-literal 'mysql-password=a #b'
	kube create -f - <<-END
		apiVersion: v1
		kind: PersistentVolumeClaim
		metadata: {name: shared}
		spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
		---
		apiVersion: v1
		kind: Pod
		metadata: {name: own-database, labels: {app: own-database}}
		spec:
		  terminationGracePeriodSeconds: 1
		  containers:
		    - name: mariadb
		      image: $REPOSITORY/database:$TAG
		      imagePullPolicy: IfNotPresent
		      env:
		        - {name: MARIADB_USER, value: site}
		        - {name: MARIADB_DATABASE, value: jobs}
		        - {name: MARIADB_PASSWORD_FILE, value: /secret/mysql-password}
		      volumeMounts: [{name: secret, mountPath: /secret}]
		  volumes: [{name: secret, secret: {secretName: own-mysql}}]
	END
	kube expose pod own-database --port 3307 --target-port 3306
}

@test "the chart installs on existing Secrets and an external database, and makes no Secret" {
	local before
	start_own_parts
	before=$(own_secrets)
	# The chart spreads the controllers over the hosts, but only the first emulated one has volumes.
	install_chart ${EMULATED:+--set 'controller.nodeSelector.kubernetes\.io/hostname=host-1'} -f - <<-END
		login: {enabled: false}
		munge: {existingSecret: own-munge}
		jwt: {existingSecret: own-jwt}
		syncer: {existingSecret: own-syncer}
		accounting: {enabled: true}
		mysql:
		  external: {enabled: true, host: own-database, port: 3307}
		  auth: {existingSecret: own-mysql, username: site, database: jobs}
		controller: {replicas: 2, stateVolume: {existingClaim: shared}}
		compute: {nodes: {cpu: {replicas: 1}}}
	END
	await_ready accounting controller cpu
	prints "$before" own_secrets
	fails_with NotFound kube get secret slurm-munge
	await mentions cpu on controller-0 sinfo -h -p cpu -o %P
}

@test "a job outlasts a failover, the syncer follows the standby, and the database has the job once" {
	start_job steady
	await is_protected cpu-0
	# The primary stays away, since its new pod is never scheduled.
	kube patch statefulset slurm-controller --type json -p '[
		{"op": "replace", "path": "/spec/updateStrategy", "value": {"type": "OnDelete"}},
		{"op": "add", "path": "/spec/template/spec/nodeSelector", "value": {"no-such": "host"}}]'
	kube delete pod slurm-controller-0
	timed "from the end of the primary's pod to the standby in control" await mentions '"in control"' on controller-1 slurm-init status --json
	CONTROLLER=controller-1 end_job steady cpu-0
	await prints '' kube get pods -l slurm-init/busy -o name
	await prints 'ada|COMPLETED' on controller-1 sacct -a -nPXD --name steady -o user,state
}

# docs/guides/kubernetes.md explains these, and docs/guides/sunk.md how they differ from SUNK's.
# A probe runs `slurm-init ready` or `live` unless it is given a handler. null turns it off.

# The images are REPOSITORY/controller, login, compute, database and kube. Each part's own `image`
# may name another repository, in full, or another tag.
image:
  repository: localhost/slurm-init
  tag: ""  # the chart's appVersion
imagePullSecrets: []
clusterName: ""  # the release's name
logFormat: text  # or json

global:
  imagePullPolicy: IfNotPresent
  clusterDomain: cluster.local
  annotations: {}
  labels: {}
  dnsConfig:
    additionalSearches: []
  nodeSelector:
    affinity: null
  volumes: []
  volumeMounts: []

# Any key of slurm.conf may stand here too, as in `PreemptMode: REQUEUE`. "" leaves a key out.
slurmConfig:
  maxNodeCount: 1024
  treeWidth: null
  resumeRate: null
  defMemPerCPU: null
  inactiveLimit: 0
  killWait: 30
  waitTime: 0
  selectTypeParameters: CR_Core
  extraConfig: ""  # appended to slurm.conf, where it wins
  gresConfig: ""  # gres.conf; AutoDetect=nvidia if a group has gresGpu
  # With a cgroup plugin, cgroup.conf constrains cores, devices and memory. A map changes its keys,
  # and a text replaces the file.
  cgroupConfig: null
  slurmCtld:
    procTrackType: proctrack/linuxproc  # proctrack/cgroup makes the compute pods privileged
    taskPlugin: task/none
    timeout: 60
    additionalParameters: []
    accountingStorageEnforce: ""
    jobSubmitPlugins: ""
    etcConfigMap: null  # more files for the controller's /etc/slurm
  slurmd:
    timeout: 60
    suspendTime: null
    prologConfigMap: []
    epilogConfigMap: []

# These go to /config/init, or to /config/maintenance, as they are.
s6: {}
watch: {}
extra: {}
directoryService: {}
maintenance: {}
s6Overlay: {}

# Keeps rollouts, evictions and scale-downs from ending a pod that has jobs.
syncer:
  enabled: true
  nodesetUpdateJobPreemption:
    enabled: false
  # Off, the chart makes nothing outside its namespace. Then hosts are not watched, and a scale-down
  # does not wait for jobs.
  nodePermissions:
    enabled: true
  existingSecret: null  # with syncer.key
  port: 6815  # of the controller
  logLevel: info
  image: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}

# Users with no directory, in the format of /etc/passwd and /etc/group.
users:
  passwd: ""
  group: ""

auth:
  type: munge  # or slurm, for auth/slurm, whose key can be replaced while jobs run
  existingSecret: null  # for that: with slurm.key or slurm.jwks
munge:
  existingSecret: null  # with munge.key
  args: [--num-threads, "10"]
jwt:
  existingSecret: null  # with jwt_hs256.key

# The connection over which nodes check a change before it goes live.
link:
  enabled: true
  port: 6816

metrics:
  enabled: false
  port: 9344
  # These two need the Prometheus Operator.
  serviceMonitor: {enabled: false, labels: {}}
  prometheusRule: {enabled: false, labels: {}}

controller:
  replicas: 1  # 2 adds a standby, and needs existingClaim
  stateVolume:
    existingClaim: null  # ReadWriteMany, for a standby
    size: 32Gi
    storageClassName: null
  watch:
    topologyFileInterval: 3600
  s6: {}
  image: {}
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  readinessProbe: {periodSeconds: 5, timeoutSeconds: 6}
  livenessProbe: {periodSeconds: 30, timeoutSeconds: 6, failureThreshold: 4}
  terminationGracePeriodSeconds: 130

login:
  enabled: true
  replicas: 1
  sshKeys:
    existingSecret: null  # with ssh_host_*_key
  authorizedKeys: {}  # USER: [KEY, ...]
  sshdConfig: null  # a text, or a map
  s6: {}
  service:
    enabled: true
    type: ClusterIP
    port: 22
    externalTrafficPolicy: Local
    loadBalancerClass: null
    additionalPorts: []
    metadata: {}  # global, common, 0, 1, ...: {annotations, labels}
  image: {}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  readinessProbe: {periodSeconds: 5, timeoutSeconds: 6}
  livenessProbe: {periodSeconds: 30, timeoutSeconds: 6, failureThreshold: 4}
  terminationGracePeriodSeconds: 30

compute:
  partitions: |
    PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
  autoPartition:
    enabled: true
  generateTopology: true
  # The labels that name the switches above a host, from the top. Those that it lacks are skipped.
  topologyLabels:
    - topology.k8s.aws/network-node-layer-1
    - topology.k8s.aws/network-node-layer-2
    - topology.k8s.aws/network-node-layer-3
    - topology.k8s.aws/network-node-layer-4
    - network.topology.nvidia.com/core
    - network.topology.nvidia.com/datacenter  # an older Topograph's name for core
    - network.topology.nvidia.com/spine
    - network.topology.nvidia.com/leaf
    - network.topology.nvidia.com/block  # and for leaf
    - cloud.google.com/gce-topology-block
    - cloud.google.com/gce-topology-subblock
  memoryGuard:
    enabled: true  # kills the job that would have the kernel kill the whole pod
  removeAfter: 1h
  initialState: idle
  initialStateReason: Node added to the cluster for the first time
  plugstackConfig: []
  pyxis: {}  # for an image that has pyxis and enroot: enabled, mountHome, remapRoot, plugstackOptions
  oci:
    enabled: false  # `srun --container`, which makes the pods privileged
  health:
    scripts: {}  # NAME: TEXT
    interval: 5m
    timeout: 1m
  maxUnavailable: 10%
  dynamicFeatures: {}  # LABEL: {prefix}; the value of that label of the host becomes a feature
  onePerHost: false  # a pod on each host that nodeSelector, affinity and tolerations admit
  hostNetwork: false
  hostIPC: false
  ports: []
  ssh:
    enabled: false
  s6: {}
  image: {}
  resources: {}  # a request that is not given equals its limit, or is 100m or 256Mi
  readinessProbe: {periodSeconds: 5, timeoutSeconds: 6}
  livenessProbe: {periodSeconds: 30, timeoutSeconds: 6, failureThreshold: 10}
  # If a pod is deleted in spite of its jobs, they get all of this but the last 5 s to finish.
  terminationGracePeriodSeconds: 30
  # Each group may set any of the pod's keys above for itself.
  nodes:
    cpu:
      enabled: true
      replicas: 2

accounting:
  enabled: false
  external:  # a slurmdbd elsewhere, with the same key
    enabled: false
    host: null
    port: null
    user: null
  config:
    slurmdbdExtraConfig: ""
  s6: {}
  image: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  readinessProbe: {periodSeconds: 5, timeoutSeconds: 6}
  livenessProbe: {periodSeconds: 30, timeoutSeconds: 6, failureThreshold: 4}
  terminationGracePeriodSeconds: 30

mysql:
  external:  # a MariaDB or MySQL elsewhere; it needs auth.existingSecret
    enabled: false
    host: null
    port: 3306
  auth:
    username: slurm
    database: slurm_acct_db
    existingSecret: null  # with mysql-password
  primary:
    persistence:
      size: 8Gi
      storageClass: null
    args: [--innodb-buffer-pool-size=256M]
    image: {}
    resources:
      requests: {cpu: 50m, memory: 384Mi}
    terminationGracePeriodSeconds: 60

rest:
  enabled: false
  replicas: 1
  args: []
  service:
    type: ClusterIP
    port: 6820
    annotations: {}
    labels: {}
    additionalPorts: []
  s6: {}
  image: {}
  resources:
    requests: {cpu: 50m, memory: 64Mi}
  readinessProbe: {periodSeconds: 5, timeoutSeconds: 6}
  livenessProbe: {periodSeconds: 30, timeoutSeconds: 6, failureThreshold: 4}
  terminationGracePeriodSeconds: 5

# Makes the keys that no existingSecret gives, once.
secretJob:
  image: {}
  resources:
    requests: {cpu: 10m, memory: 64Mi}

# After an upgrade or a rollback: has the change delivered, and waits for the verdict.
syncJob:
  enabled: true
  timeoutSeconds: 240
  failIfHeld: false  # a rejected change always fails
  image: {}
  resources:
    requests: {cpu: 10m, memory: 64Mi}

# The defaults of values.yaml that a release has not had, and that are not empty or false. With
# --reuse-values, Helm takes the defaults of the chart that is installed, and not this one's.
syncer:
  enabled: true
  port: 6815
  logLevel: info
  nodePermissions: {enabled: true}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
compute:
  memoryGuard: {enabled: true}
  topologyLabels:
    - topology.k8s.aws/network-node-layer-1
    - topology.k8s.aws/network-node-layer-2
    - topology.k8s.aws/network-node-layer-3
    - topology.k8s.aws/network-node-layer-4
    - network.topology.nvidia.com/core
    - network.topology.nvidia.com/datacenter
    - network.topology.nvidia.com/spine
    - network.topology.nvidia.com/leaf
    - network.topology.nvidia.com/block
    - cloud.google.com/gce-topology-block
    - cloud.google.com/gce-topology-subblock

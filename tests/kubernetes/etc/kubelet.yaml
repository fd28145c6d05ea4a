# syncFrequency and the way that ConfigMaps are watched stay at their defaults: they are measured.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: false}
  x509: {clientCAFile: /mnt/cluster.crt}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
clusterDNS: [10.0.2.15]
clusterDomain: cluster.local
resolvConf: ""
# These save emulated CPU.
localStorageCapacityIsolation: false
nodeStatusUpdateFrequency: 30s
runtimeRequestTimeout: 10m

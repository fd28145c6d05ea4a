# The chart's defaults, with longer timeouts: an emulated machine takes seconds to start one probe.
slurmConfig:
  slurmd: {timeout: 300}
controller: &patient
  readinessProbe: {periodSeconds: 30, timeoutSeconds: 60}
  livenessProbe: {periodSeconds: 300, timeoutSeconds: 60}
login: *patient
accounting: *patient
rest: *patient
compute: *patient
syncer:
  nodesetUpdateJobPreemption: {enabled: true, method: partition, partitions: cpu}

# Prometheus metrics, /readyz and /livez over HTTP.
s6:
  slurm-metrics:
    enabled: false
    type: longrun
    user: nobody
    command: [slurm-init-metrics]
    env: {SLURM_INIT_METRICS_PORT: 9344}
    ready: {fd: 3}
    # The container stays ready if this service fails, for example because its port is taken.
    optional: true
    timeoutDown: 3s

aliases:
  metrics.enabled: {to: [s6, slurm-metrics, enabled]}
  metrics.port: {to: [s6, slurm-metrics, env, SLURM_INIT_METRICS_PORT], port: true}

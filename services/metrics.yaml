# Prometheus metrics, /readyz and /livez over HTTP.
s6:
  slurm-metrics:
    enabled: false
    type: longrun
    user: nobody
    command: [slurm-init-metrics]
    env: {SLURM_INIT_METRICS_PORT: 9344}
    ready: {fd: 3}
    # A busy port is no reason to take Slurm out of service.
    optional: true
    timeoutDown: 3s

aliases:
  metrics.enabled: {to: [s6, slurm-metrics, enabled]}
  metrics.port: {to: [s6, slurm-metrics, env, SLURM_INIT_METRICS_PORT], port: true}

# The controller's end of the syncer's connection. It runs only if the syncer's key is mounted.
s6:
  slurm-syncer:
    targets: [controller]
    type: longrun
    onlyWith: syncer
    command: [slurm-init-link, syncer]
    env: {SLURM_INIT_LINK_PORT: 6815}
    depends: [munge, slurm-auth]
    after: [slurmctld]
    ready: {fd: 3}
    optional: true
    timeoutDown: 2s

watch:
  syncer:
    targets: [controller]
    from: [/config/syncer]
    settings:
      - syncer.nodesetUpdateJobPreemption
      - syncer.config.syncer.nodesetUpdateJobPreemption
    to: /run/config/syncer
    optional: true
    secret: true
    mode: "0600"
    check: [slurm-init-hook, check-syncer]

aliases:
  syncer.port: {to: [s6, slurm-syncer, env, SLURM_INIT_LINK_PORT], port: true}

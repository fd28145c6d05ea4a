# slurm.conf and Slurm's other files. Each container checks and stages its own copy.
watch:
  slurm:
    targets: [controller, compute, login, rest]
    from: [/config/slurm]
    to: /etc/slurm
    optional: true
    files:
      "*.key": {secret: true, user: slurm}
      "*.jwks": {secret: true, user: slurm}
      slurmdbd.conf: {secret: true, user: slurm}
    settings: [extra]
    persist: ifPossible
    check: [slurm-init-hook, check-slurm]
    signal: {slurmctld: HUP, slurmd: HUP}
    # SIGHUP would kill slurmrestd.
    restart: [slurmrestd]
  extra:
    targets: [controller, compute, login, rest]
    from: [/config/extra]
    into: slurm
    optional: true

controller:
  watch:
    slurm:
      persist: always
      verify: [slurm-init-hook, verify-slurm]
      finally: [slurm-init-hook, lift-fence, slurm]
      files:
        topology.conf: {interval: 1h}

# The names of these options in SUNK's Helm values.
aliases:
  controller.watch.enabled: {to: [watch, slurm, enabled]}
  controller.watch.interval: {to: [watch, slurm, rescan], unit: s}
  controller.watch.topologyFileInterval: {to: [watch, slurm, files, topology.conf, interval], unit: s}
  controller.watch.livenessProbe: {}
  controller.watch.readinessProbe: {}
  controller.watch.startupProbe: {}

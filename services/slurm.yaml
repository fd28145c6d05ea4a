# slurm.conf and Slurm's other files. Each container checks and stages its own copy.
s6:
  slurm-version:
    type: oneshot
    command: [slurm-init-hook, check-release]

watch:
  slurm:
    targets: [controller, compute, login, rest]
    from: [/config/slurm]
    to: /etc/slurm
    optional: true
    files:
      "*.key": {secret: true, user: slurm}
      "*.jwks": {secret: true, user: slurm}
      # Slurm's TLS plugin wants a daemon's certificate as closely kept as its key.
      "*_key.pem": {secret: true, user: slurm}
      "*_cert.pem": {mode: "0600", user: slurm}
      ca_cert.pem: {mode: "0644"}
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

# Only a watch with a single role may read a setting of another role's.
login:
  watch:
    slurm: {targets: [login], settings: &with-pyxis [extra, compute.pyxis.enabled]}

compute:
  watch:
    slurm: {settings: *with-pyxis}

controller:
  watch:
    slurm:
      targets: [controller]
      settings: *with-pyxis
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

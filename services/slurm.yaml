# slurm.conf and its companions. Each container checks and stages its own copy.
watch:
  slurm:
    targets: [controller, compute, login]
    from: [/config/slurm]
    to: /etc/slurm
    optional: true
    files:
      "*.key": {secret: true, user: slurm}
      "*.jwks": {secret: true, user: slurm}
      slurmdbd.conf: {secret: true, user: slurm}
    check: [slurm-init-hook, check-slurm]
    signal: {slurmctld: HUP, slurmd: HUP}

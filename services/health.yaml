# Health checks. The service runs them at an interval. They also run before slurmd's first start, and
# in the epilog.
s6:
  slurm-health:
    targets: [compute]
    type: longrun
    partOf: slurmd
    onlyWith: health
    command: [slurm-init-hook, keep-health]
    depends: [slurmd]
    optional: true
    timeoutDown: 2s

watch:
  health:
    targets: [compute]
    from: [/config/health]
    settings: [compute.health.interval, compute.health.timeout]
    to: /run/config/health
    optional: true
    persist: ifPossible
    check: [slurm-init-hook, check-health]
    restart: [slurm-health]
    run: [slurm-init-hook, health-after-change]

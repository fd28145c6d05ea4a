s6:
  slurmd:
    targets: [compute]
    type: longrun
    main: true
    before: [slurm-init-hook, prepare-slurmd]
    command: [slurm-init-hook, slurmd, --systemd]
    depends: [munge, slurm-auth]
    after: [sssd, slurmstepd-log]
    needs: [prolog, epilog, health, users]
    # slurmd is ready once it listens, even if it has not registered, and the watchdog asks only
    # this slurmd. A controller that is down must never make a compute container exit.
    ready: {notify: true}
    watchdog:
      interval: 10s
      failures: 4
      exec: [slurm-init-hook, probe-slurmd]
      # slurmd has no long computation, but 26.05 spins while its reload is stuck.
      confirm: [slurm-init-hook, is-stuck, --ignore-cpu]
    limits: {nofile: 1048576, memlock: unlimited}
    timeoutDown: 1m
    critical: true
    # Ending the container would kill its jobs.
    keepWhile: [slurm-init-hook, protect-jobs, slurmd]
  slurm-memory-guard:
    targets: [compute]
    enabled: false
    type: longrun
    partOf: slurmd
    command: [slurm-init-hook, guard-memory]
    optional: true
    timeoutDown: 2s
  slurmstepd-log:
    targets: [compute]
    type: longrun
    partOf: slurmd
    command: [slurm-init-hook, relay-step-log]
    ready: {fd: 3}
    optional: true
    timeoutDown: 2s

aliases:
  compute.memoryGuard.enabled: {to: [s6, slurm-memory-guard, enabled]}

s6:
  slurmd:
    targets: [compute]
    type: longrun
    main: true
    before: [slurm-init-hook, prepare-slurmd]
    command: [slurm-init-hook, slurmd, --systemd]
    depends: [munge]
    after: [sssd]
    needs: [prolog, epilog]
    # Ready is listening, not registered, and the watchdog asks only this slurmd: a controller
    # that is away must never end a compute container.
    ready: {notify: true}
    watchdog: {interval: 30s, failures: 4, exec: [scontrol, show, slurmd]}
    limits: {nofile: 1048576, memlock: unlimited}
    timeoutDown: 1m
    critical: true

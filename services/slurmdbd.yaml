s6:
  slurmdbd:
    targets: [accounting]
    type: longrun
    main: true
    user: slurm
    command: [slurm-init-hook, slurmdbd, -D]
    # slurmdbd looks for slurmdbd.conf in the directory of this file.
    env: {SLURM_CONF: /run/config/slurmdbd/slurm.conf}
    directories: [/run/slurmdbd]
    depends: [munge, slurm-auth]
    after: [sssd]
    # The probe also fails when only the database is down, so it cannot serve as a watchdog.
    ready: {exec: [slurm-init-hook, probe-slurmdbd]}
    limits: {nofile: 1048576}
    timeoutDown: 20s
    critical: true

watch:
  slurmdbd:
    targets: [accounting]
    from: [/config/slurmdbd]
    settings: [accounting.config.slurmdbdExtraConfig]
    to: /run/config/slurmdbd
    optional: true
    secret: true
    user: slurm
    check: [slurm-init-hook, check-slurmdbd]
    # On SIGHUP, slurmdbd would not switch to another database, and would exit on a bad config.
    restart: [slurmdbd]
    timeout: 20s
    verify: [slurm-init-hook, verify-slurmdbd]

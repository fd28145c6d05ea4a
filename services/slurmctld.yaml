s6:
  slurmctld:
    targets: [controller]
    type: longrun
    main: true
    # With --systemd, slurmctld survives a failed reconfigure and reports the result by sd_notify.
    command: [slurm-init-hook, slurmctld, --systemd]
    depends: [munge, slurm-auth, slurm-lock]
    after: [sssd]
    needs: [prolog-slurmctld, epilog-slurmctld, slurm-key, users]
    # slurmctld sends its first READY=1 before it has loaded its state, so it is pinged too.
    ready: {notify: true, exec: [slurm-init-hook, probe-slurmctld]}
    watchdog: {interval: 5s, failures: 4, confirm: [slurm-init-hook, is-stuck]}
    # slurmctld raises its soft limit to the hard one, and 23.11 then loops over every descriptor.
    limits: {nofile: 1048576}
    timeoutDown: 2m
    critical: true
  # Of the containers that share the volume, it lets one be in control, and the others stand by.
  slurm-lock:
    targets: [controller]
    type: longrun
    partOf: slurmctld
    command: [slurm-init-hook, keep-lock]
    needs: [slurm]
    directories: [/run/slurm-lock]
    ready: {fd: 3}
    timeoutDown: 5s
    critical: true

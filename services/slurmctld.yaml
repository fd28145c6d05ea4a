s6:
  slurmctld:
    targets: [controller]
    type: longrun
    main: true
    # With --systemd, slurmctld survives a failed reconfigure and reports the result by sd_notify.
    command: [slurm-init-hook, slurmctld, --systemd]
    depends: [munge]
    after: [sssd]
    needs: [prolog-slurmctld, epilog-slurmctld]
    # slurmctld sends its first READY=1 before it has loaded its state, so it is pinged too.
    ready: {notify: true, exec: [scontrol, ping]}
    watchdog: {interval: 20s}
    # slurmctld raises its soft limit to the hard one, and 23.11 then loops over every descriptor.
    limits: {nofile: 1048576}
    timeoutDown: 2m
    critical: true

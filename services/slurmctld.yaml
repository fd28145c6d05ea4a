s6:
  slurmctld:
    targets: [controller]
    type: longrun
    main: true
    # Only with --systemd does it outlive a bad reconfigure and say how one went.
    command: [slurm-init-hook, slurmctld, --systemd]
    depends: [munge]
    after: [sssd]
    needs: [prolog-slurmctld, epilog-slurmctld]
    # Its first READY=1 comes before it has loaded its state.
    ready: {notify: true, exec: [scontrol, ping]}
    watchdog: {interval: 20s}
    # It raises its soft limit to the hard one, and 23.11 then loops over all of that.
    limits: {nofile: 1048576}
    timeoutDown: 2m
    critical: true

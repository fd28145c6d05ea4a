s6:
  sssd:
    type: longrun
    onlyWith: sssd
    before: [slurm-init-hook, prepare-sssd]
    command: [sssd, --interactive, --logger=stderr]
    # Its READY=1 comes even with the directory away. It is not critical and has no watchdog, so a
    # directory that is late or away ends nothing.
    ready: {notify: true, exec: [slurm-init-hook, probe-sssd]}
    timeoutDown: 10s

watch:
  sssd:
    from: [/config/sssd]
    settings: [directoryService]
    to: /etc/sssd
    optional: true
    secret: true
    check: [slurm-init-hook, check-sssd]
    # SIGHUP rereads nothing.
    restart: [sssd]
    timeout: 12s
    verify: [slurm-init-hook, verify-sssd]

aliases:
  directoryService.watchInterval: {to: [watch, sssd, rescan], unit: s}

s6:
  sssd:
    type: longrun
    onlyWith: sssd
    before: [slurm-init-hook, prepare-sssd]
    command: [sssd, --interactive, --logger=stderr]
    # sssd sends READY=1 even if LDAP is unreachable, so it is probed too. It is not critical and
    # has no watchdog, so an LDAP outage never stops the container.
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
    # sssd does not reread its config on SIGHUP.
    restart: [sssd]
    timeout: 12s
    verify: [slurm-init-hook, verify-sssd]

aliases:
  directoryService.watchInterval: {to: [watch, sssd, rescan], unit: s}

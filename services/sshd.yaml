s6:
  sshd:
    targets: [login, compute]
    type: longrun
    main: true
    onlyWith: ssh
    after: [sssd]
    before: [slurm-init-hook, prepare-sshd]
    # sshd re-executes itself on SIGHUP, which needs an absolute path.
    command: [/usr/sbin/sshd, -D, -e]
    ready: {notify: true}
    timeoutDown: 10s

watch:
  ssh:
    targets: [login, compute]
    from: [/config/ssh]
    settings: [login.sshdConfig, compute.sshdConfig, compute.ssh.enabled]
    to: /run/config/ssh
    optional: true
    persist: ifPossible
    files:
      "*_key": {secret: true}
    check: [slurm-init-hook, check-sshd]
    signal: {sshd: HUP}
  sudo:
    targets: [login, compute]
    settings: [directoryService.sudoGroups]
    to: /run/config/sudo
    optional: true
    mode: "0440"
    check: [slurm-init-hook, check-sudo]

# sshd is critical only on a login node. On a compute node, an exit would kill the jobs.
login:
  s6:
    sshd: {critical: true}

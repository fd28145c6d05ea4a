# auth/slurm. The daemons read the keys from a file that this watch writes, and not from /etc/slurm,
# so that a new key can be added everywhere before anything signs with it.
s6:
  # A sackd with no tie to the controller. With it, Slurm's commands work here whether or not the
  # role's daemon runs, as they do with munged.
  slurm-auth:
    targets: &with-key [controller, compute, login, accounting]
    type: longrun
    onlyWith: slurm-key
    command: [slurm-init-hook, sackd-for-clients]
    ready: {notify: true}
    watchdog:
      interval: 5s
      timeout: 5s
      failures: 4
      exec: [slurm-init-hook, probe-slurm-auth]
      confirm: [slurm-init-hook, is-stuck]
    timeoutDown: 2s

watch:
  slurm-key:
    targets: *with-key
    from: [/config/slurm]
    only: [slurm.key, slurm.jwks]
    to: /run/config/slurm-key
    optional: true
    secret: true
    user: slurm
    check: [slurm-init-hook, check-slurm-key]
    signal: {slurm-auth: HUP, sackd: HUP, slurmd: HUP}
    # slurmdbd does not reread its keys on SIGHUP.
    restart: [slurmdbd]
    finally: [slurm-init-hook, advance-slurm-key]

controller:
  s6:
    slurm-auth: {partOf: slurmctld}
  watch:
    slurm-key:
      # slurmctld reloads through the slurm watch, which protects the jobs from a reconfigure.
      run: [slurm-init-hook, reload-slurm-key]

compute:
  s6:
    slurm-auth: {partOf: slurmd}

login:
  s6:
    slurm-auth: {partOf: sshd}

accounting:
  s6:
    slurm-auth: {partOf: slurmdbd}
  watch:
    slurm-key: {from: [/config/slurm, /config/slurmdbd]}

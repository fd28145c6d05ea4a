s6:
  munge:
    targets: &with-munge [controller, compute, login, accounting]
    type: longrun
    user: munge
    # A cluster on auth/slurm needs no munge key, and then has no munged.
    onlyWith: munge
    # --force: munged exits if any directory above its socket is world-writable, as an emptyDir at
    # /run is, and only root could change that. With --force it only warns. The flag also allows a
    # second munged, but the launcher prevents that.
    # --origin: without it, munged stalls for 20 s when the host's name does not resolve.
    command:
      - munged
      - --foreground
      - --force
      - --origin=127.0.0.1
      - --key-file=/etc/munge/munge.key
      - --pid-file=/run/munge/munged.pid
      - --seed-file=/run/munge/munged.seed
    directories: [/run/munge]
    ready: {munge: /run/munge/munge.socket.2}
    watchdog: {interval: 5s, timeout: 5s, failures: 6, confirm: [slurm-init-hook, is-stuck]}
    timeoutDown: 5s
    critical: true

watch:
  munge:
    targets: *with-munge
    from: [/config/munge]
    settings: [munge.deliveryTime]
    to: /etc/munge
    optional: true
    secret: true
    user: munge
    mode: "0400"
    check: [slurm-init-hook, check-munge]
    restart: [munge]

controller:
  watch:
    munge:
      # slurmctld stops before munged and starts after it, so it never runs across a key change.
      restart: [munge, slurmctld]
      finally: [slurm-init-hook, lift-fence, munge]
      # A forced check waits until munge.deliveryTime has passed.
      timeout: 10m

compute:
  s6:
    munge:
      keepWhile: [slurm-init-hook, protect-jobs, munge]
  watch:
    munge:
      run: [slurm-init-hook, rejoin]

aliases:
  munge.args: {to: [s6, munge, args]}

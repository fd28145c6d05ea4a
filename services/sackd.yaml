# Keeps a configless login container's copy of the config. Until it has one, each client fetches its
# own, so the container is ready without it.
s6:
  sackd:
    targets: [login]
    type: longrun
    onlyWithEnv: SLURM_CONF_SERVER
    command: [slurm-init-hook, sackd, --systemd]
    depends: [munge]
    needs: [slurm]
    ready: {notify: true}
    watchdog: {interval: 30s, timeout: 20s, failures: 2, exec: [slurm-init-hook, probe-sackd]}
    optional: true
    timeoutDown: 2s

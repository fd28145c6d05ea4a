# Keeps a configless login container's copy of the config up to date. Until that copy exists, each
# Slurm command fetches the config itself, so the container can be ready without sackd.
s6:
  sackd:
    targets: [login]
    type: longrun
    onlyWithEnv: SLURM_CONF_SERVER
    command: [slurm-init-hook, sackd, --systemd]
    depends: [munge, slurm-auth]
    needs: [slurm]
    ready: {notify: true}
    watchdog: {interval: 30s, timeout: 20s, failures: 2, exec: [slurm-init-hook, probe-sackd]}
    optional: true
    timeoutDown: 2s

# The connection between each container and the controller, over which nodes check a change and
# say what they run. The cluster works without it, so the container stays ready if it fails.
s6:
  slurm-link:
    targets: [controller, compute, login, accounting]
    type: longrun
    env: {SLURM_INIT_LINK_PORT: 6816}
    depends: [munge, slurm-auth]
    directories: [/run/slurm-link]
    ready: {fd: 3}
    optional: true
    timeoutDown: 2s

controller:
  s6:
    slurm-link:
      command: [slurm-init-link, controller]
      after: [slurmctld]
      limits: {nofile: 65536}

compute:
  s6:
    slurm-link:
      command: [slurm-init-link, compute]
      after: [slurmd]
      needs: [slurm, slurm-node]
  watch: &wakes
    slurm:
      finally: [slurm-init-hook, wake-link]

login:
  s6:
    slurm-link:
      command: [slurm-init-link, login]
      needs: [slurm]
  watch: *wakes

accounting:
  s6:
    slurm-link:
      command: [slurm-init-link, accounting]

aliases:
  link.enabled: {to: [s6, slurm-link, enabled]}
  link.port: {to: [s6, slurm-link, env, SLURM_INIT_LINK_PORT], port: true}

# Users with no directory. The NSS module extrausers reads the live copy.
watch:
  users:
    from: [/config/users]
    to: /run/config/users
    optional: true
    persist: ifPossible
    check: [slurm-init-hook, check-users]

controller:
  watch:
    users:
      # slurmctld reloads through the slurm watch, which protects the jobs from a reconfigure.
      run: [slurm-init-hook, reload-users]

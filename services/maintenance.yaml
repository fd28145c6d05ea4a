# Maintenance windows. There is no service for them: the `finally` command keeps running while any
# window exists. So an empty mount leaves nothing running, and `--only watcher` includes them.
watch:
  maintenance:
    targets: [controller]
    from: [/config/maintenance]
    to: /run/config/maintenance
    optional: true
    persist: ifPossible
    check: [slurm-init-hook, maintenance, check]
    run: [slurm-init-hook, maintenance, apply]
    finally: [slurm-init-hook, maintenance, keep]

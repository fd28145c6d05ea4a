# Maintenance windows. No service needs them, and `finally` keeps them for as long as there are any,
# so that an empty mount leaves nothing running and a watcher sidecar needs no other name.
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

# The roles, and the watch whose files declare the user's own services, watches and settings.
# `slurm-init check` has each watch judged by the first of these roles that has it.
roles: [controller, compute, login]

watch:
  init:
    from: [/config/init]
    to: /run/config/init
    declarations: true
    optional: true
    persist: ifPossible
    check: [slurm-init-hook, check-settings]

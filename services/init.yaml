# The roles, and the watch whose files declare the user's own services, watches and settings.
# `slurm-init check` checks each watch as the first of these roles that has the watch.
roles: [controller, login, compute, accounting, rest]

watch:
  init:
    from: [/config/init]
    declarations: true
    optional: true
    mode: "0600"
    secretWords: [password, passwd, storagepass, authtok, token, _secret, _key, secretkey, apikey]
    persist: ifPossible
    check: [slurm-init-hook, check-settings]

aliases:
  # The check reads this, and then declares the image's services.
  s6Overlay.enabled: {}

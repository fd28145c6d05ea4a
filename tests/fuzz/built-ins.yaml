# One of each kind of built-in declaration. Loading the real ones would take most of every run.
roles: [controller, login, compute]
aliases:
  munge.args: {to: [s6, munge, args]}
  controller.watch.enabled: {to: [watch, init, secret]}
  controller.watch.interval: {to: [watch, init, rescan], unit: s}
  metrics.port: {to: [s6, sshd, ready, tcp], port: true}
s6:
  munge: {type: longrun, command: munged, critical: true}
  sshd: {type: longrun, command: sshd, targets: [login, compute], onlyWith: init}
  slurmd: {type: longrun, command: slurmd, targets: [compute], depends: [munge], main: true}
watch:
  init:
    from: [/config/init]
    optional: true
    persist: ifPossible
    declarations: true
    settings: [directoryService, compute.nodes]

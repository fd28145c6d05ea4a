# Prolog and epilog scripts. The runners that slurm.conf names read them for each job, so a change
# needs no restart or signal. The controller's runners are named only while they have scripts.
watch:
  prolog: &scripts
    targets: [compute]
    from: [/config/prolog]
    to: /run/config/prolog
    optional: true
    persist: ifPossible
    check: [slurm-init-hook, check-scripts]
  epilog:
    <<: *scripts
    from: [/config/epilog]
    to: /run/config/epilog
  prolog-slurmctld:
    <<: *scripts
    targets: [controller]
    from: [/config/prolog-slurmctld]
    to: /run/config/prolog-slurmctld
    run: [slurm-init-hook, name-runner]
  epilog-slurmctld:
    <<: *scripts
    targets: [controller]
    from: [/config/epilog-slurmctld]
    to: /run/config/epilog-slurmctld
    run: [slurm-init-hook, name-runner]

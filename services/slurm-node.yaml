# A compute node's comings and goings, and the controller's record of them.
s6:
  slurm-node:
    targets: [compute]
    type: longrun
    command: [slurm-init-hook, tend-node]
    depends: [slurmd]
    # A dynamic node is ready when the controller knows it.
    ready: {fd: 3}
    # It keeps to compute.gracePeriod by itself, and until then jobs need all the rest.
    stopsFirst: true
  slurm-roster:
    targets: [controller]
    type: longrun
    command: [slurm-init-hook, keep-roster]
    optional: true
    timeoutDown: 2s

watch:
  slurm-node:
    targets: [compute]
    settings:
      - compute.nodes
      - compute.group
      - compute.switchPath
      - compute.staticFeatures
      - compute.gres
      - compute.gresGpu
      - compute.config.weight
      - compute.initialState
      - compute.initialStateReason
      - compute.gracePeriod
      - syncer.nodesetUpdateJobPreemption
      - syncer.config.syncer.nodesetUpdateJobPreemption
    to: /run/config/slurm-node
    optional: true
    # A group's definition may also have its pods' environment.
    secret: true
    check: [slurm-init-hook, check-node]
    # Jobs outlive this.
    restart: [slurmd]
  slurm-roster:
    targets: [controller]
    from: [/var/lib/slurm/init/roster]
    into: slurm
    settings:
      - compute.generateTopology
      - compute.autoPartition.enabled
      - compute.removeAfter
      - compute.initialStateReason
    optional: true

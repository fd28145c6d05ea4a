# slurm-node joins a compute node to the cluster, and drains it when the container stops.
# slurm-roster is the controller's list of the nodes' groups and switches.
s6:
  slurm-node:
    targets: [compute]
    type: longrun
    command: [slurm-init-hook, tend-node]
    depends: [slurmd]
    # A dynamic node is ready when the controller knows it.
    ready: {fd: 3}
    # It waits up to compute.gracePeriod for the jobs, which need the other services meanwhile.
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
    # A group's definition may include its pods' environment, and so passwords.
    secret: true
    check: [slurm-init-hook, check-node]
    # Running jobs survive a restart of slurmd.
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

# Values of SUNK's chart that mean nothing here, under what to do about them. The chart leaves them
# out, and its notes list those that were given. The schema has to accept each.
- advice: Remove them. Kubernetes pods cannot be scheduled through Slurm here.
  keys: [scheduler]
- advice: Remove them. One release is always a whole cluster.
  keys: [controlPlane, controller.enabled, compute.externalClusterName]
- advice: Remove them. They configure SUNK's operator or its images.
  keys:
    - cleanupCompleting
    - compute.cacheDropper
    - compute.cudaVersion
    - compute.gpusd
    - compute.umask
    - controller.jobSkipIds
    - gpusd
    - slurmConfig.SlurmJobSkipIds
    - slurmConfig.SUNKJobDashboardURL
    - slurmConfig.SUNKNodeDashboardURL
    - slurmConfig.poolSize
    - slurmConfig.protocolVersion
    - slurmConfig.usePersistentConnection
- advice: Remove them. The syncer finds its controller and its groups by itself, watches, and serves no port.
  keys:
    - syncer.config.hooksAPI
    - syncer.config.slurm
    - syncer.config.syncer.maxConcurrentReconciles
    - syncer.config.syncer.orphanedPodDelay
    - syncer.config.syncer.pollInterval
    - syncer.config.syncer.qosInterruptable
    - syncer.controllerAddress
    - syncer.hooksAPI
    - syncer.livenessProbe
    - syncer.maxConcurrentReconciles
    - syncer.readinessProbe
    - syncer.startupProbe
    - syncer.watchAllNodeSets
    - syncer.watchNodeSets
- advice: Use compute.removeAfter, which is 1h by default.
  keys: [syncer.config.syncer.slurmNodeCleanUp]
- advice: Use controller.watch.topologyFileInterval.
  keys: [syncer.config.syncer.reconfigureRateLimit]
- advice: Remove them. munge, sssd and the watch run in each daemon's container, under its probes and resources.
  keys:
    - controller.watch.livenessProbe
    - controller.watch.readinessProbe
    - controller.watch.startupProbe
    - munge.livenessProbe
    - munge.readinessProbe
    - munge.resources
    - munge.securityContext
    - munge.startupProbe
    - sssdContainer
    - userLookupContainer
- advice: Use login and login.replicas. All users share the login pods.
  keys: [slurm-login, login.common, login.groupPods, login.groups, login.individualResources, login.userPods]
- advice: Remove it. The host keys are in a Secret; put your old ones in login.sshKeys.existingSecret.
  keys: [login.sshKeyVolume]
- advice: Use directoryService for LDAP, or users for a list of users.
  keys: [directoryCache, nsscache]
- advice: Use mysql.auth and mysql.primary for the chart's MariaDB, or mysql.external for your own database.
  keys:
    - accounting.database
    - accounting.useExistingSecret
    - database
    - moco
    - mysql.architecture
    - mysql.auth.password
    - mysql.auth.rootPassword
    - mysql.enabled
    - mysql.image
    - mysql.metrics
    - mysql.primary.configuration
    - mysql.secondary
- advice: Write PartitionName lines in compute.partitions.
  keys: [partitions, compute.nodes.*.createPartition, compute.nodes.*.partitionConfig]
- advice: Create the claims yourself, and mount them with compute.volumes and compute.volumeMounts.
  keys: [storage]
- advice: Use global, image and imagePullSecrets.
  keys: [slurmCluster]
- advice: Put the scripts in a ConfigMap, and name it in compute.prologConfigMap or compute.epilogConfigMap.
  keys: [compute.managedEpilogConfig, compute.managedPrologConfig]
- advice: Use resources. A node has the CPUs and the memory of its limits.
  keys: [compute.lowProfileRequests, compute.reservedMemory, compute.nodes.*.realMemory]
- advice: Use compute.podSecurityContext and compute.securityContext, and put enroot's settings in your image.
  keys: [compute.pyxis.appArmorProfile, compute.pyxis.enrootConfig, compute.pyxis.podSecurityContext]
- advice: Set NamespaceType in slurmConfig, and put namespace.yaml in controller.etcConfigMap.
  keys: [slurmConfig.namespaceConfig]
- advice: Remove them. The chart has these on its own volumes.
  keys: [slurmConfig.SlurmctldPidFile, slurmConfig.StateSaveLocation]
- advice: Remove them, or create a Service of your own.
  keys:
    - rest.service.clusterIP
    - rest.service.enabled
    - rest.service.externalName
    - rest.service.externalTrafficPolicy
    - rest.service.loadBalancerClass

# Prometheus alerts on slurm-init's metrics. A rejected or held change leaves the container ready, since the last
# good config stays in force, so without these alerts nobody would notice.
groups:
  - name: slurm-init
    rules:
      - alert: SlurmInitChangeRejected
        expr: slurm_init_watch_state{state="rejected"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The change to {{ $labels.watch }} on {{ $labels.instance }} is rejected.
          description: >-
            The last good version stays in force. `slurm-init status` in that container gives the
            reason. Correct the files, and they go live by themselves.
      # A hold often ends by itself, when a job ends or a node gets its copy of the config.
      - alert: SlurmInitChangeHeld
        expr: slurm_init_watch_state{state="held"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The change to {{ $labels.watch }} on {{ $labels.instance }} is held.
          description: >-
            It goes live by itself when that is safe. `slurm-init status` in that container says
            what it waits for.

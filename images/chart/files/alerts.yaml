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
      # A node's mounted copy can come a minute or two after the controller's.
      - alert: SlurmInitNodeBehind
        expr: slurm_init_node_state{state="behind"} == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} does not run the controller's config."
          description: >-
            `slurm-init status --cluster` on the controller says why.
      - alert: SlurmInitNodeRefused
        expr: slurm_init_node_state{state="refused"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} has refused the controller's config."
          description: >-
            A compute node drains until it can run it. `slurm-init status --cluster` on the
            controller gives the reason.
      # A service that keeps crashing is in backoff only some of the time.
      - alert: SlurmInitServiceFailed
        expr: max without (state) (max_over_time(slurm_init_service_state{state=~"failed|backoff"}[2m])) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} has failed, or keeps failing."
          description: >-
            `slurm-init status` in that container quotes its last output.

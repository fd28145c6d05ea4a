# Settings, services and watches for every container. Save an edit, and it goes live.
compute:
  # Keep this 5 s below the stop_grace_period in compose.yaml.
  gracePeriod: 25s
  # A node is named by its container's id, so one that was removed never returns.
  removeAfter: 5m

metrics:
  enabled: false

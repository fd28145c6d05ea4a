# The key is a layer of the daemon's own config, and goes live in jwt/ beside it.
watch:
  jwt:
    targets: [controller, accounting]
    from: [/config/jwt]
    into: slurm
    optional: true
    secret: true

accounting:
  watch:
    jwt: {into: slurmdbd}

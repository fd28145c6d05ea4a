# The JWT key is a layer of the daemon's config, and goes live in a folder jwt/ beside that config.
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

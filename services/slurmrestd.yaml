s6:
  slurmrestd:
    targets: [rest]
    type: longrun
    main: true
    # slurmrestd refuses to run as root or as SlurmUser.
    user: slurmrestd
    command: [slurm-init-hook, slurmrestd, -a, rest_auth/jwt]
    env:
      SLURMRESTD_PORT: 6820
      # slurmrestd only forwards its callers' tokens, so it needs neither munge nor the JWT key.
      SLURM_JWT: daemon
      # Most container runtimes deny unshare().
      SLURMRESTD_SECURITY: disable_unshare_sysv,disable_unshare_files
    after: [sssd]
    ready: {exec: [bash, -c, ': <"/dev/tcp/127.0.0.1/$SLURMRESTD_PORT"']}
    limits: {nofile: 1048576}
    timeoutDown: 3s
    critical: true

aliases:
  rest.args: {to: [s6, slurmrestd, args]}
  rest.env: {to: [s6, slurmrestd, env]}
  rest.port: {to: [s6, slurmrestd, env, SLURMRESTD_PORT]}

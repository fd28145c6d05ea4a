# A Slurm cluster on one machine: `make images`, then `docker compose up -d` in this directory.
# Edits to the files in ./compose go live. See docs/guides/compose.md.
name: slurm

x-mounts:
  - &init ${CONFIG_DIR:-./compose}/init:/config/init:ro
  - &slurm ${CONFIG_DIR:-./compose}/slurm:/config/slurm:ro
  - &users ${CONFIG_DIR:-./compose}/users:/config/users:ro
  - &munge munge-key:/config/munge:ro
  - &jwt jwt-key:/config/jwt:ro
  - &shared shared:/shared

x-after-keys: &after-keys
  keys: {condition: service_completed_successfully}

x-service: &service
  pull_policy: never
  restart: unless-stopped
  depends_on: *after-keys
  healthcheck:
    test: [CMD, slurm-init, ready]
    interval: 5s
    start_period: 1m

x-locked-down: &locked-down
  <<: *service
  image: &controller localhost/slurm-init/controller:${IMAGE_TAG:-latest}
  user: "401:401"
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  tmpfs: ["/run:rw,noexec,mode=0777"]

x-configless: &configless
  <<: *service
  environment: {SLURM_CONF_SERVER: ctl}
  working_dir: /shared
  volumes: [*init, *users, *munge, *shared]
  # This makes the nodes stop first: a node needs the controller to requeue its jobs.
  depends_on:
    <<: *after-keys
    ctl: {condition: service_started}

services:
  keys:
    image: *controller
    pull_policy: never
    entrypoint: [bash, /compose-keys]
    network_mode: none
    volumes:
      - ./compose-keys:/compose-keys:ro
      - munge-key:/keys/munge
      - jwt-key:/keys/jwt
      - database-password:/keys/database
      - *shared

  ctl:
    <<: *locked-down
    hostname: ctl
    volumes: [*init, *slurm, *users, *munge, *jwt, "state:/var/lib/slurm"]
    # slurmctld has 2 min to save its state.
    stop_grace_period: 130s

  login:
    <<: *configless
    image: localhost/slurm-init/login:${IMAGE_TAG:-latest}
    hostname: login

  compute:
    <<: *configless
    image: localhost/slurm-init/compute:${IMAGE_TAG:-latest}
    deploy: {replicas: "${NODES:-2}"}
    # Only what jobs put there takes memory.
    shm_size: ${SHM_SIZE:-2g}
    # compute.gracePeriod, and 5 s to requeue what is left.
    stop_grace_period: 30s

  database:
    <<: *locked-down
    profiles: [accounting]
    image: localhost/slurm-init/database:${IMAGE_TAG:-latest}
    user: "403:403"
    environment: {MARIADB_PASSWORD_FILE: /keys/password}
    tmpfs: ["/tmp:rw,noexec,mode=1777"]
    volumes: ["database-password:/keys:ro", "database:/var/lib/mysql"]
    healthcheck:
      test: [CMD, mariadb-admin, --no-defaults, --socket=/tmp/mariadb.sock, ping]
      interval: 5s
      start_period: 1m
    stop_grace_period: 1m

  dbd:
    <<: *locked-down
    profiles: [accounting]
    command: [run, accounting]
    hostname: dbd
    volumes:
      - *init
      - *slurm
      - *users
      - *munge
      - *jwt
      - ${CONFIG_DIR:-./compose}/slurmdbd:/config/slurmdbd:ro
      - database-password:/config/slurmdbd.d/password:ro
    depends_on:
      <<: *after-keys
      database: {condition: service_started}
    stop_grace_period: 30s

  rest:
    <<: *locked-down
    profiles: [rest]
    command: [run, rest]
    hostname: rest
    user: "402:402"
    volumes: [*init, *slurm, *users]

networks:
  default: {internal: true}

volumes:
  munge-key:
  jwt-key:
  database-password:
  state:
  database:
  shared:

# Adds a standby controller to compose.yaml. docs/guides/compose.md has the steps.
#
# The engine's DNS forgets a container that has stopped, and Slurm's clients stall on any controller whose
# name does not resolve. So the two controllers get fixed addresses, which every container has in /etc/hosts.
x-controllers: &controllers
  extra_hosts: ["ctl:${SUBNET:-10.87.65}.2", "ctl2:${SUBNET:-10.87.65}.3"]

x-configless: &configless
  <<: *controllers
  environment: {SLURM_CONF_SERVER: "ctl,ctl2"}

services:
  ctl:
    <<: *controllers
    networks: {default: {ipv4_address: "${SUBNET:-10.87.65}.2"}}
  ctl2:
    <<: *controllers
    extends: {file: compose.yaml, service: ctl}
    hostname: ctl2
    networks: {default: {ipv4_address: "${SUBNET:-10.87.65}.3"}}
  login: *configless
  compute: *configless
  dbd: *controllers
  rest: *controllers

networks:
  default:
    ipam:
      config: [{subnet: "${SUBNET:-10.87.65}.0/24", gateway: "${SUBNET:-10.87.65}.1", ip_range: "${SUBNET:-10.87.65}.128/25"}]

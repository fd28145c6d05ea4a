# A oneshot that installs a package, and a longrun that runs it once that is done.
# `packages: [nginx]` on the longrun would do the same in one entry.
s6:
  install-nginx:
    type: oneshot
    script: |
      #!/usr/bin/env bash
      apt-get -y install nginx
  nginx:
    type: longrun
    command: [nginx, -g, "daemon off;"]
    ready: {tcp: 80}
    timeoutDown: 10s

# A watch of your own: a checked copy of /config/motd, and a service that is told of each change.
watch:
  motd:
    from: [/config/motd]
    to: /run/motd
    check: [sh, -c, 'test -s "$CANDIDATE/text" || { echo "text is missing or empty"; exit 1; }']
    restart: [announce]
s6:
  announce:
    type: oneshot
    command: [cat, /run/motd/text]

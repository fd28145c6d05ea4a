# Every image has inotify-tools. This logs each file that is written to /tmp/dropbox.
s6:
  dropbox:
    type: longrun
    user: nobody
    directories: [/tmp/dropbox]
    ready: {fd: 3}
    script: |
      #!/usr/bin/env bash
      inotifywait -m -e close_write --format 'received %f' /tmp/dropbox 2> >(
        grep -q 'Watches established' && echo >&3
        exec cat
      )

# Makes /scratch on compute nodes before slurmd starts.
compute:
  s6:
    scratch:
      type: oneshot
      timeoutUp: 30s
      command: [install, -d, -m, "1777", /scratch]

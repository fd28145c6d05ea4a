# pyxis and enroot, in an image that has them. The rendered plugstack.conf includes this watch's file.
# Only a watch with a single role may read the settings of another role, so each role has its own.
compute:
  watch:
    pyxis: &pyxis
      targets: [compute]
      settings:
        - compute.pyxis.enabled
        - compute.pyxis.mountHome
        - compute.pyxis.remapRoot
        - compute.pyxis.plugstackOptions
      to: /run/config/pyxis
      optional: true
      check: [slurm-init-hook, check-pyxis]
      signal: {slurmd: HUP}
      finally: [slurm-init-hook, link-enroot]

login:
  watch:
    pyxis:
      <<: *pyxis
      targets: [login]

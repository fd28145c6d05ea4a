#!/bin/sh
# Installing a package must not start its daemon: slurm-init starts what should run.
exit 101

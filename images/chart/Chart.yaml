apiVersion: v2
name: slurm-init
description: A Slurm cluster whose config changes go live at once, or are turned away with a reason
type: application
version: 0.1.0
appVersion: 24.11.5-slurminit.1-debian13
kubeVersion: ">=1.27.0-0"

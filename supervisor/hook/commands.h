/* The commands of slurm-init-hook. argv starts at the command's name. Each gives the exit code. */
#pragma once

int settings_check(char **argv);
int munge_check(char **argv);
int slurm_check(char **argv);
int slurm_check_scripts(char **argv);
int slurm_lift_fence(char **argv);
int slurm_run_scripts(char **argv);
int slurm_start_controller(char **argv);

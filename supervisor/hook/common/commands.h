/* The commands of slurm-init-hook. argv starts at the command's name. Each gives the exit code. */
#pragma once

int changes_print_keys(char **argv);
int check_command(char **argv);
int plan_command(char **argv);
int init_check(char **argv);
int gate_command(char **argv);
int kube_await_configmaps(char **argv);
int maintenance_command(char **argv);
int munge_check(char **argv);
int munge_rejoin(char **argv);
int node_agent(char **argv);
int node_check(char **argv);
int node_drain(char **argv);
int node_start_slurmd(char **argv);
int node_undrain(char **argv);
int inventory_service(char **argv);
int sackd_is_current(char **argv);
int sackd_start(char **argv);
int slurm_check(char **argv);
int prolog_check(char **argv);
int cordon_lift(char **argv);
int node_prepare_slurmd(char **argv);
int prolog_run(char **argv);
int slurm_start_controller(char **argv);
int slurmdbd_check(char **argv);
int slurmdbd_ready(char **argv);
int slurmdbd_verify(char **argv);
int slurmrestd_start(char **argv);
int sshd_authorized_keys(char **argv);
int sshd_check(char **argv);
int sshd_prepare(char **argv);
int sssd_check(char **argv);
int sssd_prepare(char **argv);
int sssd_ready(char **argv);
int sssd_verify(char **argv);
int sudo_check(char **argv);

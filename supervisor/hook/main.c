/* slurm-init-hook: the commands that the built-in declarations name. All that knows Slurm, munge,
 * sssd or sshd is linked in here, and none of it into the init. */
#include <stdio.h>
#include <string.h>

#include "hook/common/commands.h"
#include "hook/common/gate_files.h"
#include "hook/common/scripts.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static const struct {
	const char *name;
	int (*run)(char **argv);
} commands[] = {
	{"admit-ssh", ssh_admit},
	{"advance-slurm-key", key_advance},
	{"authorized-keys", sshd_authorized_keys},
	{"await-configmaps", kube_await_configmaps},
	{"check", check_command},
	{"check-health", health_check_scripts},
	{"check-munge", munge_check},
	{"check-node", node_check},
	{"check-pyxis", pyxis_check},
	{"check-received", received_check},
	{"check-release", release_check_command},
	{"check-scripts", prolog_check},
	{"check-settings", init_check},
	{"check-slurm", slurm_check},
	{"check-slurm-key", key_check},
	{"check-slurmdbd", slurmdbd_check},
	{"check-sshd", sshd_check},
	{"check-sssd", sssd_check},
	{"check-sudo", sudo_check},
	{"check-syncer", syncer_check},
	{"check-users", users_check},
	{"drain", node_drain},
	{"guard-memory", memory_guard_service},
	{"health-after-change", health_after_change},
	{"health-after-job", health_after_job},
	{"history", history_command},
	{"is-stuck", watchdog_is_stuck},
	{"keep-health", health_service},
	{"keep-lock", lock_service},
	{"keep-roster", inventory_service},
	{"keys", changes_print_keys},
	{"lift-fence", cordon_lift},
	{"link-enroot", pyxis_link_settings},
	{"maintenance", maintenance_command},
	{"name-runner", prolog_name_runner},
	{"plan", plan_command},
	{"plan-configmaps", kube_plan_configmaps},
	{"prepare-slurmd", node_prepare_slurmd},
	{"prepare-sshd", sshd_prepare},
	{"prepare-sssd", sssd_prepare},
	{"probe-sackd", sackd_is_current},
	{"probe-slurm-auth", sackd_probe_for_clients},
	{"probe-slurmctld", watchdog_probe_slurmctld},
	{"probe-slurmd", watchdog_probe_slurmd},
	{"probe-slurmdbd", slurmdbd_ready},
	{"probe-sssd", sssd_ready},
	{"protect-jobs", node_protect_jobs},
	{"record-change", history_record},
	{"rejoin", munge_rejoin},
	{"relay-step-log", step_log_service},
	{"reload-slurm-key", key_reload_controller},
	{"reload-users", users_reload_controller},
	{"repair-state", damage_repair_command},
	{"restore", restore_command},
	{"run-s6-overlay", s6_overlay_run},
	{"sackd", sackd_start},
	{"sackd-for-clients", sackd_start_for_clients},
	{"setup", setup_command},
	{"skip-adoption", ssh_skip_adoption},
	{"slurmctld", slurm_start_controller},
	{"slurmd", node_start_slurmd},
	{"slurmdbd", slurmdbd_start},
	{"slurmrestd", slurmrestd_start},
	{"status", cluster_status_command},
	{"tend-node", node_agent},
	{"undrain", node_undrain},
	{"verify-slurm", wiring_verify},
	{"verify-slurmdbd", slurmdbd_verify},
	{"verify-sssd", sssd_verify},
	{"wake-link", link_wake_command},
};

/* When a daemon launches a script, argv[0] does not say which daemon it is. */
static bool is_gate(char **argv, const char *link, bool daemon_runs_here)
{
	return text_equal(path_name(argv[0]), path_name(link)) ||
	       (daemon_runs_here && text_equal(argv[1], GATE_SCRIPT_LAUNCHER));
}

int main(int argc, char **argv)
{
	/* slurm.conf can give a Prolog no argument, so the runners are links to this program. */
	if (argc > 0 && scripts_kind(path_name(argv[0])) != NULL)
		return prolog_run(argv);
	if (program_runner_name() != NULL)
		return program_runner_run(argv);
	if (argc > 0 && is_gate(argv, GATE_LINK, file_exists(GATE_DIRECTORY)))
		return gate_command(argv);
	if (argc > 0 && is_gate(argv, SLURMD_GATE_LINK, true))
		return slurmd_gate_command(argv);
	for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
		if (strcmp(argv[1], commands[i].name) == 0)
			return commands[i].run(argv + 1);
	fputs("slurm-init-hook is run by slurm-init's built-in declarations. Its commands:\n",
	      stderr);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stderr, "  %s\n", commands[i].name);
	return 2;
}

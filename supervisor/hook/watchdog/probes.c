/* The probes of slurmctld and slurmd. Each asks only the daemon of its own container. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/job_scripts.h"
#include "hook/common/reloading.h"
#include "hook/common/self.h"
#include "hook/common/standby.h"
#include "hook/common/statedir.h"
#include "hook/common/verify.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/conf/keys.h"
#include "hook/watchdog/process_sockets.h"
#include "lib/base/state_file.h"

enum {
	SLOW_ANSWER_MS = 1000,
	LONGEST_POSTPONEMENT_S = 600, /* time for three restarts by the watchdog */
};

/* Among several controllers, `scontrol ping` is content with any one. A backup that holds the lock
 * works only once it has taken control. */
static int probe_controller(struct buffer *error)
{
	AUTO_CONF struct conf conf = {0};
	struct controllers controllers;
	int rank;

	conf_read_live(&conf, NULL);
	controllers = endpoint_list_controllers(&conf);
	rank = identity_controller_rank(&conf);
	if (controllers.count == 1 || rank < 0 || rank >= (int)controllers.count)
		return daemon_info_ping_live(error) ? 0 : -1;
	return daemon_info_controller_answers(&conf, &controllers.items[rank],
					      rank > 0 && standby_holds_lock(), error)
		       ? 0
		       : -1;
}

int watchdog_probe_slurmctld(char **argv)
{
	int code = probe_command(probe_controller);

	(void)argv;
	if (code == EXIT_SUCCESS)
		state_file_remove(IN_RUN_DIR, STATEDIR_UNPROVEN_FILE);
	return code;
}

/* The controller would kill the jobs of a node whose slurmd is only slow, or about to be restarted.
 * slurmd 26.05 answers nothing while its reload waits for a script, which may take any time. This
 * is not done sooner than need be, since the controller then asks slurmd to register, and a
 * registration requeues a job that is still in a long prolog. */
static void ask_for_more_time(const struct conf *conf)
{
	int64_t timeout_s = keys_number(keys_value(conf, "SlurmdTimeout"));
	int64_t mute_s = init_client_trouble_age_s("slurmd");

	if (timeout_s > 0 && mute_s > timeout_s / 5 &&
	    (mute_s < LONGEST_POSTPONEMENT_S || job_scripts_are_running(reloading_main_pid())))
		init_client_signal(AGENT_SERVICE, AGENT_POSTPONE_SIGNAL);
}

/* A node may have its own Port, or listen on one address only, so the process says where to ask. */
static int probe_node(struct buffer *error)
{
	static struct process_sockets sockets;
	AUTO_CONF struct conf conf = {0};
	struct slurm_query query;

	endpoint_find_conf(&conf);
	process_sockets_read(&sockets, reloading_main_pid());
	if (!sockets.listens)
		sockets.listener = endpoint_make(NULL, conf_get(&conf, "SlurmdPort"), "6818");
	daemon_info_start_slurmd(&query, &conf, &sockets.listener, identity_host());
	if (poll(&(struct pollfd){query.child.fd, POLLIN, 0}, 1, SLOW_ANSWER_MS) == 0)
		ask_for_more_time(&conf);
	if (slurm_query_finish(&query, NULL, error) != SLURM_ANSWERED)
		return -1;
	return reloading_has_stalled() ? buffer_line(error, RELOADING_STALLED) : 0;
}

int watchdog_probe_slurmd(char **argv)
{
	(void)argv;
	return probe_command(probe_node);
}

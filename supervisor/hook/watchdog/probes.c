/* The probes of slurmctld and slurmd. Each asks only the daemon of its own container. */
#include <stdio.h>
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/common/identity.h"
#include "hook/common/standby.h"
#include "hook/common/statedir.h"
#include "hook/common/verify.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/watchdog/process_sockets.h"
#include "lib/base/state_file.h"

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

/* A node may have its own Port, or listen on one address only, so the process says where to ask. */
static int probe_node(struct buffer *error)
{
	static struct process_sockets sockets;
	AUTO_CONF struct conf conf = {0};
	struct slurm_query query;

	endpoint_find_conf(&conf);
	process_sockets_read(&sockets, process_sockets_main_pid());
	if (!sockets.listens)
		sockets.listener = endpoint_make(NULL, conf_get(&conf, "SlurmdPort"), "6818");
	daemon_info_start_slurmd(&query, &conf, &sockets.listener, identity_host());
	return slurm_query_finish(&query, NULL, error) == SLURM_ANSWERED ? 0 : -1;
}

int watchdog_probe_slurmd(char **argv)
{
	(void)argv;
	return probe_command(probe_node);
}

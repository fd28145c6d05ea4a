/* `slurm-init status --cluster`. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/standby.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/clock.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"

enum { SLURM_TIMEOUT_MS = 3000 };

/* Without this, Slurm's view of the nodes is some seconds old. Only root and SlurmUser may. */
static void refresh(void)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_NODE_INFOS struct node_infos nodes = {0};
	AUTO_BUFFER struct buffer members = {0};

	slurm_query_set_deadline(clock_now_ms() + SLURM_TIMEOUT_MS);
	if (access(LINK_SOCKET, W_OK) == 0 && conf_read_live(&conf, NULL) == 0 &&
	    endpoint_probe_controller(&conf, NULL) == SLURM_ANSWERED &&
	    node_info_query(&nodes, LIVE_CONF, NULL, NULL) == SLURM_ANSWERED)
		link_share_nodes(&nodes, &members);
}

static void print_table(struct json_object *nodes)
{
	printf("%-24s %-10s %-8s %-8s %-9s %s\n", "NODE", "ROLE", "STATE", "APPLIED", "SLURM",
	       "IN SLURM");
	json_object_object_foreach(nodes, name, node) {
		const char *slurm_reason = json_get_text(node, "slurmReason", NULL);
		AUTO_LIST struct list lines = list_of(json_get_text(node, "reason", NULL), "\n");

		printf("%-24s %-10s %-8s %-8s %-9s %s%s%s\n", name,
		       json_get_text(node, "role", "-"), json_get_text(node, "state", "-"),
		       json_get_text(node, "applied", "-"), json_get_text(node, "slurm", "-"),
		       json_get_text(node, "slurmState", "-"), slurm_reason != NULL ? ": " : "",
		       text_or(slurm_reason, ""));
		FOR_EACH(const char, line, &lines)
			printf("    %s\n", line);
	}
}

int cluster_status_command(char **argv)
{
	AUTO_FREE char *role = init_client_status_value("/role");
	AUTO_BUFFER struct buffer text = {0};
	struct json_object *status;

	if (!text_equal(role, "controller")) {
		log_error("status --cluster works only in a running controller container");
		return EXIT_FAILURE;
	}
	if (standby_refuse("status --cluster", &text) < 0) {
		log_error("%s", text.data);
		return EXIT_FAILURE;
	}
	refresh();
	if ((status = status_of_cluster()) == NULL) {
		log_error("the service " LINK_SERVICE
			  " is not running; slurm-init status says why");
		return EXIT_FAILURE;
	}
	json_write(status, &text);
	if (forward_parse(argv).json)
		fputs(text.data, stdout);
	else
		print_table(json_object_object_get(status, "nodes"));
	json_object_put(status);
	return EXIT_SUCCESS;
}

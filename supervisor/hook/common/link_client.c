/* Calling this container's service slurm-link. */
#include "hook/common/link_client.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "hook/common/commands.h"
#include "hook/common/self.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"
#include "lib/base/state_file.h"
#include "lib/protocol/launch.h"

enum { SHARE_TIMEOUT_MS = 3000 };

int link_call(const struct buffer *request, int64_t timeout_ms, struct buffer *reply)
{
	const struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
	AUTO_CLOSE int fd = socket_connect(LINK_SOCKET, SOCK_STREAM);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	if (send(fd, request->data, request->length, MSG_NOSIGNAL) != (ssize_t)request->length ||
	    shutdown(fd, SHUT_WR) < 0 || file_read_fd(fd, reply) < 0)
		return -1;
	/* Each reply ends with this, so one that was cut short is not taken for an answer. */
	return record_get(reply, "end") != NULL ? 0 : -1;
}

void link_wake(void)
{
	/* As its own reader, this process can get no SIGPIPE. */
	AUTO_CLOSE int fd =
		open(LINK_DIRECTORY "/" LINK_WAKE_NAME, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		file_write_fd(fd, "!", 1);
}

enum slurm_result link_knock(const char *host, const char *munge_socket)
{
	AUTO_FREE char *program = paths_installed("bin/slurm-init-link");
	AUTO_BUFFER struct buffer launch = {0};
	AUTO_LIST struct list settings = {0};
	int code;

	/* The service's own variables have the port. */
	file_read_in(paths_runtime(), "services/" LINK_SERVICE "/" LAUNCH_FILE, &launch);
	record_get_list(&launch, "env", &settings);
	code = child_run((const char *[]){program, "knock", host, munge_socket, NULL}, &settings,
			 SHARE_TIMEOUT_MS, NULL);
	return code == SLURM_ANSWERED || code == SLURM_FAILED ? (enum slurm_result)code
							      : SLURM_NOT_LISTENING;
}

static const char *describe_state(const struct node_info *node)
{
	if (node_info_is(node, NODE_INVALID_REG))
		return "invalid";
	if (node_info_is(node, NODE_DOWN))
		return "down";
	return node_info_is(node, NODE_OUT_OF_SERVICE) ? "drained" : LINK_IN_SERVICE;
}

int link_share_nodes(const struct node_infos *nodes, struct buffer *members)
{
	AUTO_BUFFER struct buffer request = {0};

	record_put(&request, "kind", "nodes");
	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_info *node = &nodes->items[i];

		if (node_info_is(node, NODE_FUTURE | NODE_POWERED_DOWN) && node->started_s == 0)
			continue;
		record_put(&request, LINK_NODE, node->name);
		record_put(&request, "state", describe_state(node));
		record_put(&request, "reason",
			   node_info_is(node, NODE_OUT_OF_SERVICE) ? node->reason : NULL);
	}
	return link_call(&request, SHARE_TIMEOUT_MS, members);
}

bool link_read_notice(struct buffer *notice)
{
	pid_t service;

	state_file_read(IN_RUN_DIR, SELF_NOTICE_FILE, notice);
	service = (pid_t)record_get_number(notice, "pid");
	return record_get_number(notice, "connected") != 0 && service > 0 && kill(service, 0) == 0;
}

bool link_query_self(struct node_infos *infos, struct jobs *jobs)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};

	record_put(&request, "kind", "view");
	record_put(&request, "name", self_name());
	record_put_number(&request, "jobs", jobs != NULL);
	if (link_call(&request, slurm_query_time_left_ms(), &reply) < 0 ||
	    record_get(&reply, "viewed") == NULL)
		return false;
	if (jobs != NULL)
		jobs_take_record(jobs, &reply);
	return infos == NULL || node_info_parse(infos, record_text(&reply, "record"));
}

/* The `finally` command of a node's slurm watch. */
int link_wake_command(char **argv)
{
	(void)argv;
	link_wake();
	return EXIT_SUCCESS;
}

/* The steps of the service slurm-lock that take time. */
#include "hook/controller/lock/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/roster.h"
#include "hook/controller/upgrade.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/clock.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"

enum {
	FOLLOW_TIMEOUT_MS = 120000,
	PROBE_TIMEOUT_MS = 3000,
	LINK_TIMEOUT_MS = 500,
	CONTROL_POLL_MS = 200,
	CONTROL_POLLS = 100,
};

/* A child must not keep the lock, nor the FIFO that shows that the service runs. */
static bool start(struct child *child, int64_t timeout_ms)
{
	if (!child_fork(child, timeout_ms))
		return false;
	close_range(STDERR_FILENO + 1, ~0U, 0);
	return true;
}

static _Noreturn void finish(int code, const struct buffer *why)
{
	fputs(buffer_text(why), stderr);
	_exit(code);
}

/* The roster is on the volume, so pushing that layer cannot fail for what is mounted here. */
void task_follow(struct child *child)
{
	struct buffer reply = {0}, ignored = {0};

	if (!start(child, FOLLOW_TIMEOUT_MS))
		return;
	init_client_command("apply", "slurm", ROSTER_WATCH, &reply);
	init_client_command("settle", "slurm", NULL, &ignored);
	finish(EXIT_SUCCESS, &reply);
}

static bool is_in_control(const struct situation *situation)
{
	struct endpoint own = situation->controllers.items[situation->rank];

	return endpoint_probe(&own) == SLURM_ANSWERED &&
	       daemon_info_controller_answers(&situation->conf, &own, true, NULL);
}

void task_take_control(struct child *child, const struct situation *situation)
{
	struct buffer why = {0};

	if (!start(child, 0))
		return;
	if (is_in_control(situation))
		_exit(EXIT_SUCCESS);
	if (upgrade_prepare(&situation->conf, &why) != 0)
		finish(EXIT_FAILURE, &why);
	/* The order may be carried out although its answer is late. */
	daemon_info_order_takeover((size_t)situation->rank, &why);
	for (int polls = 0; polls < CONTROL_POLLS; polls++) {
		if (is_in_control(situation))
			_exit(EXIT_SUCCESS);
		clock_sleep(CONTROL_POLL_MS);
	}
	buffer_line(&why, "slurmctld has not taken control");
	finish(EXIT_FAILURE, &why);
}

void task_probe(struct child *child, const struct situation *situation, size_t rank)
{
	struct endpoint other = situation->controllers.items[rank];

	if (start(child, PROBE_TIMEOUT_MS))
		_exit((int)endpoint_probe(&other));
}

void task_restart_daemon(struct child *child)
{
	struct buffer ignored = {0};

	if (start(child, 0))
		_exit(init_client_restart("slurmctld", &ignored));
}

void task_answer_reload(void)
{
	static const char notice[] = "READY=1";
	AUTO_FREE char *path = string_format("%s/services/slurmctld/notify", paths_runtime());
	AUTO_CLOSE int fd = socket_connect(path, SOCK_DGRAM);

	if (fd >= 0)
		send(fd, notice, strlen(notice), MSG_DONTWAIT);
}

int64_t task_count_contacts(void)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};

	record_put(&request, "kind", "count");
	link_call(&request, LINK_TIMEOUT_MS, &reply);
	return record_get_number(&reply, "contacts");
}

/* The other containers' part in a rotation of the munge key. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "hook/common/commands.h"
#include "hook/common/cordon.h"
#include "hook/common/self.h"
#include "hook/munge/rotation.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/sockets.h"

enum { MUNGED_LIFETIME_MS = 30000, MUNGED_START_MS = 3000 };

/* Pings through the munged at this socket, or with NULL the usual one. A configless container does
 * not know SlurmUser yet, so it tries the two usual ones. */
static enum slurm_result ping(const struct conf *conf, const struct endpoint *controller,
			      const char *socket_path)
{
	bool guessing = conf_get(conf, "ClusterName") == NULL;
	const char *user = guessing ? "slurm" : conf_get(conf, "SlurmUser");
	enum slurm_result result =
		daemon_info_ping(controller, user != NULL ? user : "root", socket_path);

	return guessing && result == SLURM_FAILED
		       ? daemon_info_ping(controller, "root", socket_path)
		       : result;
}

/* Starts a second munged on the new key, for this one ping. */
static enum slurm_result ping_with_candidate(const struct hook *hook, const struct conf *conf,
					     const struct endpoint *controller, const char *scratch)
{
	AUTO_FREE char *socket_path = path_join(scratch, "socket");
	int64_t deadline_ms = clock_now_ms() + MUNGED_START_MS;
	AUTO_CHILD struct child munged = CHILD_NONE;
	AUTO_LIST struct list argv = {0};
	AUTO_CLOSE int listening = -1;

	list_split(&argv, "munged --foreground --force --origin=127.0.0.1 --group-update-time=-1",
		   " ");
	list_adopt(&argv, string_format("--key-file=%s/munge.key", hook->candidate));
	list_adopt(&argv, string_format("--socket=%s", socket_path));
	list_adopt(&argv, string_format("--pid-file=%s/pid", scratch));
	list_adopt(&argv, string_format("--seed-file=%s/seed", scratch));
	child_start(&munged, argv.items, NULL, MUNGED_LIFETIME_MS);
	while ((listening = socket_connect(socket_path, SOCK_STREAM)) < 0 &&
	       clock_now_ms() < deadline_ms)
		clock_sleep(1);
	if (listening < 0)
		return SLURM_TIMED_OUT;
	descriptor_close(&listening);
	return ping(conf, controller, socket_path);
}

/* While the old key works there is no need to try the new one, which the controller would log. */
static void judge(struct hook *hook, const struct conf *conf, const char *scratch)
{
	struct endpoint controller = endpoint_of_controller(conf);
	bool listens = endpoint_probe(&controller) == SLURM_ANSWERED;

	if (hook->current == NULL) {
		if (listens &&
		    ping_with_candidate(hook, conf, &controller, scratch) == SLURM_FAILED &&
		    endpoint_probe_controller(conf, NULL) == SLURM_ANSWERED)
			buffer_line(
				&hook->holds,
				"the controller does not accept this munge key. Either it is the "
				"wrong one, or it is a new one that the controller holds back "
				"until no job runs");
	} else if (!listens || ping(conf, &controller, NULL) == SLURM_ANSWERED ||
		   ping_with_candidate(hook, conf, &controller, scratch) != SLURM_ANSWERED) {
		buffer_line(&hook->holds,
			    "the new munge key waits until the controller has switched to it");
	}
}

void rotation_follow(struct hook *hook)
{
	AUTO_FREE char *scratch = hook_beside(hook->candidate, "scratch");
	AUTO_CONF struct conf conf = {0};
	const char *auth;

	if (!endpoint_find_conf(&conf))
		return;
	auth = conf_get(&conf, "AuthType");
	if ((auth == NULL || strstr(auth, "munge") != NULL) && directory_make(scratch, 0711) == 0)
		judge(hook, &conf, scratch);
	tree_remove(scratch);
}

/* Without this, the node would stay cordoned until the controller next pings it, which it does only
 * every third of SlurmdTimeout. */
int munge_rejoin(char **argv)
{
	(void)argv;
	cordon_release_node(self_name());
	return EXIT_SUCCESS;
}

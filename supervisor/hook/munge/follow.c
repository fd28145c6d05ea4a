/* The other containers' part in a rotation of the munge key. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "hook/common/commands.h"
#include "hook/common/cordon.h"
#include "hook/common/self.h"
#include "hook/munge/rotation.h"
#include "hook/slurm/client/ask.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"

enum { SIDE_LIFETIME_MS = 30000, SIDE_START_MS = 3000, PING_TIMEOUT_MS = 3000 };

/* Returns the exit code of a ping through the munged at this socket, or NULL for the usual one. */
static int ping_as(const struct conf *conf, const char *user, const char *scratch,
		   const char *socket_path)
{
	const char *argv[] = {"scontrol", "ping", NULL};
	const char *port = conf_get(conf, "SlurmctldPort");
	AUTO_FREE char *address = ask_controller_address(conf);
	AUTO_FREE char *path = path_join(scratch, "slurm.conf");
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list settings = {0};

	buffer_printf(&text, "ClusterName=any\nSlurmctldHost=%s\nSlurmctldPort=%s\n", address,
		      port != NULL ? port : "6817");
	buffer_printf(&text, "SlurmUser=%s\n", user != NULL ? user : "root");
	if (socket_path != NULL)
		buffer_printf(&text, "AuthInfo=socket=%s\n", socket_path);
	file_write(path, text.data, text.length, 0644);
	list_adopt(&settings, string_format("SLURM_CONF=%s", path));
	return child_run(argv, &settings, PING_TIMEOUT_MS, NULL);
}

/* A request can be read only by the SlurmUser that it is made out to, which configless is a guess.
 */
static int ping(const struct conf *conf, const char *scratch, const char *socket_path)
{
	bool guessing = conf_get(conf, "ClusterName") == NULL;
	int code = ping_as(conf, guessing ? "slurm" : conf_get(conf, "SlurmUser"), scratch,
			   socket_path);

	return guessing && code == EXIT_FAILURE ? ping_as(conf, "root", scratch, socket_path)
						: code;
}

static int ping_with_candidate(const struct hook *hook, const struct conf *conf,
			       const char *scratch)
{
	AUTO_FREE char *socket_path = path_join(scratch, "socket");
	int64_t deadline_ms = clock_now_ms() + SIDE_START_MS;
	AUTO_CHILD struct child side = CHILD_NONE;
	AUTO_LIST struct list argv = {0};
	AUTO_CLOSE int listening = -1;

	list_split(&argv, "munged --foreground --force --origin=127.0.0.1 --group-update-time=-1",
		   " ");
	list_adopt(&argv, string_format("--key-file=%s/munge.key", hook->candidate));
	list_adopt(&argv, string_format("--socket=%s", socket_path));
	list_adopt(&argv, string_format("--pid-file=%s/pid", scratch));
	list_adopt(&argv, string_format("--seed-file=%s/seed", scratch));
	child_start(&side, argv.items, NULL, SIDE_LIFETIME_MS);
	while ((listening = socket_connect(socket_path, SOCK_STREAM)) < 0 &&
	       clock_now_ms() < deadline_ms)
		clock_sleep(1);
	if (listening < 0)
		return CHILD_CANNOT_RUN;
	descriptor_close(&listening);
	return ping(conf, scratch, socket_path);
}

/* While the old key works there is no need to try the new one, which the controller would log. */
static void judge(struct hook *hook, const struct conf *conf, const char *scratch)
{
	bool listens = ask_controller_port(conf) == ASK_ANSWERED;

	if (hook->current == NULL) {
		if (listens && ping_with_candidate(hook, conf, scratch) == EXIT_FAILURE &&
		    ask_controller_port(conf) == ASK_ANSWERED)
			buffer_line(
				&hook->holds,
				"the controller does not accept this munge key. Either it is the "
				"wrong one, or it "
				"is a new one that the controller holds back until no job runs");
	} else if (!listens || ping(conf, scratch, NULL) == 0 ||
		   ping_with_candidate(hook, conf, scratch) != 0) {
		buffer_line(&hook->holds,
			    "the new munge key waits until the controller has switched to it");
	}
}

void rotation_follow(struct hook *hook)
{
	AUTO_FREE char *scratch = hook_beside(hook->candidate, "scratch");
	AUTO_CONF struct conf conf = {0};
	const char *auth;

	if (!ask_find_controller(&conf))
		return;
	auth = conf_get(&conf, "AuthType");
	if ((auth == NULL || strstr(auth, "munge") != NULL) && directory_make(scratch, 0711) == 0)
		judge(hook, &conf, scratch);
	tree_remove(scratch);
}

/* The controller asks a silent node again only every third of SlurmdTimeout. */
int munge_rejoin(char **argv)
{
	(void)argv;
	fence_leave(self_name());
	return EXIT_SUCCESS;
}

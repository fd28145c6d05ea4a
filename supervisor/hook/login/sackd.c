/* sackd, which keeps a configless login container's copy of the config. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/bundle.h"
#include "hook/common/commands.h"
#include "hook/common/identity.h"
#include "hook/common/link_client.h"
#include "hook/common/reloading.h"
#include "hook/common/self.h"
#include "hook/common/slurm_key.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/account.h"
#include "lib/base/files.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

#define CACHE "/run/slurm"

/* The caller frees it. */
static char *controller_setting(const char *key)
{
	AUTO_BUFFER struct buffer answer = {0};

	if (!self_finds_controller(NULL) ||
	    daemon_info_config(&answer, NULL, NULL) != SLURM_ANSWERED)
		return NULL;
	return daemon_info_get(&answer, key);
}

/* On a reconfigure sackd executes itself, so it needs its whole path. It also needs --conf-server:
 * with only the variable, it would stop listening for changes after the first one. */
static _Noreturn void become_sackd(char **argv)
{
	static struct list command;
	char *program = program_find(argv[0]);

	list_add(&command, program != NULL ? program : argv[0]);
	if (!file_exists(LIVE_CONF) && getenv("SLURM_CONF_SERVER") != NULL)
		list_adopt(&command,
			   string_format("--conf-server=%s", getenv("SLURM_CONF_SERVER")));
	while (*++argv != NULL)
		list_add(&command, *argv);
	program_exec(command.items);
}

/* Only SlurmUser can read what the controller pushes, and only the controller knows who that is. */
int sackd_start(char **argv)
{
	const char *notify_socket = getenv("NOTIFY_SOCKET");
	AUTO_BUFFER struct buffer error = {0};
	AUTO_NODE_INFOS struct node_infos infos = {0};
	AUTO_FREE char *user = NULL;
	struct account account;

	self_await_controller(&infos, identity_host());
	user = controller_setting("SlurmUser");
	if (slurm_key_is_used())
		slurm_key_offer_to_daemon();
	if (user != NULL)
		user[strcspn(user, "(")] = '\0';
	if (user == NULL)
		buffer_line(&error, "the controller does not say who SlurmUser is");
	else if (account_find(user, &account, &error) < 0)
		buffer_add(&error, ", which is SlurmUser");
	else if (directory_make(CACHE, 0755) < 0 || chown(CACHE, account.uid, account.gid) < 0 ||
		 (notify_socket != NULL && chown(notify_socket, account.uid, account.gid) < 0))
		buffer_line(&error, "cannot give " CACHE " and the notify socket to %s: %m", user);
	else if (account_become(&account, &error) == 0)
		become_sackd(argv);
	fprintf(stderr, "%s\n", buffer_text(&error));
	return EXIT_FAILURE;
}

/* With a connection to slurm-link the controller's files are here, so no RPC is needed. */
static bool copy_differs(void)
{
	AUTO_BUFFER struct buffer notice = {0};
	AUTO_BUFFER struct buffer announced = {0};
	AUTO_BUFFER struct buffer cached = {0};
	AUTO_FREE char *hash = NULL;

	if (link_read_notice(&notice) &&
	    state_file_read(IN_RUN_DIR, SELF_ANNOUNCED_FILE, &announced)) {
		bundle_read(&cached, FETCHED_CONF_DIR, "login");
		return !buffer_equal(&cached, &announced);
	}
	hash = controller_setting("HASH_VAL");
	return hash != NULL && text_starts(hash, "Different");
}

/* The controller pushes a change once, and forgets a sackd that misses it. While the controller
 * cannot be asked, the copy counts as current. */
int sackd_is_current(char **argv)
{
	(void)argv;
	if (reloading_has_stalled())
		puts(RELOADING_STALLED);
	else if (!file_exists(LIVE_CONF) && copy_differs())
		puts("its copy of slurm.conf is not the controller's");
	else
		return EXIT_SUCCESS;
	return EXIT_FAILURE;
}

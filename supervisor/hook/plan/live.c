/* Asking the inits of this controller which generations are in force. */
#include "hook/plan/live.h"

#include <stdlib.h>
#include <string.h>

#include "hook/common/init_client.h"
#include "hook/common/standby.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"

enum { TIMEOUT_S = 5 };

static int ask_init(struct live *live, const char *run_directory, struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};
	int code;

	record_put(&request, "command", "diff");
	record_put_number(&request, "all", 1);
	code = control_call(run_directory, &request, TIMEOUT_S, reply);
	if (code == EXIT_SUCCESS) {
		record_get_list(reply, "watch", &live->watches);
		record_get_list(reply, "applied", &live->generations);
	}
	return code;
}

int live_ask(struct live *live, struct buffer *error)
{
	AUTO_BUFFER struct buffer reply = {0};
	AUTO_LIST struct list sidecars = {0};
	int code = ask_init(live, paths_runtime(), &reply);
	AUTO_FREE char *role = code >= 0 ? init_client_status_value("/role") : NULL;

	if (code < 0)
		return buffer_line(error,
				   "plan asks a running controller, but %s; to judge a tree with "
				   "no cluster, use slurm-init check",
				   code == CONTROL_ABSENT ? "the init is not running here"
							  : "the init did not answer");
	if (!text_equal(role, LIVE_ROLE))
		return buffer_line(error,
				   "plan works only on the controller, and this container's role "
				   "is %s",
				   role);
	if (code != EXIT_SUCCESS)
		return buffer_line(error, "%s",
				   text_starts(buffer_text(&reply), "permission denied")
					   ? "permission denied: only root, or the uid that the "
					     "init runs as, may plan"
					   : buffer_text(&reply));
	if (standby_refuse("plan", error) < 0)
		return -1;
	paths_sidecars(&sidecars);
	for (size_t i = 0; i < sidecars.count; i++) {
		buffer_free(&reply);
		if (!text_equal(sidecars.items[i], paths_runtime()))
			ask_init(live, sidecars.items[i], &reply);
	}
	for (size_t i = 0; i < live->generations.count; i++)
		tree_lock(live->generations.items[i]);
	return 0;
}

const char *live_generation(const struct live *live, const char *watch)
{
	for (size_t i = 0; i < live->generations.count; i++)
		if (strcmp(live->watches.items[i], watch) == 0 &&
		    *live->generations.items[i] != '\0')
			return live->generations.items[i];
	return NULL;
}

void live_free(struct live *live)
{
	list_free(&live->watches);
	list_free(&live->generations);
}

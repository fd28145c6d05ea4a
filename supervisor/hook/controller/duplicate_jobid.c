/* Undoing the "Duplicate jobid" drains that follow a kill of slurmctld. */
#include "hook/controller/duplicate_jobid.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

/* Only its modification time counts. It is empty so that it can be made on a full disk, and in /run
 * because sidecars share that. */
#define STARTED_FILE "/run/slurmctld.started"
#define DUPLICATE_REASON "Duplicate jobid"

/* Later on, the cause is more likely a job that the node cannot get rid of. */
enum { RECENT_START_S = 600 };

void duplicate_jobid_note_start(void)
{
	tree_remove(STARTED_FILE);
	file_write_text(STARTED_FILE, "", 0644);
}

void duplicate_jobid_undrain(const struct node_infos *infos)
{
	struct stat started;

	if (stat(STARTED_FILE, &started) < 0 || time(NULL) - started.st_mtime >= RECENT_START_S)
		return;
	for (size_t i = 0; i < infos->count; i++) {
		const struct node_info *node = &infos->items[i];

		if (node_info_is(node, NODE_DRAIN) && text_equal(node->reason, DUPLICATE_REASON) &&
		    node->started_s > 0 &&
		    node_info_set_state(LIVE_CONF, node->name, "UNDRAIN", NULL, NULL) == 0)
			fprintf(stderr,
				"%s is back in service: it was drained for a job that slurmctld "
				"had forgotten\n",
				node->name);
	}
}

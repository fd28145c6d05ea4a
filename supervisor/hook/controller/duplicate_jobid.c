/* Undoing the drains that come of slurmctld's going back to its last save. */
#include "hook/controller/duplicate_jobid.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

/* Empty, so that it can be made on a full disk: its time is the note. Sidecars share /run. */
#define STARTED_FILE "/run/slurmctld.started"
#define DUPLICATE_REASON "Duplicate jobid"

/* Later on, the cause is more likely a job that the node cannot get rid of. */
enum { AFTERMATH_S = 600 };

void rewind_note_start(void)
{
	tree_remove(STARTED_FILE);
	file_write_text(STARTED_FILE, "", 0644);
}

static bool has_just_started(void)
{
	struct stat status;

	return stat(STARTED_FILE, &status) == 0 && time(NULL) - status.st_mtime < AFTERMATH_S;
}

void rewind_mend(const struct shown *shown)
{
	for (size_t i = 0; i < shown->count; i++) {
		const struct shown_node *node = &shown->items[i];
		AUTO_BUFFER struct buffer error = {0};

		if (shown_is(node, "DRAIN") && text_equal(node->reason, DUPLICATE_REASON) &&
		    shown_has_registered(node) && has_just_started() &&
		    shown_set_state(LIVE_CONF, node->name, "UNDRAIN", NULL, &error) == 0)
			fprintf(stderr,
				"%s is back in service: it was drained for a job that slurmctld "
				"had forgotten\n",
				node->name);
	}
}

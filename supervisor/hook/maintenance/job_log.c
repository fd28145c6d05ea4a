/* The job log's file. docs/features/state.md has its format. */
#include "hook/maintenance/job_log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"

#define FILE_NAME "maintenance"

static const char *const state_names[JOB_LOG_STATES] = {
	"held", "queued", "running", "done", "failed", "denied", "cancelled", "lost",
};

static bool read_entry(struct job_log *job_log, const char *line)
{
	struct job_log_entry *entry = ARRAY_PUSH(job_log->entries, job_log->count);
	char state[16], until[24];

	if (sscanf(line, "job %63s %255s %15s %15s %16s %23s", entry->window, entry->node, state,
		   entry->job, entry->digest, until) != 6)
		return false;
	while (entry->state < JOB_LOG_STATES && !text_equal(state, state_names[entry->state]))
		entry->state++;
	return entry->state < JOB_LOG_STATES && text_number(until, &entry->until_s);
}

/* A line that cannot be read is an error, not skipped: it may be all that keeps a command from
 * running a second time. */
int job_log_read(struct job_log *job_log, struct buffer *error)
{
	AUTO_FREE char *path = volume_path(FILE_NAME);
	AUTO_BUFFER struct buffer text = {0};
	char *rest, *line;

	if (file_read(path, &text) < 0)
		return errno == ENOENT || errno == ENOTDIR
			       ? 0
			       : buffer_line(error, "cannot read %s: %m", path);
	buffer_trim_end(&text);
	for (rest = text.data; (line = text_next_line(&rest)) != NULL;) {
		if (text_equal(line, "reserved"))
			job_log->reserved = true;
		else if (*line != '\0' && !read_entry(job_log, line))
			return buffer_line(error,
					   "%s is damaged; correct or remove the line \"%.80s\"",
					   path, line);
	}
	return volume_check_format(error);
}

int job_log_write(const struct job_log *job_log, struct buffer *error)
{
	AUTO_FREE char *path = volume_path(FILE_NAME);
	AUTO_BUFFER struct buffer text = {0};

	if (job_log->reserved)
		buffer_line(&text, "reserved");
	for (size_t i = 0; i < job_log->count; i++) {
		const struct job_log_entry *entry = &job_log->entries[i];

		buffer_line(&text, "job %s %s %s %s %s %jd", entry->window, entry->node,
			    state_names[entry->state], entry->job, entry->digest,
			    (intmax_t)entry->until_s);
	}
	if (text.length > 0)
		return state_file_write_line(ON_VOLUME, FILE_NAME, text.data, error);
	if (file_exists(path) && unlink(path) < 0)
		return buffer_line(error, "cannot remove %s: %m", path);
	return 0;
}

struct job_log_entry *job_log_find(const struct job_log *job_log, const char *window,
				   const char *node)
{
	for (size_t i = 0; i < job_log->count; i++)
		if (strcmp(job_log->entries[i].node, node) == 0 &&
		    strcmp(job_log->entries[i].window, window) == 0)
			return &job_log->entries[i];
	return NULL;
}

void job_log_drop(struct job_log *job_log, struct job_log_entry *entry)
{
	*entry = job_log->entries[--job_log->count];
}

void job_log_free(struct job_log *job_log)
{
	free(job_log->entries);
	*job_log = (struct job_log){0};
}

bool job_log_is_open(const struct job_log_entry *entry)
{
	return entry->state <= JOB_LOG_RUNNING;
}

/* The harm that a rehearsal has found. */
#include "hook/check/trial/harms.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "hook/check/affected_jobs.h"
#include "lib/base/text.h"

/* Without the program's name, the time and the level. */
static const char *message_of(const char *line)
{
	static const char *const prefixes[] = {"slurmctld: ", "error: ", "warning: "};

	if (*line == '[' && strstr(line, "] ") != NULL)
		line = strstr(line, "] ") + 2;
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		line += text_starts(line, prefixes[i]) ? strlen(prefixes[i]) : 0;
	return line;
}

static bool has_word(const char *line, const char *word)
{
	for (const char *at = line; (at = strstr(at, word)) != NULL; at++)
		if (!isdigit((unsigned char)at[strlen(word)]))
			return true;
	return false;
}

char *harms_quote(const struct buffer *next_log, const struct buffer *control_log, const char *word,
		  const char *other_word)
{
	AUTO_FREE char *text = string_copy(buffer_text(next_log));
	char *rest = text, *line;

	while ((line = text_next_line(&rest)) != NULL)
		if (has_word(line, word) && strstr(line, other_word) != NULL &&
		    strstr(line, "Recovered ") == NULL && strstr(line, "Purged files") == NULL &&
		    strstr(buffer_text(control_log), message_of(line)) == NULL)
			return string_format("Slurm says: %.300s", message_of(line));
	return NULL;
}

/* A task of an array is logged as "JobId=7_2(9)". Slurm does not name the jobs that it fails to
 * load, so for those its first new error has to do. */
static char *quote_for(const struct harms *harms, const struct job *job)
{
	AUTO_FREE char *name = string_format("JobId=%.*s", (int)strcspn(job->id, "[+"), job->id);
	char *quote = harms_quote(harms->next_log, harms->control_log, name, "");

	return quote != NULL ? quote
			     : harms_quote(harms->next_log, harms->control_log, "error: ", "");
}

void harms_add(struct harms *harms, const struct job *job, const char *fate, const char *cause)
{
	struct harm *harm = harms->items;

	while (harm < harms->items + harms->count && strcmp(harm->fate, fate) != 0)
		harm++;
	if (harm == harms->items + harms->count) {
		harm = ARRAY_PUSH(harms->items, harms->count);
		harm->fate = fate;
		harm->cause = cause != NULL ? string_copy(cause) : quote_for(harms, job);
	}
	affected_jobs_add(&harm->jobs, job);
}

void harms_hold(struct harms *harms, const struct review *review)
{
	for (size_t i = 0; i < harms->count; i++) {
		affected_jobs_hold(review, NULL, &harms->items[i].jobs, harms->items[i].fate,
				   harms->items[i].cause);
		list_free(&harms->items[i].jobs);
		free(harms->items[i].cause);
	}
	free(harms->items);
	harms->items = NULL;
	harms->count = 0;
}

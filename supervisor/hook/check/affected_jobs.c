/* Holds that name the jobs that a change would harm. */
#include "hook/check/affected_jobs.h"

void affected_jobs_add(struct list *affected, const struct job *job)
{
	list_adopt(affected, string_format("%s (%s)", job->id, job->user));
}

void affected_jobs_hold(const struct review *review, const struct conf_line *line,
			const struct list *affected, const char *fate, const char *cause)
{
	AUTO_FREE char *summary = list_summary(affected);

	if (affected->count > 0)
		conf_say(line, &review->hook->holds, "job%s %s %s%s%s",
			 affected->count > 1 ? "s" : "", summary, fate, cause != NULL ? ": " : "",
			 cause != NULL ? cause : "");
}

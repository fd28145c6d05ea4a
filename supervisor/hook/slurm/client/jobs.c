/* The jobs that a controller has not finished with. */
#include "hook/slurm/client/jobs.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"

enum ask_result jobs_ask(struct jobs *jobs, const char *conf_path)
{
	/* No field here is free text. Unsorted by priority, it lists 10,000 jobs the sooner. */
	const char *argv[] = {"squeue",	    "--all",	"--local",
			      "--noheader", "--sort=i", "--format=%i|%t|%P|%N|%n|%b",
			      NULL};
	enum ask_result result = ask(conf_path, argv, &jobs->text);
	char *rest = result == ASK_ANSWERED ? jobs->text.data : NULL, *line;

	while ((line = text_next_line(&rest)) != NULL) {
		struct job job = {.id = strsep(&line, "|")};

		job.pending = text_equal(strsep(&line, "|"), "PD");
		job.partitions = strsep(&line, "|");
		job.nodes = strsep(&line, "|");
		job.required = strsep(&line, "|");
		job.gres = line;
		if (line != NULL)
			*ARRAY_PUSH(jobs->items, jobs->count) = job;
	}
	return result;
}

void jobs_free(struct jobs *jobs)
{
	free(jobs->items);
	buffer_free(&jobs->text);
	*jobs = (struct jobs){0};
}

/* The jobs that the controller has on this node. */
#include "hook/compute/node_jobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/self.h"
#include "lib/base/text.h"

enum ask_result work_ask(struct work *work)
{
	AUTO_FREE char *node = string_format("--nodelist=%s", self_name());
	const char *argv[] = {"squeue",
			      "--all",
			      "--local",
			      "--noheader",
			      "--array",
			      node,
			      "--format=%i|%A|%t|%P|%q|%B|%S",
			      NULL};
	enum ask_result result = ask(NULL, argv, &work->text);
	char *rest = result == ASK_ANSWERED ? work->text.data : NULL, *line;

	while ((line = text_next_line(&rest)) != NULL) {
		struct work_item job = {.id = strsep(&line, "|")};

		job.number = strsep(&line, "|");
		job.ending = text_equal(strsep(&line, "|"), "CG");
		job.partition = strsep(&line, "|");
		job.qos = strsep(&line, "|");
		job.batch_host = strsep(&line, "|");
		job.start_s = line != NULL ? strtoll(line, NULL, 10) : 0;
		if (line != NULL)
			*ARRAY_PUSH(work->items, work->count) = job;
	}
	return result;
}

void work_free(struct work *work)
{
	free(work->items);
	buffer_free(&work->text);
	*work = (struct work){0};
}

bool work_is_due(const struct work_item *job, const struct node_settings *settings,
		 int64_t drained_ms)
{
	enum requeue_method method =
		settings->requeue.enabled ? settings->requeue.method : REQUEUE_NONE;

	for (size_t i = 0; method == REQUEUE_BY_QOS && i < settings->requeue.qos.count; i++)
		if (strcasecmp(settings->requeue.qos.items[i], job->qos) == 0)
			return true;
	if (method == REQUEUE_BY_PARTITION)
		return list_has(&settings->requeue.partitions, job->partition);
	return method == REQUEUE_BY_TIME && drained_ms >= settings->requeue.time_limit_ms;
}

/* Without Incomplete, a job that has finished since it was listed would run a second time. A
 * heterogeneous job goes as a whole, by the number before its '+'. */
void work_requeue(const struct work_item *job, const char *why)
{
	AUTO_FREE char *id = string_copy_part(job->id, strcspn(job->id, "+"));
	AUTO_FREE char *refused = string_format("refused-%s", id);
	const char *argv[] = {"scontrol", "requeue", "Incomplete", id, NULL};
	AUTO_BUFFER struct buffer answer = {0};

	if (job->ending || self_recall(refused, &answer))
		return;
	if (ask(NULL, argv, &answer) == ASK_ANSWERED) {
		fprintf(stderr, "requeued job %s: %s\n", id, why);
		return;
	}
	fprintf(stderr, "job %s cannot be requeued: %s\n", id, buffer_text(&answer));
	if (strstr(buffer_text(&answer), "disabled") != NULL ||
	    strstr(buffer_text(&answer), "batch jobs") != NULL)
		self_note(refused, &answer);
}

/* Requeueing the jobs of a node that drains. */
#include "hook/common/requeue.h"

#include <stdio.h>
#include <string.h>

#include "hook/common/self.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

bool requeue_is_due(const struct job *job, const struct node_settings *settings, int64_t drained_ms)
{
	enum requeue_method method =
		settings->requeue.enabled ? settings->requeue.method : REQUEUE_NONE;

	for (size_t i = 0; method == REQUEUE_BY_QOS && i < settings->requeue.qos.count; i++)
		if (strcasecmp(settings->requeue.qos.items[i], job->qos) == 0)
			return true;
	if (method == REQUEUE_BY_PARTITION)
		return list_has(&settings->requeue.partitions, job->partitions);
	return method == REQUEUE_BY_TIME && drained_ms >= settings->requeue.time_limit_ms;
}

/* A heterogeneous job is requeued as a whole, by the number before its '+'. */
void requeue_job(const struct job *job, const char *why)
{
	AUTO_FREE char *id = string_copy_part(job->id, strcspn(job->id, "+"));
	AUTO_FREE char *refused = string_format(SELF_DIRECTORY "refused-%s", id);
	AUTO_BUFFER struct buffer error = {0};
	enum requeue_result result;

	if (text_equal(job->state, "COMPLETING") || state_file_read(IN_RUN_DIR, refused, NULL))
		return;
	result = jobs_requeue(id, &error);
	if (result == REQUEUE_DONE)
		fprintf(stderr, "requeued job %s: %s\n", id, why);
	else
		fprintf(stderr, "job %s cannot be requeued: %s\n", id, error.data);
	if (result == REQUEUE_NOT_ALLOWED)
		state_file_write(IN_RUN_DIR, refused, &error, NULL);
}

void requeue_if_due(const struct job *job, const struct node_settings *settings, int64_t drained_ms)
{
	if (requeue_is_due(job, settings, drained_ms))
		requeue_job(job, "nodesetUpdateJobPreemption asks for it");
}

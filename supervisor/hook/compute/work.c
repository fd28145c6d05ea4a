/* The jobs that the controller has on this node. */
#include "hook/compute/work.h"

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

static bool is_listed(const char *list, const char *name,
		      int (*compare)(const char *, const char *))
{
	AUTO_LIST struct list names = {0};

	list_split(&names, list, ",");
	for (size_t i = 0; i < names.count; i++)
		if (compare(names.items[i], name) == 0)
			return true;
	return false;
}

bool work_is_due(const struct work_item *job, const struct node_settings *settings,
		 int64_t drained_ms)
{
	const char *method = node_setting(settings, SETTING_METHOD);
	bool enabled = false;

	if (!text_boolean(node_setting(settings, SETTING_REQUEUES), &enabled) || !enabled)
		return false;
	if (text_same_word(method, "partition"))
		return is_listed(node_setting(settings, SETTING_PARTITIONS), job->partition,
				 strcmp);
	if (text_same_word(method, "qos"))
		return is_listed(node_setting(settings, SETTING_QOS), job->qos, strcasecmp);
	return text_same_word(method, "time") && settings->values[SETTING_TIME_LIMIT] != NULL &&
	       drained_ms >= node_setting_ms(settings, SETTING_TIME_LIMIT);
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

/* Asking a rehearsal's slurmctld whether jobs could start. */
#include "hook/slurm/client/job_probe.h"

#include <string.h>

#include "hook/slurm/client/slurm_query.h"
#include "lib/base/text.h"

#define PREEMPTS "  Preempts: "

static void add_text(struct list *options, const char *name, const char *value, const char *prefix)
{
	AUTO_BUFFER struct buffer plain = {0};

	buffer_add(&plain, value);
	if (prefix != NULL)
		buffer_remove(&plain, prefix);
	if (plain.length > 0 && !text_equal(value, "N/A"))
		list_adopt(options, string_format("--%s=%s", name, plain.data));
}

static void add_number(struct list *options, const char *name, int64_t value)
{
	if (value > 1)
		list_adopt(options, string_format("--%s=%jd", name, (intmax_t)value));
}

void job_probe_describe(const struct job *job, struct list *options)
{
	int64_t most_nodes = job->max_nodes > 0 ? job->max_nodes : job->tasks;

	add_text(options, "partition", job->partitions, NULL);
	add_text(options, "account", job->account, NULL);
	add_text(options, "qos", job->qos, NULL);
	add_text(options, "reservation", job->reservation, NULL);
	add_text(options, "time", job->time_limit, NULL);
	add_text(options, "constraint", job->features, NULL);
	add_text(options, "licenses", job->licenses, NULL);
	add_text(options, "nodelist", job->required, NULL);
	add_text(options, "exclude", job->excluded, NULL);
	add_text(options, "gres", job->gres, "gres/");
	add_text(options, "gpus", job->gres_per_job, "gres/gpu:");
	add_text(options, "tres-per-task", job->gres_per_task, NULL);
	add_text(options, "mem", text_equal(job->memory, "0") ? "" : job->memory, NULL);
	add_number(options, "ntasks", job->tasks);
	add_number(options, "cpus-per-task", job->cpus_per_task);
	add_number(options, "mincpus", job->cpus_per_node);
	list_adopt(options, string_format("--nodes=%jd-%jd", (intmax_t)MAX(job->min_nodes, 1),
					  (intmax_t)MAX(MAX(job->min_nodes, 1), most_nodes)));
}

static void add_command(struct list *argv, const char *mode, const struct list *options)
{
	list_split(argv, "sbatch --wrap=true", " ");
	list_add(argv, mode);
	list_extend(argv, options);
}

static bool is_accepted(const char *conf_path, const char *mode, const struct list *options,
			struct buffer *output, struct buffer *why)
{
	AUTO_LIST struct list argv = {0};
	AUTO_BUFFER struct buffer error = {0};
	bool reserved = false;

	add_command(&argv, mode, options);
	for (size_t i = 0; i < options->count; i++)
		reserved |= text_starts(options->items[i], "--reservation=");
	/* Otherwise nodes that are reserved at some later time would count as missing. */
	if (!reserved)
		list_add(&argv, "--begin=now+100weeks");
	/* A client that got no answer proves nothing. sbatch has one exit code for every refusal.
	 */
	if (slurm_query(conf_path, (const char *const *)argv.items, output, &error) !=
		    SLURM_FAILED ||
	    strstr(error.data, "nodes are busy") != NULL ||
	    strstr(error.data, "Licenses currently unavailable") != NULL)
		return true;
	buffer_remove(&error, "sbatch: error: ");
	buffer_remove(&error, "allocation failure: ");
	buffer_line(why, "Slurm says: %s", error.data);
	return false;
}

bool job_probe_could_start(const char *conf_path, const struct list *options, bool submits,
			   struct buffer *why)
{
	AUTO_BUFFER struct buffer job = {0};
	AUTO_LIST struct list cancel = {0};

	if (!is_accepted(conf_path, "--test-only", options, NULL, why) ||
	    (submits && !is_accepted(conf_path, "--parsable", options, &job, why)))
		return false;
	/* It would count towards its owner's limits. */
	list_add(&cancel, "scancel");
	list_split(&cancel, buffer_text(&job), "\n");
	if (cancel.count > 1)
		slurm_query(conf_path, (const char *const *)cancel.items, NULL, NULL);
	return true;
}

void job_probe_preemptees(const char *conf_path, const struct list *options, struct list *numbers)
{
	AUTO_LIST struct list argv = {0};
	AUTO_BUFFER struct buffer messages = {0};
	char *found;

	add_command(&argv, "--test-only", options);
	if (slurm_query_messages(conf_path, (const char *const *)argv.items, &messages) != 0 ||
	    messages.length == 0 || (found = strstr(messages.data, PREEMPTS)) == NULL)
		return;
	found[strcspn(found, "\n")] = '\0';
	list_split(numbers, found + strlen(PREEMPTS), ",");
}

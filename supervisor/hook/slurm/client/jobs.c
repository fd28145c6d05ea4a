/* The controller's queue. */
#include "hook/slurm/client/jobs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "hook/slurm/client/slurm_query.h"
#include "lib/base/text.h"

/* In the order in which read_job() takes them. */
static const char *const columns[] = {
	"JobArrayID", "JobID",	       "State",	    "Reason",	   "Partition", "NodeList",
	"ReqNodes",   "tres-per-node", "QOS",	    "Reservation", "BatchHost", "Comment",
	"StartTime",  "EndTime",       "exit_code", "BatchFlag",
};

static int64_t number_or(const char *text, int64_t otherwise)
{
	int64_t number;

	return text_number(text, &number) ? number : otherwise;
}

static struct job read_job(const char *const *field)
{
	struct job job = {0};
	const char **texts[] = {&job.id,	 &job.number,	   &job.state,	    &job.reason,
				&job.partitions, &job.nodes,	   &job.required,   &job.gres,
				&job.qos,	 &job.reservation, &job.batch_host, &job.comment};

	for (size_t i = 0; i < COUNT_OF(texts); i++, field++)
		*texts[i] = text_equal(*field, "(null)") ? "" : *field;
	job.start_s = number_or(*field++, 0);
	job.end_s = number_or(*field++, INT64_MAX);
	job.exit_code = (int)strtol(*field++, NULL, 10);
	job.batch = number_or(*field, 0) != 0;
	job.pending = text_equal(job.state, "PENDING");
	return job;
}

void jobs_parse(struct jobs *jobs, const char *separator)
{
	const char *fields[COUNT_OF(columns)];
	char *rest = jobs->text.data, *end;
	size_t count = 0;

	while (rest != NULL && (end = strstr(rest, separator)) != NULL) {
		*end = '\0';
		fields[count] = rest + (count == 0 && *rest == '\n');
		rest = end + strlen(separator);
		count = (count + 1) % COUNT_OF(columns);
		if (count == 0)
			*ARRAY_PUSH(jobs->items, jobs->count) = read_job(fields);
	}
}

static void add_option(struct list *argv, const char *name, const char *value)
{
	if (value != NULL)
		list_adopt(argv, string_format("--%s=%s", name, value));
}

/* A user can put any byte in a comment, so the separator is one that nobody can know beforehand. */
static char *make_separator(void)
{
	uint32_t nonce = 0;

	if (getrandom(&nonce, sizeof(nonce), 0) < 0)
		abort();
	return string_format("|%08x|", nonce);
}

enum slurm_result jobs_query(struct jobs *jobs, const char *conf_path,
			     const struct job_filter *filter, struct buffer *error)
{
	AUTO_FREE char *separator = make_separator();
	AUTO_BUFFER struct buffer format = {0};
	AUTO_LIST struct list argv = {0};
	enum slurm_result result;

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		buffer_printf(&format, "%s%s:%s", i > 0 ? "," : "", columns[i], separator);
	/* Sorting by id is much quicker than by priority, with 10,000 jobs. */
	list_split(&argv, "squeue --all --local --noheader --sort=i", " ");
	add_option(&argv, "Format", format.data);
	if (filter != NULL) {
		add_option(&argv, "nodelist", filter->node);
		add_option(&argv, "states", filter->states);
		add_option(&argv, "user", filter->users);
		add_option(&argv, "jobs", filter->ids);
		list_split(&argv, filter->node != NULL ? "--array" : "", " ");
	}
	result = slurm_query(conf_path, (const char *const *)argv.items, &jobs->text, error);
	jobs_parse(jobs, separator);
	return result;
}

void jobs_free(struct jobs *jobs)
{
	free(jobs->items);
	buffer_free(&jobs->text);
	*jobs = (struct jobs){0};
}

bool jobs_is_in_partition(const struct job *job, const char *partition)
{
	AUTO_LIST struct list names = {0};

	list_split(&names, job->partitions, ",");
	return list_has(&names, partition);
}

bool jobs_any_in_partition(const struct jobs *jobs, const char *partition)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs_is_in_partition(&jobs->items[i], partition))
			return true;
	return false;
}

/* Without Incomplete, a job that has finished since it was listed would run a second time. scontrol
 * has one exit code for every failure, so only its words tell a lasting refusal. */
enum requeue_result jobs_requeue(const char *id, struct buffer *error)
{
	const char *argv[] = {"scontrol", "requeue", "Incomplete", id, NULL};
	AUTO_BUFFER struct buffer why = {0};

	if (slurm_query(NULL, argv, NULL, &why) == SLURM_ANSWERED)
		return REQUEUE_DONE;
	buffer_line(error, "%s", why.data);
	return strstr(why.data, "disabled") != NULL || strstr(why.data, "batch jobs") != NULL
		       ? REQUEUE_NOT_ALLOWED
		       : REQUEUE_FAILED;
}

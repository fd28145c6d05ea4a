/* The controller's queue. */
#include "hook/slurm/client/jobs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "hook/slurm/client/slurm_query.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

enum column_type { COLUMN_TEXT, COLUMN_NUMBER, COLUMN_LIMIT };

#define COLUMN(name, member, type) {name, offsetof(struct job, member), COLUMN_##type}

/* A number that is not set, such as "N/A", is 0, and such a limit is INT64_MAX. */
static const struct column {
	const char *name;
	size_t offset;
	enum column_type type;
} columns[] = {
	COLUMN("JobArrayID", id, TEXT),
	COLUMN("JobID", number, TEXT),
	COLUMN("State", state, TEXT),
	COLUMN("Reason", reason, TEXT),
	COLUMN("Partition", partitions, TEXT),
	COLUMN("NodeList", nodes, TEXT),
	COLUMN("ReqNodes", required, TEXT),
	COLUMN("tres-per-node", gres, TEXT),
	COLUMN("QOS", qos, TEXT),
	COLUMN("Reservation", reservation, TEXT),
	COLUMN("BatchHost", batch_host, TEXT),
	COLUMN("Comment", comment, TEXT),
	COLUMN("StartTime", start_s, NUMBER),
	COLUMN("EndTime", end_s, LIMIT),
	COLUMN("exit_code", exit_code, NUMBER),
	COLUMN("BatchFlag", batch, NUMBER),
	COLUMN("UserName", user, TEXT),
	COLUMN("Account", account, TEXT),
	COLUMN("Licenses", licenses, TEXT),
	COLUMN("Feature", features, TEXT),
	COLUMN("ExcNodes", excluded, TEXT),
	COLUMN("MinMemory", memory, TEXT),
	COLUMN("NumNodes", min_nodes, NUMBER),
	COLUMN("MaxNodes", max_nodes, NUMBER),
	COLUMN("NumTasks", tasks, NUMBER),
	COLUMN("cpus-per-task", cpus_per_task, NUMBER),
	COLUMN("MinCpus", cpus_per_node, NUMBER),
	COLUMN("UserId", uid, NUMBER),
	COLUMN("GroupId", gid, NUMBER),
	COLUMN("tres-per-job", gres_per_job, TEXT),
	COLUMN("tres-per-task", gres_per_task, TEXT),
	COLUMN("TimeLimit", time_limit, TEXT),
	COLUMN("PriorityLong", priority, NUMBER),
	COLUMN("tres-alloc", allocated, TEXT),
	COLUMN("AllocNodes", submit_host, TEXT),
};

static void read_field(struct job *job, const struct column *column, const char *text)
{
	void *member = (char *)job + column->offset;
	char *end;
	int64_t number = strtoll(text, &end, 10);

	if (column->type == COLUMN_TEXT)
		*(const char **)member = text_equal(text, "(null)") ? "" : text;
	else
		*(int64_t *)member =
			end == text && column->type == COLUMN_LIMIT ? INT64_MAX : number;
}

void jobs_parse(struct jobs *jobs, const char *separator)
{
	char *rest = jobs->text.data, *end;
	struct job job = {0};

	for (size_t i = 0; rest != NULL && (end = strstr(rest, separator)) != NULL;
	     i = (i + 1) % COUNT_OF(columns)) {
		*end = '\0';
		read_field(&job, &columns[i], rest + (i == 0 && *rest == '\n'));
		rest = end + strlen(separator);
		job.pending = text_equal(job.state, "PENDING");
		if (i + 1 == COUNT_OF(columns))
			*ARRAY_PUSH(jobs->items, jobs->count) = job;
	}
}

size_t jobs_column_count(void)
{
	return COUNT_OF(columns);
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

void jobs_put_record(const struct job *job, struct buffer *record)
{
	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		const void *member = (const char *)job + columns[i].offset;

		if (columns[i].type == COLUMN_TEXT)
			record_put(record, columns[i].name, *(const char *const *)member);
		else
			record_put_number(record, columns[i].name, *(const int64_t *)member);
	}
}

void jobs_take_record(struct jobs *jobs, const struct buffer *record)
{
	AUTO_FREE char *separator = make_separator();
	AUTO_BUFFER struct buffer job = {0};

	for (size_t offset = 0; record_next_section(record, columns[0].name, &offset, &job);)
		for (size_t i = 0; i < COUNT_OF(columns); i++)
			buffer_printf(&jobs->text, "%s%s", record_text(&job, columns[i].name),
				      separator);
	jobs_parse(jobs, separator);
}

static void start_query(struct slurm_query *query, const char *conf_path,
			const struct job_filter *filter, const char *separator)
{
	AUTO_BUFFER struct buffer format = {0};
	AUTO_LIST struct list argv = {0};

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		buffer_printf(&format, "%s%s:%s", i > 0 ? "," : "", columns[i].name, separator);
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
	slurm_query_start_on_path(query, conf_path, (const char *const *)argv.items);
	query->program = "squeue";
}

static enum slurm_result finish_query(struct slurm_query *query, const char *separator,
				      struct jobs *jobs, struct buffer *error)
{
	enum slurm_result result = slurm_query_finish(query, &jobs->text, error);

	jobs_parse(jobs, separator);
	return result;
}

enum slurm_result jobs_query(struct jobs *jobs, const char *conf_path,
			     const struct job_filter *filter, struct buffer *error)
{
	AUTO_FREE char *separator = make_separator();
	struct slurm_query query;

	start_query(&query, conf_path, filter, separator);
	return finish_query(&query, separator, jobs, error);
}

bool jobs_query_two(struct jobs *first, const char *first_path, struct jobs *second,
		    const char *second_path, struct buffer *error)
{
	AUTO_FREE char *separator = make_separator();
	struct slurm_query queries[2];
	enum slurm_result result;

	start_query(&queries[0], first_path, NULL, separator);
	start_query(&queries[1], second_path, NULL, separator);
	result = finish_query(&queries[0], separator, first, error);
	return finish_query(&queries[1], separator, second, error) == SLURM_ANSWERED &&
	       result == SLURM_ANSWERED;
}

enum slurm_result jobs_query_numbers(struct job_numbers *numbers, const char *conf_path)
{
	const char *argv[] = {"squeue",	  "--all",	    "--local", "--noheader",
			      "--sort=i", "--format=%t %A", NULL};
	AUTO_BUFFER struct buffer output = {0};
	enum slurm_result result = slurm_query(conf_path, argv, &output, NULL);
	AUTO_LIST struct list words = list_of(buffer_text(&output), " \n");

	for (size_t i = 0; i + 1 < words.count; i += 2)
		list_add(text_equal(words.items[i], "PD") ? &numbers->pending : &numbers->started,
			 words.items[i + 1]);
	list_sort(&numbers->pending);
	list_sort(&numbers->started);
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

struct step_managers {
	struct list *ids;
	int64_t started_by_s;
};

static void add_step_manager(struct json_object *job, void *context)
{
	const struct step_managers *found = context;
	const char *state = slurm_query_text(job, "/job_state");

	if (strstr(slurm_query_text(job, "/flags"), "STEPMGR_ENABLED") != NULL &&
	    (strstr(state, "RUNNING") != NULL || strstr(state, "SUSPENDED") != NULL) &&
	    slurm_query_number(job, "/start_time") <= found->started_by_s)
		list_add(found->ids, slurm_query_text(job, "/job_id"));
}

enum slurm_result jobs_query_step_managers(struct list *ids, int64_t started_by_s)
{
	return slurm_query_records(LIVE_CONF, "jobs", NULL, add_step_manager,
				   &(struct step_managers){ids, started_by_s}, NULL);
}

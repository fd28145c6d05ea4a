/* Submitting, releasing and cancelling a batch job that takes one whole node. */
#include "hook/slurm/client/batch_job.h"

#include <string.h>
#include <sys/mman.h>

#include "hook/slurm/client/jobs.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/files.h"

static void add_option(struct list *argv, const char *name, const char *value)
{
	if (value != NULL)
		list_adopt(argv, string_format("--%s=%s", name, value));
}

char *batch_job_submit(const struct batch_job *job, struct buffer *error)
{
	/* Not CLOEXEC, because sbatch reads the script from it. */
	AUTO_CLOSE int fd = memfd_create("script", 0);
	AUTO_BUFFER struct buffer output = {0};
	AUTO_LIST struct list argv = {0};
	size_t digits;

	if (fd < 0 || file_write_fd(fd, job->script, strlen(job->script)) < 0) {
		buffer_line(error, "cannot stage the job's script: %m");
		return NULL;
	}
	/* With --export=NONE, not NIL, the node would log the user in to get an environment. */
	list_split(&argv,
		   "sbatch --parsable --hold --exclusive --nodes=1 --mem=0 --no-requeue "
		   "--export=NIL --chdir=/ --output=/dev/null",
		   " ");
	list_adopt(&argv, string_format("--time=%jd", (intmax_t)job->time_limit_s / 60));
	list_adopt(&argv, string_format("--deadline=uts%jd", (intmax_t)job->deadline_s));
	add_option(&argv, "job-name", job->name);
	add_option(&argv, "comment", job->comment);
	add_option(&argv, "nodelist", job->node);
	add_option(&argv, "partition", job->partitions);
	add_option(&argv, "account", job->account);
	add_option(&argv, "qos", job->qos);
	list_adopt(&argv, string_format("/proc/self/fd/%d", fd));
	if (slurm_query(LIVE_CONF, (const char *const *)argv.items, &output, error) !=
	    SLURM_ANSWERED)
		return NULL;
	digits = strspn(buffer_text(&output), "0123456789");
	if (digits > 0)
		return string_copy_part(output.data, digits);
	buffer_line(error, "sbatch gave no job id");
	return NULL;
}

static bool run(const char *program, const char *argument, const char *id)
{
	const char *argv[] = {program, argument, id, NULL};

	return slurm_query(LIVE_CONF, argv, NULL, NULL) == SLURM_ANSWERED;
}

bool batch_job_release(const char *id)
{
	return run("scontrol", "release", id);
}

/* The job is held first, so that it cannot start between the query and the cancelling. */
bool batch_job_cancel_pending(const char *id)
{
	AUTO_JOBS struct jobs jobs = {0};

	return run("scontrol", "hold", id) &&
	       jobs_query(&jobs, LIVE_CONF, &(struct job_filter){.ids = id}, NULL) ==
		       SLURM_ANSWERED &&
	       jobs.count == 1 && jobs.items[0].pending && run("scancel", "--state=PENDING", id);
}

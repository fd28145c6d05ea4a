/* What the steps of running jobs use. */
#include "hook/slurm/client/step_usage.h"

#include <stdlib.h>
#include <string.h>

#include "hook/slurm/client/slurm_query.h"
#include "lib/base/text.h"

/* Sums an amount over lists such as "cpu=2,mem=1.5G", one to a line. */
static int64_t sum_of(const char *lists, const char *prefix)
{
	AUTO_LIST struct list items = {0};
	double sum = 0;

	list_split(&items, lists, ",\n");
	for (size_t i = 0; i < items.count; i++) {
		static const char units[] = "KMGTP";
		const char *unit;
		char *end;
		double amount;

		if (!text_starts(items.items[i], prefix))
			continue;
		amount = strtod(items.items[i] + strlen(prefix), &end);
		unit = *end != '\0' ? strchr(units, *end) : NULL;
		sum += unit != NULL ? amount * (double)(1LL << (10 * (unit - units + 1))) : amount;
	}
	return (int64_t)sum;
}

bool step_usage_memory(const char *conf_path, const struct job *job, struct memory_use *use)
{
	const char *argv[] = {
		"sstat",  "--allsteps", "--noheader", "--parsable2", "--format=TRESUsageInTot",
		"--jobs", job->number,	NULL};
	AUTO_BUFFER struct buffer output = {0};
	enum slurm_result result = slurm_query(conf_path, argv, &output, NULL);

	use->resident = sum_of(buffer_text(&output), "mem=");
	use->virtual = sum_of(buffer_text(&output), "vmem=");
	return result == SLURM_ANSWERED;
}

int64_t step_usage_memory_limit(const struct job *job)
{
	AUTO_FREE char *asked = string_format("mem=%s", job->memory);
	int64_t allocated = sum_of(job->allocated, "mem=");

	/* Memory is allocated only if SelectTypeParameters says so. */
	return allocated > 0 ? allocated : sum_of(asked, "mem=") * MAX(job->min_nodes, 1);
}

void step_usage_jobs_past(const char *conf_path, int64_t step_number, struct list *job_ids)
{
	const char *argv[] = {"squeue",	 "--all",	"--local", "--noheader",
			      "--steps", "--format=%i", NULL};
	AUTO_BUFFER struct buffer output = {0};
	char *rest, *line;

	slurm_query(conf_path, argv, &output, NULL);
	for (rest = output.data; (line = text_next_line(&rest)) != NULL;) {
		const char *job = strsep(&line, ".");
		int64_t number;

		if (line != NULL && text_number(line, &number) && number >= step_number)
			list_add(job_ids, job);
	}
}

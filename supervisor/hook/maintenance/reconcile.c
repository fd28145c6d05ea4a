/* The steps of a reconcile, in order. */
#include "hook/maintenance/reconcile.h"

#include <time.h>
#include <unistd.h>

#include "hook/maintenance/early_jobs.h"
#include "hook/maintenance/reserve.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

void reconcile_report(struct reconcile *pass, const struct window *window, const struct list *nodes,
		      const char *what)
{
	AUTO_FREE char *hostlist = hostlist_compress(nodes);

	if (nodes->count > 0)
		buffer_line(&pass->report, "%s: %s: %s", window->entry.name, hostlist, what);
}

static bool has_window_ahead(const struct reconcile *pass)
{
	for (size_t i = 0; i < pass->windows.count; i++)
		if (pass->windows.items[i].end_s > pass->now_s)
			return true;
	return false;
}

static bool has_open_job(const struct job_log *job_log)
{
	for (size_t i = 0; i < job_log->count; i++)
		if (job_log_is_open(&job_log->entries[i]))
			return true;
	return false;
}

/* Our jobs are looked for only among the admins', because any user can copy their comment. */
static int query_slurm(struct reconcile *pass)
{
	AUTO_FREE char *admins = string_format("0,%u", geteuid());
	const struct job_filter running = {.states = "R,S,CF,ST"};
	const struct job_filter of_admins = {.states = "all", .users = admins};
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer why = {0};

	if (conf_read_live(&conf, &why) < 0 ||
	    endpoint_probe_controller(&conf, NULL) != SLURM_ANSWERED)
		return buffer_line(&pass->problems, "waiting for slurmctld");
	if (partition_info_query(&pass->partitions, LIVE_CONF, &why) != SLURM_ANSWERED ||
	    reservations_usable_nodes(&pass->nodes, LIVE_CONF, &why) < 0 ||
	    reservations_query(&pass->reservations, LIVE_CONF, &why) < 0 ||
	    jobs_query(&pass->running_jobs, LIVE_CONF, &running, &why) != SLURM_ANSWERED ||
	    jobs_query(&pass->admin_jobs, LIVE_CONF, &of_admins, &why) != SLURM_ANSWERED)
		return buffer_line(&pass->problems, "cannot query slurmctld: %s", why.data);
	return 0;
}

static int consult_slurm(struct reconcile *pass)
{
	bool ahead = has_window_ahead(pass);

	/* Logged first, so that a later pass asks Slurm even if the files are gone by then. */
	pass->job_log.reserved |= ahead;
	if (!pass->job_log.reserved && !has_open_job(&pass->job_log))
		return 0;
	if (job_log_write(&pass->job_log, &pass->problems) < 0 || query_slurm(pass) < 0)
		return -1;
	early_jobs_follow(pass);
	reserve_windows(pass);
	/* A reservation that was just deleted counts until a later pass finds it gone. */
	pass->job_log.reserved = ahead;
	for (size_t i = 0; i < pass->reservations.count; i++)
		pass->job_log.reserved |=
			text_equal(pass->reservations.items[i].comment, RECONCILE_COMMENT);
	return 0;
}

static int take_steps(struct reconcile *pass)
{
	if (job_log_read(&pass->job_log, &pass->problems) < 0)
		return -1;
	early_jobs_expire(pass);
	if (consult_slurm(pass) < 0)
		return -1;
	for (size_t i = 0; i < pass->windows.count; i++) {
		const struct window *window = &pass->windows.items[i];

		if (window->end_s <= pass->now_s)
			buffer_line(&pass->report, "%s: over", window->entry.name);
		early_jobs_submit(pass, window);
	}
	if (job_log_write(&pass->job_log, &pass->problems) < 0)
		return -1;
	early_jobs_release(pass);
	early_jobs_report(pass);
	return job_log_write(&pass->job_log, &pass->problems);
}

void reconcile_run(struct reconcile *pass, const char *directory)
{
	pass->now_s = time(NULL);
	if (windows_read(&pass->windows, directory, &pass->problems) < 0)
		return;
	/* Slurm may keep an ended job for seconds only, and its outcome is then lost. */
	if (take_steps(pass) < 0 || has_open_job(&pass->job_log) ||
	    (pass->job_log.reserved && !has_window_ahead(pass)))
		pass->pace = RECONCILE_FAST;
	else if (pass->job_log.reserved)
		pass->pace = MAX(pass->pace, RECONCILE_SLOW);
}

void reconcile_free(struct reconcile *pass)
{
	windows_free(&pass->windows);
	job_log_free(&pass->job_log);
	partition_info_free(&pass->partitions);
	list_free(&pass->nodes);
	reservations_free(&pass->reservations);
	jobs_free(&pass->running_jobs);
	jobs_free(&pass->admin_jobs);
	buffer_free(&pass->report);
	buffer_free(&pass->problems);
}

/* `slurm-init-hook maintenance STEP`: the watch's commands, and the reconcile that they run, which
 * turns windows into Slurm's reservations. */
#include "hook/maintenance/reconcile.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/standby.h"
#include "hook/maintenance/date.h"
#include "hook/maintenance/early_jobs.h"
#include "hook/maintenance/maintenance_job.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

void reconcile_report(struct reconcile *pass, const struct window *window, const struct list *nodes,
		      const char *what)
{
	AUTO_FREE char *hostlist = hostlist_compress(nodes);

	if (nodes->count > 0)
		buffer_line(&pass->report, "%s: %s: %s", window->entry.name, hostlist, what);
}

/* A reservation that has begun cannot be moved, so it is deleted and created again. A temporary
 * one keeps long jobs off the nodes meanwhile. */
static int postpone(const struct reconcile *pass, const struct reservation *wanted,
		    struct buffer *error)
{
	AUTO_FREE char *name = string_format("%s+moving", wanted->name);
	/* If a crash has left the temporary one, reserve_windows() deletes it afterwards. */
	bool left_over = reservations_find(&pass->reservations, name) != NULL;
	struct reservation temporary = *wanted;
	int result;

	temporary.name = name;
	if (!left_over && reservations_create(&temporary, error) < 0)
		return -1;
	result = reservations_delete(wanted->name, error);
	if (result == 0)
		result = reservations_create(wanted, error);
	return !left_over && reservations_delete(name, error) < 0 ? -1 : result;
}

/* An admin may run jobs inside a window, and Slurm kills them when the reservation ends. */
static const struct job *job_ending_after(const struct jobs *jobs, const struct reservation *wanted)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (text_equal(jobs->items[i].reservation, wanted->name) &&
		    jobs->items[i].end_s > wanted->end_s)
			return &jobs->items[i];
	return NULL;
}

/* Slurm takes no start in the past, and no start at all for a reservation that has begun. */
static int put_in_place(const struct reconcile *pass, struct reservation wanted,
			struct buffer *error)
{
	const struct reservation *old = reservations_find(&pass->reservations, wanted.name);
	const struct job *cut_short = job_ending_after(&pass->running_jobs, &wanted);
	int64_t now_s = time(NULL);
	bool begun = old != NULL && old->start_s <= now_s;

	wanted.start_s = MAX(wanted.start_s, now_s);
	if (old == NULL)
		return reservations_create(&wanted, error);
	if (!text_equal(old->comment, RECONCILE_COMMENT))
		return buffer_line(error,
				   "someone else has made a reservation %s; rename the window",
				   wanted.name);
	if (wanted.end_s < old->end_s && cut_short != NULL)
		return buffer_line(error, "it cannot end earlier while job %s runs in it",
				   cut_short->id);
	if (begun && wanted.start_s > now_s)
		return postpone(pass, &wanted, error);
	if ((begun || old->start_s == wanted.start_s) && old->end_s == wanted.end_s &&
	    list_equal(&old->nodes, &wanted.nodes))
		return 0;
	if (begun)
		wanted.start_s = 0;
	return reservations_update(&wanted, error);
}

static bool overlaps(const struct job *job, const struct reservation *reservation)
{
	AUTO_LIST struct list nodes = {0};

	if (job->end_s <= reservation->start_s || text_equal(job->reservation, reservation->name))
		return false;
	hostlist_expand(job->nodes, &nodes);
	for (size_t i = 0; i < nodes.count; i++)
		if (list_sorted_has(&reservation->nodes, nodes.items[i]))
			return true;
	return false;
}

static void report_reservation(struct reconcile *pass, const struct window *window,
			       const struct reservation *reservation)
{
	AUTO_FREE char *start = zone_describe(window->start_s);
	AUTO_FREE char *end = zone_describe(window->end_s);
	AUTO_FREE char *what = string_format("reserved from %s to %s", start, end);
	AUTO_LIST struct list jobs = {0};
	AUTO_FREE char *summary = NULL;

	reconcile_report(pass, window, &reservation->nodes, what);
	for (size_t i = 0; i < pass->running_jobs.count; i++)
		if (overlaps(&pass->running_jobs.items[i], reservation))
			list_add(&jobs, pass->running_jobs.items[i].id);
	summary = list_summary(&jobs);
	if (jobs.count > 0)
		buffer_line(&pass->report,
			    "%s: these jobs may run into the window, and are left running: %s",
			    window->entry.name, summary);
}

/* A node whose maintenance was done early no longer needs the window. */
static void pick_nodes(struct reconcile *pass, const struct window *window, struct list *picked)
{
	AUTO_LIST struct list unknown = {0};

	FOR_EACH(const char, node, &pass->nodes) {
		const struct job_log_entry *entry;

		if (!window_has_node(window, node))
			continue;
		entry = job_log_find(&pass->job_log, window->entry.name, node);
		if (entry == NULL || entry->state != JOB_LOG_DONE)
			list_add(picked, node);
	}
	for (size_t i = 0; i < window->nodes.count; i++)
		if (!list_sorted_has(&pass->nodes, window->nodes.items[i]))
			list_add(&unknown, window->nodes.items[i]);
	reconcile_report(pass, window, &unknown, "not in any partition yet; reserved on joining");
	if (unknown.count > 0 || window->every_node)
		pass->pace = RECONCILE_FAST;
}

static void reserve_window(struct reconcile *pass, const struct window *window, struct list *names)
{
	AUTO_FREE char *name = string_format(RECONCILE_PREFIX "%s", window->entry.name);
	AUTO_BUFFER struct buffer error = {0};
	char comment[] = RECONCILE_COMMENT;
	struct reservation wanted = {.name = name,
				     .comment = comment,
				     .start_s = window->start_s,
				     .end_s = window->end_s};

	pick_nodes(pass, window, &wanted.nodes);
	if (wanted.nodes.count == 0)
		return;
	list_add(names, name);
	if (put_in_place(pass, wanted, &error) < 0)
		buffer_line(&pass->problems, "%s: %s", window->entry.name, error.data);
	else
		report_reservation(pass, window, &wanted);
	list_free(&wanted.nodes);
}

/* Makes, moves and deletes our reservations, and touches no other. Deleting comes last, so that a
 * renamed window leaves no gap. */
static void reserve_windows(struct reconcile *pass)
{
	AUTO_LIST struct list wanted = {0};

	for (size_t i = 0; i < pass->windows.count; i++)
		if (pass->windows.items[i].end_s > pass->now_s)
			reserve_window(pass, &pass->windows.items[i], &wanted);
	for (size_t i = 0; i < pass->reservations.count; i++) {
		const struct reservation *old = &pass->reservations.items[i];
		AUTO_BUFFER struct buffer error = {0};

		if (text_equal(old->comment, RECONCILE_COMMENT) && !list_has(&wanted, old->name) &&
		    reservations_delete(old->name, &error) < 0)
			buffer_line(&pass->problems, "the reservation %s stays for now: %s",
				    old->name, error.data);
	}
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
	    reservations_usable_nodes(&pass->nodes, &why) < 0 ||
	    reservations_query(&pass->reservations, &why) < 0 ||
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

static void reconcile_run(struct reconcile *pass, const char *directory)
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

/* In the run directory. */
#define REPORT_FILE "maintenance-report" /* what `status` prints */
#define KEEPER_FILE "maintenance-keeper" /* what one run of `keep` leaves for the next */

enum { SLOW_PACE_MS = 10000 };

static void describe(const struct window *window, struct buffer *notes)
{
	AUTO_FREE char *nodes = hostlist_compress(&window->nodes);
	AUTO_FREE char *start = zone_describe(window->start_s);
	AUTO_FREE char *end = zone_describe(window->end_s);

	buffer_line(notes, "%s: %s from %s to %s%s%s", window->entry.name,
		    window->every_node ? "ALL" : nodes, start, end,
		    window->zone_assumed ? " (no zone given, so read in the container's)" : "",
		    window->end_s <= time(NULL) ? ", which is over" : "");
}

static int check(void)
{
	AUTO_WINDOWS struct windows windows = {0};
	struct hook hook;

	hook_begin(&hook);
	if (windows_read(&windows, hook.candidate, &hook.rejections) == 0)
		for (size_t i = 0; i < windows.count; i++)
			describe(&windows.items[i], &hook.notes);
	/* With no files in force, a rejection would keep the container from getting ready. Bad
	 * files are safe to accept: reconcile_run() cannot read them either, and does nothing. */
	if (hook.rejections.length > 0 && hook.current == NULL && !hook.offline) {
		buffer_line(&hook.notes, "not in force until this is fixed: %s",
			    hook.rejections.data);
		buffer_free(&hook.rejections);
	}
	hook_require(&hook, VERDICT_APPLY);
	return hook_conclude(&hook);
}

/* The report is not a state file, because any user may read it. */
static void reconcile_and_report(struct reconcile *pass, const char *directory)
{
	AUTO_FREE char *path = path_join(paths_runtime(), REPORT_FILE);

	reconcile_run(pass, directory);
	if (pass->problems.length > 0)
		buffer_line(&pass->report, "%s", pass->problems.data);
	if (pass->report.length == 0)
		unlink(path);
	else
		file_replace(path, &pass->report, 0644);
}

/* The watch's `run`, so that a change counts as applied only when Slurm has the reservations. */
static int apply(void)
{
	AUTO_RECONCILE struct reconcile pass = {0};
	struct hook hook;

	hook_begin(&hook);
	if (!standby_holds_lock())
		return EXIT_SUCCESS;
	reconcile_and_report(&pass, hook.candidate);
	fputs(buffer_text(&pass.problems), stdout);
	return pass.problems.length > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void print_new_lines(const char *before, const struct buffer *report)
{
	AUTO_LIST struct list old = list_of(before, "\n");
	AUTO_LIST struct list lines = list_of(buffer_text(report), "\n");

	for (size_t i = 0; i < lines.count; i++)
		if (!list_has(&old, lines.items[i]))
			puts(lines.items[i]);
}

/* The watch's `finally`, which the init runs at boot and after each check, and repeats every few
 * seconds until it exits 0. With no files in force it does nothing. */
static int keep(void)
{
	const char *directory = getenv(ENV_CANDIDATE);
	AUTO_RECONCILE struct reconcile pass = {0};
	AUTO_BUFFER struct buffer last = {0};
	AUTO_BUFFER struct buffer next = {0};
	int64_t wait_ms;

	if (directory == NULL || *directory == '\0')
		return EXIT_SUCCESS;
	if (!standby_holds_lock())
		return VERDICT_HOLD;
	state_file_read(IN_RUN_DIR, KEEPER_FILE, &last);
	wait_ms = record_get_number(&last, "due") - clock_now_ms();
	if (text_equal(record_get(&last, "files"), directory) && wait_ms > 0 &&
	    wait_ms <= SLOW_PACE_MS)
		return VERDICT_HOLD;
	reconcile_and_report(&pass, directory);
	print_new_lines(record_get(&last, "logged"), &pass.report);
	record_put(&next, "logged", pass.report.data);
	if (pass.pace == RECONCILE_SLOW) {
		record_put(&next, "files", directory);
		record_put_number(&next, "due", clock_now_ms() + SLOW_PACE_MS);
	}
	state_file_write(IN_RUN_DIR, KEEPER_FILE, &next, NULL);
	return pass.pace == RECONCILE_IDLE ? EXIT_SUCCESS : VERDICT_HOLD;
}

static int status(void)
{
	AUTO_BUFFER struct buffer report = {0};

	state_file_read(IN_RUN_DIR, REPORT_FILE, &report);
	puts(report.length > 0 ? report.data : "this container keeps no maintenance windows");
	return EXIT_SUCCESS;
}

int maintenance_command(char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} steps[] = {{"check", check}, {"apply", apply}, {"keep", keep}, {"status", status}};

	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (text_equal(argv[1], steps[i].name))
			return steps[i].run();
	if (text_equal(argv[1], "job") && argv[2] != NULL)
		return maintenance_job_run(argv[2]);
	fputs("usage: slurm-init-hook maintenance check|apply|keep|status|job SCRIPT\n", stderr);
	return 2;
}

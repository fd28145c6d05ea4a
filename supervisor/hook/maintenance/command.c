/* `slurm-init-hook maintenance STEP`: the watch's commands, the report, and the job on a node. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/maintenance/date.h"
#include "hook/maintenance/maintenance_job.h"
#include "hook/maintenance/reconcile.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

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
	AUTO_FREE char *draft = string_format("%s.new", path);

	reconcile_run(pass, directory);
	if (pass->problems.length > 0)
		buffer_line(&pass->report, "%s", pass->problems.data);
	if (pass->report.length == 0)
		unlink(path);
	else if (file_write_text(draft, pass->report.data, 0644) == 0)
		rename(draft, path);
}

/* The watch's `run`, so that a change counts as applied only when Slurm has the reservations. */
static int apply(void)
{
	AUTO_RECONCILE struct reconcile pass = {0};
	struct hook hook;

	hook_begin(&hook);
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

/* Windows as Slurm's reservations. */
#include "hook/maintenance/reserve.h"

#include <string.h>
#include <time.h>

#include "hook/maintenance/zone.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

struct booking {
	const char *name;
	const struct window *window;
	const struct list *nodes;
};

/* Slurm takes no start in the past, and none at all for a reservation that has begun. With
 * IGNORE_JOBS it lets running jobs be, where it would otherwise refuse. */
static int book(const char *verb, const struct booking *booking, bool with_start,
		struct buffer *error)
{
	AUTO_FREE char *hostlist = hostlist_compress(booking->nodes);
	AUTO_LIST struct list argv = {0};
	int64_t now_s = time(NULL);

	list_add(&argv, "scontrol");
	list_add(&argv, verb);
	list_adopt(&argv, string_format("ReservationName=%s", booking->name));
	list_adopt(&argv, string_format("Nodes=%s", hostlist));
	list_adopt(&argv, string_format("EndTime=uts%jd", (intmax_t)booking->window->end_s));
	if (with_start)
		list_adopt(&argv, string_format("StartTime=uts%jd",
						(intmax_t)MAX(booking->window->start_s, now_s)));
	if (text_equal(verb, "create"))
		list_split(&argv, "Users=root|Flags=MAINT,IGNORE_JOBS|Comment=" SURVEY_MARK, "|");
	return survey_tell((const char *const *)argv.items, NULL, error);
}

/* Slurm refuses while a job runs in it. */
static int cancel(const char *name, struct buffer *error)
{
	AUTO_FREE char *target = string_format("ReservationName=%s", name);

	return survey_tell((const char *[]){"scontrol", "delete", target, NULL}, NULL, error);
}

/* A reservation that has begun cannot be moved, so it is deleted and created again. A temporary
 * one keeps long jobs off the nodes meanwhile. */
static int postpone(const struct reconcile *pass, const struct booking *booking,
		    struct buffer *error)
{
	AUTO_FREE char *name = string_format("%s+moving", booking->name);
	const struct booking temporary = {name, booking->window, booking->nodes};
	int result;

	/* A crash has left the temporary one. reserve_windows() deletes it afterwards. */
	if (survey_reservation(&pass->survey, name) != NULL)
		return cancel(booking->name, error) < 0 ? -1 : book("create", booking, true, error);
	if (book("create", &temporary, true, error) < 0)
		return -1;
	result = cancel(booking->name, error) < 0 ? -1 : book("create", booking, true, error);
	return cancel(name, error) < 0 ? -1 : result;
}

/* An admin may run jobs inside a window, and Slurm kills them when the reservation ends. */
static const char *job_cut_short(const struct reconcile *pass, const struct booking *booking,
				 const struct survey_reservation *old)
{
	for (size_t i = 0; booking->window->end_s < old->end_s && i < pass->survey.job_count; i++)
		if (text_equal(pass->survey.jobs[i].reservation, booking->name) &&
		    pass->survey.jobs[i].end_s > booking->window->end_s)
			return pass->survey.jobs[i].id;
	return NULL;
}

static bool same_nodes(const struct list *a, const struct list *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

static int update_reservation(const struct reconcile *pass, const struct booking *booking,
			      struct buffer *error)
{
	const struct survey_reservation *old = survey_reservation(&pass->survey, booking->name);
	const struct window *window = booking->window;
	bool begun = old != NULL && old->start_s <= time(NULL);

	if (old == NULL)
		return book("create", booking, true, error);
	if (!old->ours)
		return buffer_line(error,
				   "someone else has made a reservation %s; rename the window",
				   booking->name);
	if (job_cut_short(pass, booking, old) != NULL)
		return buffer_line(error, "it cannot end earlier while job %s runs in it",
				   job_cut_short(pass, booking, old));
	if (begun && window->start_s > time(NULL))
		return postpone(pass, booking, error);
	if ((begun || old->start_s == window->start_s) && old->end_s == window->end_s &&
	    same_nodes(&old->nodes, booking->nodes))
		return 0;
	return book("update", booking, !begun, error);
}

static bool is_in_the_way(const struct survey_job *job, const struct booking *booking)
{
	AUTO_LIST struct list nodes = {0};

	if (job->nodes == NULL || job->end_s <= booking->window->start_s ||
	    text_equal(job->reservation, booking->name))
		return false;
	hostlist_expand(job->nodes, &nodes);
	for (size_t i = 0; i < nodes.count; i++)
		if (list_sorted_has(booking->nodes, nodes.items[i]))
			return true;
	return false;
}

static void report_booking(struct reconcile *pass, const struct booking *booking)
{
	AUTO_FREE char *start = zone_describe(booking->window->start_s);
	AUTO_FREE char *end = zone_describe(booking->window->end_s);
	AUTO_FREE char *what = string_format("reserved from %s to %s", start, end);
	AUTO_LIST struct list jobs = {0};
	AUTO_FREE char *summary = NULL;

	reconcile_report(pass, booking->window, booking->nodes, what);
	for (size_t i = 0; i < pass->survey.job_count; i++)
		if (is_in_the_way(&pass->survey.jobs[i], booking))
			list_add(&jobs, pass->survey.jobs[i].id);
	summary = list_summary(&jobs);
	if (jobs.count > 0)
		buffer_line(&pass->report,
			    "%s: these jobs may run into the window, and are left running: %s",
			    booking->window->entry.name, summary);
}

/* A node whose maintenance was done early no longer needs the window. */
static void pick_nodes(struct reconcile *pass, const struct window *window, struct list *picked)
{
	const struct list *known = &pass->survey.nodes;
	AUTO_LIST struct list unknown = {0};

	for (size_t i = 0; i < known->count; i++) {
		const struct job_log_entry *entry;

		if (!window_has_node(window, known->items[i]))
			continue;
		entry = job_log_find(&pass->job_log, window->entry.name, known->items[i]);
		if (entry == NULL || entry->state != JOB_LOG_DONE)
			list_add(picked, known->items[i]);
	}
	for (size_t i = 0; i < window->nodes.count; i++)
		if (!list_sorted_has(known, window->nodes.items[i]))
			list_add(&unknown, window->nodes.items[i]);
	reconcile_report(pass, window, &unknown, "not in any partition yet; reserved on joining");
	if (unknown.count > 0 || window->every_node)
		pass->pace = RECONCILE_FAST;
}

static void reserve_window(struct reconcile *pass, const struct window *window, struct list *wanted)
{
	AUTO_FREE char *name = string_format(RECONCILE_PREFIX "%s", window->entry.name);
	AUTO_LIST struct list nodes = {0};
	AUTO_BUFFER struct buffer error = {0};
	const struct booking booking = {name, window, &nodes};

	pick_nodes(pass, window, &nodes);
	if (nodes.count == 0)
		return;
	list_add(wanted, name);
	if (update_reservation(pass, &booking, &error) < 0)
		buffer_line(&pass->problems, "%s: %s", window->entry.name, error.data);
	else
		report_booking(pass, &booking);
}

/* Deleting comes last, so that a renamed window leaves no gap. */
void reserve_windows(struct reconcile *pass)
{
	AUTO_LIST struct list wanted = {0};

	for (size_t i = 0; i < pass->windows.count; i++)
		if (pass->windows.items[i].end_s > pass->now_s)
			reserve_window(pass, &pass->windows.items[i], &wanted);
	for (size_t i = 0; i < pass->survey.reservation_count; i++) {
		const struct survey_reservation *old = &pass->survey.reservations[i];
		AUTO_BUFFER struct buffer error = {0};

		if (old->ours && !list_has(&wanted, old->name) && cancel(old->name, &error) < 0)
			buffer_line(&pass->problems, "the reservation %s stays for now: %s",
				    old->name, error.data);
	}
}

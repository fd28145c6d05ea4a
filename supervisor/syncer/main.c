/* slurm-init-syncer: keeps Kubernetes from ending a compute pod that has jobs, and has Slurm empty
 * the pods that are to go. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"
#include "syncer/api.h"
#include "syncer/controller.h"
#include "syncer/mirror.h"
#include "syncer/options.h"
#include "syncer/progress.h"
#include "syncer/writes.h"

enum { PLAN_PAUSE_MS = 50 }; /* so that a burst of events makes few plans */

static struct world world = WORLD_EMPTY;
static struct controller controller = {.report = &world.slurm};
static struct mirror mirrors[4];
static size_t mirror_count;

static void add_mirror(const char *plural, char *path, struct objects *objects)
{
	mirrors[mirror_count++] = (struct mirror){plural, path, .objects = objects};
}

static void add_mirrors(void)
{
	add_mirror(
		"pods",
		string_format("/api/v1/namespaces/%s/pods?labelSelector=slurm-init/cluster%%3D%s&",
			      api_namespace(), options.cluster),
		&world.pods);
	add_mirror("StatefulSets",
		   string_format("/apis/apps/v1/namespaces/%s/statefulsets?", api_namespace()),
		   &world.stateful_sets);
	add_mirror("DaemonSets",
		   string_format("/apis/apps/v1/namespaces/%s/daemonsets?", api_namespace()),
		   &world.daemon_sets);
	if (options.watches_hosts)
		add_mirror("hosts", string_copy("/api/v1/nodes?"), &world.hosts);
}

/* Returns when something has changed, or at the deadline. */
static void await_news(int64_t deadline_ms)
{
	int64_t earliest_ms = clock_now_ms() + PLAN_PAUSE_MS;

	for (;;) {
		int64_t wake_ms = controller_advance(&controller);
		bool has_news = controller.has_news;

		controller.has_news = false;
		for (size_t i = 0; i < mirror_count; i++) {
			int64_t own_ms = mirror_advance(&mirrors[i]);

			wake_ms = MIN(wake_ms, own_ms);
			has_news |= mirrors[i].has_news;
			mirrors[i].has_news = false;
		}
		deadline_ms = has_news ? earliest_ms : MAX(deadline_ms, earliest_ms);
		if (clock_now_ms() >= deadline_ms)
			return;
		http_wait(MIN(wake_ms, deadline_ms));
	}
}

static bool knows_kubernetes(void)
{
	for (size_t i = 0; i < mirror_count; i++)
		if (!mirrors[i].is_current)
			return false;
	return true;
}

/* Orders that were made without Slurm's report would lift the drains of an earlier syncer. */
static int64_t synchronise(void)
{
	AUTO_PLAN struct plan plan = {0};
	AUTO_BUFFER struct buffer orders = {0};

	if (!knows_kubernetes())
		return NEVER;
	plan_make(&plan, &world);
	plan_write_orders(&plan, &orders);
	if (controller.seen != NULL)
		controller_order(&controller, &orders);
	return writes_make(&plan, controller.is_current, controller.is_confirmed);
}

static bool has_trouble(void)
{
	for (size_t i = 0; i < mirror_count; i++)
		if (mirrors[i].trouble != NULL)
			return true;
	return controller.trouble != NULL;
}

static int show_status(bool waits)
{
	AUTO_BUFFER struct buffer shown = {0};

	for (;;) {
		AUTO_PLAN struct plan plan = {0};
		AUTO_BUFFER struct buffer text = {0};
		bool is_complete;

		await_news(NEVER);
		if (!waits && has_trouble())
			return EXIT_FAILURE;
		if (!knows_kubernetes() || !controller.is_current)
			continue;
		plan_make(&plan, &world);
		is_complete = progress_describe(&plan, &world, &text);
		if (!buffer_equal(&text, &shown))
			puts(text.data);
		fflush(stdout);
		buffer_copy(&shown, &text);
		if (is_complete || !waits)
			return EXIT_SUCCESS;
	}
}

/* There is nothing to save, but PID 1 gets no signal that it does not handle. */
static void end_at_once(int number)
{
	(void)number;
	_exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	bool runs = argc == 2 && text_equal(argv[1], "run");
	bool waits = argc == 3 && text_equal(argv[2], "--wait");
	AUTO_BUFFER struct buffer error = {0};

	if (!runs && !((argc == 2 || waits) && text_equal(argv[1], "status"))) {
		fputs("usage: slurm-init-syncer run\n"
		      "       slurm-init-syncer status [--wait]\n",
		      stderr);
		return EXIT_USAGE;
	}
	if (runs)
		log_choose_format();
	if (options_parse(getenv("SLURM_INIT_SYNCER"), &error) < 0 || api_open(&error) < 0) {
		log_error("%s", error.data);
		return EXIT_FAILURE;
	}
	options.logs_requests &= runs;
	signal(SIGPIPE, runs ? SIG_IGN : SIG_DFL);
	add_mirrors();
	if (!runs)
		return show_status(waits);
	signal(SIGTERM, end_at_once);
	if (options.logs_actions)
		log_info("watching the cluster %s in the namespace %s", options.cluster,
			 api_namespace());
	for (;;)
		await_news(synchronise());
}

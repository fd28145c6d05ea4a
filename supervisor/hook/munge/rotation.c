/* The controller's part in a rotation of the munge key. */
#include "hook/munge/rotation.h"

#include <stdlib.h>

#include "hook/common/cordon.h"
#include "hook/common/settings.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/jobs.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

#define SEEN_FILE "munge-key-seen"

/* Returns when the key will have had munge.deliveryTime to reach every container. SEEN_FILE has the
 * init's digest of the key, which reveals nothing of it, and when that digest was first seen. */
static int64_t delivered_at(const struct hook *hook)
{
	AUTO_FREE char *sources = hook_sources(hook->candidate, "munge");
	AUTO_FREE char *digest_path = path_join(sources, DIGEST_FILE);
	AUTO_FREE char *digest = file_read_line(digest_path);
	AUTO_SETTINGS struct settings settings = settings_load(sources);
	AUTO_BUFFER struct buffer seen = {0};

	state_file_read(IN_RUN_DIR, SEEN_FILE, &seen);
	if (digest == NULL || !text_equal(record_get(&seen, "digest"), digest)) {
		buffer_free(&seen);
		record_put(&seen, "digest", digest != NULL ? digest : "");
		record_put_number(&seen, "at", clock_now_ms());
		state_file_write(IN_RUN_DIR, SEEN_FILE, &seen, NULL);
	}
	return record_get_number(&seen, "at") + settings.munge_delivery_ms;
}

/* A restart deletes a partition that was made with scontrol, and the pending jobs in it. */
static bool outlasts_restart(const struct job *job, const struct conf *conf)
{
	AUTO_LIST struct list partitions = {0};

	list_split(&partitions, job->partitions, ",");
	for (size_t i = 0; i < partitions.count; i++)
		if (!conf_has_partition(conf, partitions.items[i]))
			return conf_has_option(conf, "ReconfigFlags", "KeepPartInfo");
	return true;
}

static void hold_for_jobs(struct hook *hook, const struct conf *conf)
{
	AUTO_JOBS struct jobs jobs = {0};
	AUTO_LIST struct list ids = {0};
	AUTO_FREE char *summary = NULL;

	if (endpoint_probe_controller(conf, NULL) != SLURM_ANSWERED ||
	    jobs_query(&jobs, LIVE_CONF, NULL, NULL) != SLURM_ANSWERED) {
		buffer_line(&hook->holds,
			    "the controller cannot be asked whether jobs are running");
		return;
	}
	for (size_t i = 0; i < jobs.count; i++)
		if (!jobs.items[i].pending || !outlasts_restart(&jobs.items[i], conf))
			list_add(&ids, jobs.items[i].id);
	summary = list_summary(&ids);
	if (ids.count > 0)
		buffer_line(&hook->holds,
			    "the new munge key is held until these jobs end: %s. Until then, do "
			    "not restart a container, because it would have only the new key",
			    summary);
}

void rotation_lead(struct hook *hook)
{
	int64_t due_ms = hook->dry_run ? 0 : delivered_at(hook);
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	const struct cordon cordon = {.watch = "munge", .every_node = true};

	if (conf_read_live(&conf, &ignored) < 0)
		return;
	hold_for_jobs(hook, &conf);
	statedir_check_space(&conf, &hook->holds);
	if (hook_is_stopped(hook))
		return;
	if (hook->dry_run) {
		buffer_line(&hook->notes,
			    "the new munge key would go live after munge.deliveryTime, "
			    "with a restart of munged and slurmctld");
		return;
	}
	if (clock_now_ms() < due_ms && !hook->force) {
		buffer_line(&hook->holds, "the new munge key is given time to reach every "
					  "container (munge.deliveryTime)");
		return;
	}
	clock_sleep(clock_timeout(due_ms));
	/* No job may start on a node until that node has registered with the new key. */
	if (cordon_apply(&cordon, LIVE_CONF, &hook->holds) == 0 && !hook->force)
		hold_for_jobs(hook, &conf);
}

/* The check of the munge watch. It switches the whole cluster to a new key together, since a
 * mismatch of a few seconds loses jobs. The controller leads, and the other containers follow. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "hook/common/commands.h"
#include "hook/common/cordon.h"
#include "hook/common/hook.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "hook/common/settings.h"
#include "hook/common/slurm_key.h"
#include "hook/common/standby.h"
#include "hook/common/statedir.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/client/jobs.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/sockets.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

#define KEY_FILE "munge.key"
#define SEEN_FILE "munge-key-seen"

enum { SHORTEST_KEY = 32, MUNGED_LIFETIME_MS = 30000, MUNGED_START_MS = 3000 };

/* Returns when the key will have had munge.deliveryTime to reach every container. SEEN_FILE has the
 * init's digest of the key, which reveals nothing of it, and when that digest was first seen. */
static int64_t delivered_at(const struct hook *hook)
{
	AUTO_FREE char *sources = hook_sources(hook->candidate, "munge");
	AUTO_FREE char *digest = file_read_line_in(sources, DIGEST_FILE);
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
	AUTO_LIST struct list partitions = list_of(job->partitions, ",");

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

/* Holds while jobs run, and while the key may still be on its way to other containers. */
static void lead_rotation(struct hook *hook)
{
	int64_t due_ms = hook->dry_run ? 0 : delivered_at(hook);
	AUTO_CONF struct conf conf = {0};
	const struct cordon cordon = {.watch = "munge", .every_node = true};

	if (conf_read_live(&conf, NULL) < 0)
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

/* Pings through the munged at this socket, or with NULL the usual one. A configless container does
 * not know SlurmUser yet, so it tries the two usual ones. */
static enum slurm_result ping(const struct conf *conf, const struct endpoint *controller,
			      const char *socket_path)
{
	bool guessing = conf_get(conf, "ClusterName") == NULL;
	const char *user = guessing ? "slurm" : text_or(conf_get(conf, "SlurmUser"), "root");
	enum slurm_result result = daemon_info_ping(controller, user, socket_path);

	return guessing && result == SLURM_FAILED
		       ? daemon_info_ping(controller, "root", socket_path)
		       : result;
}

/* A controller refuses a newer Slurm's ping just as it refuses a wrong key. Its slurm-link does
 * not, so that has the last word. slurmdbd is upgraded first, so for it a refusal alone proves
 * nothing. */
static enum slurm_result try_key(const struct hook *hook, const struct conf *conf,
				 const struct endpoint *controller, const char *socket_path)
{
	enum slurm_result result = ping(conf, controller, socket_path);
	enum slurm_result knocked =
		result == SLURM_FAILED ? link_knock(controller->host, socket_path) : result;

	return knocked == SLURM_NOT_LISTENING && !hook_is_role(hook, "accounting") ? result
										   : knocked;
}

/* Starts a second munged on the new key, for this one ping. */
static enum slurm_result ping_with_candidate(const struct hook *hook, const struct conf *conf,
					     const struct endpoint *controller, const char *scratch)
{
	AUTO_FREE char *socket_path = path_join(scratch, "socket");
	int64_t deadline_ms = clock_now_ms() + MUNGED_START_MS;
	AUTO_CHILD struct child munged = CHILD_NONE;
	AUTO_LIST struct list argv = list_of(
		"munged --foreground --force --origin=127.0.0.1 --group-update-time=-1", " ");
	int listening;

	list_adopt(&argv, string_format("--key-file=%s/munge.key", hook->candidate));
	list_adopt(&argv, string_format("--socket=%s", socket_path));
	list_adopt(&argv, string_format("--pid-file=%s/pid", scratch));
	list_adopt(&argv, string_format("--seed-file=%s/seed", scratch));
	child_start(&munged, argv.items, NULL, MUNGED_LIFETIME_MS);
	while ((listening = socket_connect(socket_path, SOCK_STREAM)) < 0 &&
	       clock_now_ms() < deadline_ms)
		clock_sleep(1);
	if (listening < 0)
		return SLURM_TIMED_OUT;
	descriptor_close(&listening);
	return try_key(hook, conf, controller, socket_path);
}

/* While the old key works there is no need to try the new one, which the controller would log. */
static void judge(struct hook *hook, const struct conf *conf, const char *scratch)
{
	struct endpoint controller = endpoint_of_active_controller(conf);
	bool listens = endpoint_probe(&controller) == SLURM_ANSWERED;

	if (hook->current == NULL) {
		if (listens &&
		    ping_with_candidate(hook, conf, &controller, scratch) == SLURM_FAILED &&
		    endpoint_probe_controller(conf, NULL) == SLURM_ANSWERED)
			buffer_line(
				&hook->holds,
				"the controller does not accept this munge key. Either it is the "
				"wrong one, or it is a new one that the controller holds back "
				"until no job runs");
	} else if (!listens || try_key(hook, conf, &controller, NULL) == SLURM_ANSWERED ||
		   ping_with_candidate(hook, conf, &controller, scratch) != SLURM_ANSWERED) {
		buffer_line(&hook->holds,
			    "the new munge key waits until the controller has switched to it");
	}
}

/* Holds until the controller takes the candidate's key. At boot it holds only if the controller is
 * running and refuses the key. */
static void follow_rotation(struct hook *hook)
{
	AUTO_FREE char *scratch = hook_beside(hook->candidate, "scratch");
	AUTO_CONF struct conf conf = {0};
	const char *auth;

	if (!endpoint_find_conf(&conf))
		return;
	auth = conf_get(&conf, "AuthType");
	if ((auth == NULL || strstr(auth, "munge") != NULL) && !slurm_key_is_used() &&
	    directory_make(scratch, 0711) == 0)
		judge(hook, &conf, scratch);
	tree_remove(scratch);
}

static void take_new_key(struct hook *hook)
{
	hook_require(hook, VERDICT_APPLY);
	if (hook->offline)
		return;
	if (!hook_is_role(hook, "controller") || (hook->current != NULL && !standby_holds_lock()))
		follow_rotation(hook);
	else if (hook->current != NULL)
		lead_rotation(hook);
}

/* With auth/slurm, the service munge is off while it has no key. */
static void judge_absence(struct hook *hook)
{
	AUTO_CONF struct conf conf = {0};
	bool has_slurm_key = slurm_key_find_conf(&conf);

	if (has_slurm_key && !slurm_key_needs_munge(&conf)) {
		hook_turn_off(hook, "the cluster uses auth/slurm");
		return;
	}
	buffer_line(hook->current != NULL ? &hook->rejections : &hook->holds,
		    "there is no " KEY_FILE " in /config/munge; mount the cluster's key there%s",
		    has_slurm_key ? ", or set CredType=cred/slurm beside AuthType=auth/slurm" : "");
}

int munge_check(char **argv)
{
	AUTO_BUFFER struct buffer key = {0};
	AUTO_BUFFER struct buffer old_key = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	if (file_read_in(hook.candidate, KEY_FILE, &key) < 0)
		judge_absence(&hook);
	else if (key.length == 0)
		buffer_line(&hook.rejections, KEY_FILE " is empty; munge needs %d bytes or more",
			    SHORTEST_KEY);
	else if (key.length < SHORTEST_KEY)
		buffer_line(&hook.rejections,
			    KEY_FILE " is too short; munge needs %d bytes or more", SHORTEST_KEY);
	else if (hook.current == NULL || (file_read_in(hook.current, KEY_FILE, &old_key) == 0 &&
					  !buffer_equal(&key, &old_key)))
		take_new_key(&hook);
	return hook_conclude(&hook);
}

/* Without this, the node would stay cordoned until the controller next pings it, which it does only
 * every third of SlurmdTimeout. */
int munge_rejoin(char **argv)
{
	(void)argv;
	cordon_release_node(self_name());
	return EXIT_SUCCESS;
}

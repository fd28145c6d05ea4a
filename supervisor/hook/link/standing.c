/* Finding out whether this container runs the controller's config, and saying so. */
#include "hook/link/standing.h"

#include <json-c/json.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "hook/common/bundle.h"
#include "hook/common/fetched.h"
#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/node_settings.h"
#include "hook/common/self.h"
#include "hook/common/slurm_key.h"
#include "hook/link/catch_up.h"
#include "hook/link/protocol.h"
#include "hook/slurm/client/accounting.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/paths.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"

/* The source digest of the config that the daemon was last known to run. */
#define APPLIED_FILE SELF_DIRECTORY "applied"
/* Slurm's view of the node when the service slurm-node was last woken. */
#define TOLD_FILE SELF_DIRECTORY "told"

/* A record: `when` the mounted files were last checked again. */
#define RETRIED_FILE SELF_DIRECTORY "retried"
/* A record: each `controller` that slurmdbd last knew of. */
#define CONTROLLERS_FILE SELF_DIRECTORY "controllers"

enum { SHORT_DIGEST = 8, RETRY_MS = 10000 };

static const char *watch_field(const struct standing *standing, const char *name)
{
	AUTO_FREE char *pointer = string_format("/watch/slurm/%s", name);

	return slurm_query_text(standing->status, pointer);
}

/* Whether the mount has the files that the controller runs. */
static bool has_wanted(const struct standing *standing)
{
	const char *wanted = record_text(&standing->notice, "source");

	return *wanted != '\0' &&
	       strncmp(wanted, watch_field(standing, "wanted"), SHORT_DIGEST) == 0;
}

/* A hold may have been for the controller, and what caused a rejection may have been put right. */
static void retry_held_change(struct standing *standing)
{
	AUTO_BUFFER struct buffer retried = {0};
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};

	/* Each try wakes this service again. */
	state_file_read(IN_RUN_DIR, RETRIED_FILE, &retried);
	if (!standing->has_news && clock_now_ms() < record_get_number(&retried, "when") + RETRY_MS)
		return;
	buffer_free(&retried);
	record_put_number(&retried, "when", clock_now_ms());
	if (state_file_write(IN_RUN_DIR, RETRIED_FILE, &retried, NULL) < 0)
		return;
	record_put(&request, "command", "settle");
	record_put(&request, "name", "slurm");
	control_call(paths_runtime(), &request, 0, &reply);
	json_object_put(standing->status);
	standing->status = init_client_status();
}

static void judge_mounted(struct standing *standing)
{
	const char *wanted = record_text(&standing->notice, "source");
	char source[DIGEST_SIZE];

	if (standing->connected && has_wanted(standing) &&
	    !text_equal(watch_field(standing, "state"), "applied"))
		retry_held_change(standing);
	bundle_source_digest(LIVE_CONF_DIR, source);
	standing->unsettled = text_equal(watch_field(standing, "state"), "applying");
	if (!standing->unsettled)
		state_file_write_line(IN_RUN_DIR, APPLIED_FILE, source, NULL);
	if (!standing->unsettled && (*wanted == '\0' || text_equal(source, wanted))) {
		standing->state = "current";
	} else if (has_wanted(standing) || standing->unsettled) {
		standing->state = text_equal(watch_field(standing, "state"), "rejected") ? "refused"
											 : "behind";
		buffer_add(&standing->reason, watch_field(standing, "reason"));
		standing->again_ms = clock_now_ms() + RETRY_MS;
	} else {
		buffer_add(&standing->reason,
			   "its mounted files are not those that the controller runs");
	}
}

static void judge(struct standing *standing)
{
	if (text_equal(standing->role, "accounting"))
		standing->state = "current";
	else if (file_exists(LIVE_CONF))
		judge_mounted(standing);
	else if (text_equal(standing->role, "compute"))
		catch_up_slurmd(standing);
	else
		catch_up_sackd(standing);
	if (!file_exists(LIVE_CONF) && standing->connected &&
	    text_equal(standing->state, "current"))
		state_file_write_line(IN_RUN_DIR, APPLIED_FILE,
				      record_text(&standing->notice, "source"), NULL);
	buffer_truncate(&standing->reason, MIN(standing->reason.length, LINK_REASON_LIMIT));
}

/* The service slurm-node drains and resumes the node, and has it join again. */
static void inform_agent(const struct standing *standing)
{
	const char *slurm_state = record_text(&standing->notice, "slurm-state");
	/* What the check has missed here it has missed on every node, and they must not all drain.
	 */
	bool unfit = text_equal(standing->state, "refused") &&
		     record_get_number(&standing->notice, "passed") == 0;
	AUTO_BUFFER struct buffer before = {0};
	AUTO_BUFFER struct buffer now = {0};

	/* A node that is catching up stays drained until it has done so. */
	if (unfit && standing->connected)
		state_file_write_line(IN_RUN_DIR, SELF_UNFIT_FILE, buffer_text(&standing->reason),
				      NULL);
	else if (text_equal(standing->state, "current"))
		state_file_remove(IN_RUN_DIR, SELF_UNFIT_FILE);
	if (!text_equal(slurm_state, LINK_IN_SERVICE))
		buffer_printf(&now, "%s%s", slurm_state,
			      record_text(&standing->notice, "slurm-reason"));
	state_file_read(IN_RUN_DIR, SELF_UNFIT_FILE, &now);
	state_file_read(IN_RUN_DIR, TOLD_FILE, &before);
	if (buffer_equal(&before, &now))
		return;
	state_file_write(IN_RUN_DIR, TOLD_FILE, &now, NULL);
	init_client_signal(AGENT_SERVICE, SIGHUP);
}

static void put_digest(struct json_object *json, const char *key, const char *digest)
{
	AUTO_FREE char *start = string_copy_part(digest, SHORT_DIGEST);

	json_put_text(json, key, *start != '\0' ? start : NULL);
}

/* The init's slurm watch has no files in a configless container, and so is always applied. */
static struct json_object *describe_fetched(const struct standing *standing, const char *applied)
{
	struct json_object *watch = json_object_new_object();
	AUTO_FREE char *doubt =
		string_format("the controller cannot be reached, and may have a newer config: %s",
			      record_text(&standing->notice, "lost"));

	put_digest(watch, "wanted", record_text(&standing->notice, "source"));
	put_digest(watch, "applied", applied);
	if (!text_equal(standing->state, "current")) {
		json_put_text(watch, "state",
			      text_equal(standing->state, "refused") ? "rejected" : "applying");
		json_put_text(watch, "reason", standing->reason.data);
	} else if (record_get_number(&standing->notice, "cut-off") != 0) {
		json_put_text(watch, "state", "waiting");
		json_put_text(watch, "reason", doubt);
	}
	return watch;
}

static void write_overlay(const struct standing *standing, const char *name, const char *applied)
{
	const struct buffer *notice = &standing->notice;
	struct json_object *overlay = json_object_new_object(), *node = json_object_new_object(),
			   *watches;
	AUTO_FREE char *path = path_join(paths_runtime(), STATUS_OVERLAY_NAME);
	AUTO_BUFFER struct buffer text = {0};

	json_put_text(node, "name", name);
	json_put_text(node, "state",
		      standing->connected			? standing->state
		      : record_get(notice, LINK_NOTICE) != NULL ? "silent"
								: "unasked");
	json_put_text(node, "reason",
		      !standing->connected	    ? record_get(notice, "lost")
		      : standing->reason.length > 0 ? standing->reason.data
						    : NULL);
	json_put_text(node, "slurmState",
		      standing->connected ? record_get(notice, "slurm-state") : NULL);
	json_put_text(node, "slurmReason",
		      standing->connected ? record_get(notice, "slurm-reason") : NULL);
	json_object_object_add(overlay, "node", node);
	if (!file_exists(LIVE_CONF) && text_equal(watch_field(standing, "state"), "applied")) {
		json_object_object_add(overlay, "watch", watches = json_object_new_object());
		json_object_object_add(watches, "slurm", describe_fetched(standing, applied));
	}
	json_write(overlay, &text);
	json_object_put(overlay);
	file_replace(path, &text, 0644);
}

/* slurmdbd needs no slurm.conf, but it must hear when a key of auth/slurm is replaced. */
static void ask_database_for_controllers(struct standing *standing, struct buffer *record)
{
	AUTO_LIST struct list hosts = {0};
	AUTO_BUFFER struct buffer known = {0};

	accounting_list_controllers(&hosts);
	record_put_list(&known, "controller", &hosts);
	/* After a restart, slurmdbd knows of no controller until that next has something to say. */
	if (hosts.count > 0)
		state_file_write(IN_RUN_DIR, CONTROLLERS_FILE, &known, NULL);
	else
		state_file_read(IN_RUN_DIR, CONTROLLERS_FILE, &known);
	buffer_append(record, known.data, known.length);
	if (!standing->connected)
		standing->again_ms = clock_now_ms() + RETRY_MS;
}

/* A container that has no config yet takes SlurmUser to be the usual one. */
static void describe_controller(struct standing *standing, struct buffer *record)
{
	AUTO_CONF struct conf conf = {0};
	bool by_key = slurm_key_is_used();
	struct controllers controllers;
	const struct passwd *user;

	record_put_number(record, "by-key", by_key);
	if (!endpoint_find_conf(&conf)) {
		if (by_key && text_equal(standing->role, "accounting"))
			ask_database_for_controllers(standing, record);
		return;
	}
	controllers = endpoint_list_controllers(&conf);
	user = getpwnam(conf_get(&conf, "ClusterName") == NULL
				? "slurm"
				: text_or(conf_get(&conf, "SlurmUser"), "root"));
	for (size_t i = 0; i < controllers.count; i++)
		record_put(record, "controller", controllers.items[i].host);
	record_put_number(record, "uid", user != NULL ? user->pw_uid : 0);
}

static void describe_node(struct buffer *record)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};

	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	record_put(record, "host", identity_host());
	record_put(record, "group", settings.group);
	record_put(record, "switches", settings.switch_path);
}

void standing_find(const char *role, bool has_news, struct buffer *record)
{
	struct standing standing = {role, init_client_status(), .has_news = has_news,
				    .state = "behind"};
	bool is_compute = text_equal(role, "compute");
	const char *name = is_compute ? self_name() : identity_host();
	AUTO_FREE char *applied = NULL;

	standing.connected = link_read_notice(&standing.notice);
	if (standing.connected)
		slurm_key_follow(&standing.notice);
	judge(&standing);
	applied = file_read_line_in(paths_runtime(), APPLIED_FILE);
	write_overlay(&standing, name, text_or(applied, ""));
	if (is_compute) {
		inform_agent(&standing);
		describe_node(record);
	}
	describe_controller(&standing, record);
	slurm_key_describe(record);
	record_put(record, "name", name);
	record_put_number(record, "mounted", file_exists(LIVE_CONF));
	record_put(record, "state", standing.state);
	record_put(record, "reason", standing.reason.length > 0 ? standing.reason.data : NULL);
	record_put(record, "applied", applied);
	record_put(record, "unsettled", standing.unsettled ? "" : NULL);
	if (standing.again_ms != 0)
		record_put_number(record, "again", standing.again_ms);
	buffer_append(record, standing.log.data, standing.log.length);
	json_object_put(standing.status);
	buffer_free(&standing.notice);
	buffer_free(&standing.reason);
	buffer_free(&standing.log);
}

/* The `run` and `finally` commands of the slurm-key watch. The controller in control goes to the
 * next stage once every container has reached its own, and the others follow it there. */
#include "hook/auth/rotation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/link_client.h"
#include "hook/common/roster.h"
#include "hook/common/slurm_key.h"
#include "hook/common/standby.h"
#include "hook/slurm/client/accounting.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"
#include "lib/protocol/control.h"
#include "lib/protocol/launch.h"

/* On the volume, followed by a hostname: the position of a controller that stands by. */
#define STANDBY_FILE "slurm-key/at-"
/* IN_RUN_DIR: the position at which all containers have been `since` that time of day. */
#define AGREED_FILE "slurm-key-agreed"
#define SERVICE "slurm-auth"

enum {
	LINK_TIMEOUT_MS = 3000,
	/* So that containers that are reconnecting are counted, and old credentials are used up. */
	SWITCH_PAUSE_S = 5,
	DROP_PAUSE_S = 10,
	QUICK_POLLS_S = 60,
	JOB_POLL_S = 30,
};

int key_reload_controller(char **argv)
{
	(void)argv;
	return slurm_key_is_used() ? standby_reload_controller("keys") : EXIT_SUCCESS;
}

static bool has_reached(const struct buffer *other, const struct buffer *own)
{
	return text_equal(record_get(other, "key"), record_get(own, "key")) &&
	       record_get_number(other, "key-stage") >= record_get_number(own, "key-stage");
}

static void list_late_standbys(const struct buffer *own, struct list *late)
{
	AUTO_FREE char *directory = volume_path(LOCK_VOLUME_DIRECTORY);
	AUTO_LIST struct list names = {0};

	directory_list(directory, &names);
	FOR_EACH(const char, name, &names) {
		const char *host =
			strchr(name, '@') != NULL ? strchr(name, '@') + 1 : identity_host();
		AUTO_FREE char *lock = path_join(directory, name);
		AUTO_FREE char *file = string_format(STANDBY_FILE "%s", host);
		AUTO_BUFFER struct buffer position = {0};

		state_file_read(ON_VOLUME, file, &position);
		if (!text_equal(host, identity_host()) && lock_is_held(lock) &&
		    !has_reached(&position, own))
			list_add(late, host);
	}
}

static void list_late(const struct buffer *own, struct list *late)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};
	AUTO_BUFFER struct buffer member = {0};
	AUTO_CONF struct conf conf = {0};
	bool has_accounting = false;

	record_put(&request, "kind", "keys");
	if (link_call(&request, LINK_TIMEOUT_MS, &reply) < 0 ||
	    record_get(&reply, "has-nodes") == NULL)
		list_add(late, "the services " LINK_SERVICE " and " ROSTER_WATCH);
	for (size_t offset = 0; record_next_section(&reply, LINK_NODE, &offset, &member);) {
		has_accounting |= text_equal(record_get(&member, "role"), "accounting");
		if (!has_reached(&member, own))
			list_add(late, record_get(&member, LINK_NODE));
	}
	if (!has_accounting && conf_read_live(&conf, NULL) == 0 && accounting_is_on(&conf))
		list_add(late, "slurmdbd");
	list_late_standbys(own, late);
}

/* Returns since when nobody has been late. */
static int64_t note_agreement(const struct buffer *own, bool agreed)
{
	AUTO_BUFFER struct buffer record = {0};

	if (agreed && state_file_read(IN_RUN_DIR, AGREED_FILE, &record) &&
	    has_reached(&record, own) && has_reached(own, &record))
		return record_get_number(&record, "since");
	buffer_copy(&record, own);
	record_put_number(&record, "since", time(NULL));
	if (agreed)
		state_file_write(IN_RUN_DIR, AGREED_FILE, &record, NULL);
	else
		state_file_remove(IN_RUN_DIR, AGREED_FILE);
	return time(NULL);
}

/* A job that manages its own steps signs their credentials with the keys that it has started with.
 * Listing all jobs is slow, so after a while it is done less often. */
static void list_late_jobs(int64_t since_s, struct list *late)
{
	AUTO_LIST struct list ids = {0};

	if (jobs_query_step_managers(&ids, since_s) != SLURM_ANSWERED)
		list_add(late, "slurmctld");
	FOR_EACH(const char, id, &ids)
		list_adopt(late, string_format("the end of job %s", id));
}

static void say(const char *note)
{
	if (init_client_tell(SERVICE, LAUNCH_NOTE, note) && note != NULL)
		puts(note);
}

/* The init runs one step of a watch at a time, so the check starts when this command has ended. */
static void request_check(void)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};

	record_put(&request, "command", "apply");
	record_put(&request, "name", SLURM_KEY_WATCH);
	control_call(paths_runtime(), &request, 1, &reply);
}

static void lead(const struct buffer *own)
{
	int64_t stage = record_get_number(own, "key-stage"), since_s, waited_s;
	AUTO_LIST struct list late = {0};
	AUTO_BUFFER struct buffer next = {0};
	AUTO_FREE char *names = NULL;
	AUTO_FREE char *note = NULL;

	list_late(own, &late);
	since_s = note_agreement(own, late.count == 0);
	waited_s = time(NULL) - since_s;
	if (late.count == 0 && waited_s < (stage == STAGE_ADDED ? SWITCH_PAUSE_S : DROP_PAUSE_S))
		return;
	if (late.count == 0 && stage == STAGE_SWITCHED) {
		if (waited_s > QUICK_POLLS_S && waited_s % JOB_POLL_S > SWITCH_PAUSE_S)
			return;
		list_late_jobs(since_s, &late);
	}
	names = list_summary(&late);
	note = string_format(
		"%s waits for %s; to go on anyway: slurm-init apply --force " SLURM_KEY_WATCH,
		stage == STAGE_ADDED ? "the switch to the new key" : "dropping the old key", names);
	say(late.count > 0 ? note : NULL);
	record_put(&next, "key", record_get(own, "key"));
	record_put_number(&next, "key-stage", stage + 1);
	if (late.count == 0 && slurm_key_aim_at(&next))
		request_check();
}

static void advance_controller(const struct buffer *own)
{
	AUTO_FREE char *own_file = string_format(STANDBY_FILE "%s", identity_host());
	AUTO_BUFFER struct buffer position = {0};

	if (standby_holds_lock()) {
		state_file_write(ON_VOLUME, ROTATION_POSITION_FILE, own, NULL);
		if (record_get_number(own, "key-stage") < STAGE_ALONE)
			lead(own);
		else
			say(NULL);
		return;
	}
	slurm_key_describe(&position);
	state_file_write(ON_VOLUME, own_file, &position, NULL);
	buffer_free(&position);
	state_file_read(ON_VOLUME, ROTATION_POSITION_FILE, &position);
	if (slurm_key_aim_at(&position))
		request_check();
}

/* It asks to be run again until the old key is dropped. On a node, slurm-link does the rest. */
int key_advance(char **argv)
{
	AUTO_BUFFER struct buffer own = {0};
	AUTO_FREE char *reached = NULL;
	struct hook hook;

	(void)argv;
	if (!file_exists(SLURM_KEY_FILE))
		return EXIT_SUCCESS;
	hook_begin(&hook);
	reached = hook_beside(hook.candidate, SLURM_KEY_REACHED_NOTE);
	if (file_write_text(reached, "", 0644) < 0) {
		printf("cannot write %s: %m\n", reached);
		return EXIT_FAILURE;
	}
	link_wake();
	slurm_key_announce(&own);
	if (!hook_is_role(&hook, CONTROLLER_ROLE))
		return EXIT_SUCCESS;
	advance_controller(&own);
	return record_get_number(&own, "key-stage") < STAGE_ALONE ? VERDICT_HOLD : EXIT_SUCCESS;
}

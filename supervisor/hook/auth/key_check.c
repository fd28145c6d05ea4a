/* The check of the slurm-key watch. It writes the slurm.jwks that the daemons read: the mounted
 * keys, and for as long as a change lasts the old ones too. */
#include <time.h>

#include "hook/auth/rotation.h"
#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/keyring.h"
#include "hook/common/slurm_key.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

/* The generated file lists each key twice, and the old keys too. */
enum { MOST_MOUNTED_KEYS = 64 };

struct plan {
	struct keyring new, old;
	char name[KEYRING_MAC_SIZE]; /* of the new one */
	int64_t stage;
};

/* Returns false unless the position is about the new keys. */
static bool take_position(struct plan *plan, const struct buffer *position)
{
	AUTO_BUFFER struct buffer old = {0};

	if (!text_equal(record_get(position, "key"), plan->name))
		return false;
	plan->stage = record_get_number(position, "key-stage");
	if (plan->old.count == 0 &&
	    keyring_decrypt(&plan->new, record_text(position, "key-old"), &old))
		keyring_parse(&plan->old, &old, NULL);
	return true;
}

/* A controller that starts in the middle of a change finds the old keys on its volume. */
static void choose_stage(const struct hook *hook, struct plan *plan)
{
	AUTO_FREE char *path =
		hook->current != NULL ? hook_beside(hook->current, SLURM_KEY_POSITION_NOTE) : NULL;
	AUTO_BUFFER struct buffer position = {0};
	AUTO_BUFFER struct buffer goal = {0};

	plan->stage = STAGE_ALONE;
	if (path == NULL || file_read(path, &position) < 0) {
		if (hook_is_role(hook, "controller") && !hook->offline &&
		    state_file_read(ON_VOLUME, ROTATION_POSITION_FILE, &position))
			take_position(plan, &position);
	} else if (!take_position(plan, &position)) {
		plan->stage = STAGE_ADDED;
		if (hook->offline || slurm_key_is_used())
			keyring_read(&plan->old, hook->current, NULL);
	} else if (hook->force) {
		plan->stage++;
	} else if (!hook->dry_run && state_file_read(IN_RUN_DIR, SLURM_KEY_GOAL_FILE, &goal)) {
		take_position(plan, &goal);
	}
	if (!hook->dry_run && !hook->offline)
		state_file_remove(IN_RUN_DIR, SLURM_KEY_GOAL_FILE);
	if (plan->old.count == 0 || plan->stage >= STAGE_ALONE) {
		plan->stage = STAGE_ALONE;
		keyring_free(&plan->old);
	}
}

static void write_position(struct hook *hook, const struct plan *plan)
{
	AUTO_FREE char *path = hook_beside(hook->candidate, SLURM_KEY_POSITION_NOTE);
	AUTO_BUFFER struct buffer position = {0};
	AUTO_BUFFER struct buffer old = {0};
	AUTO_FREE char *encrypted = NULL;

	if (plan->old.count > 0) {
		keyring_render(&plan->old, &(struct keyring){0}, &old);
		encrypted = keyring_encrypt(&plan->new, &old);
	}
	record_put(&position, "key", plan->name);
	record_put_number(&position, "key-stage", plan->stage);
	record_put(&position, "key-old", encrypted);
	if (file_write(path, position.data, position.length, 0644) < 0)
		buffer_line(&hook->rejections, "cannot write %s: %m", path);
}

static void write_keys(struct hook *hook, const struct plan *plan)
{
	static const char *const notes[] = {
		[STAGE_ADDED] =
			"the new key is added, and the old one signs until every container has it",
		[STAGE_SWITCHED] = "the new key signs, and the old one is still accepted",
		[STAGE_ALONE] = "only the mounted key is accepted",
	};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer live = {0};

	keyring_render(plan->stage == STAGE_ADDED ? &plan->old : &plan->new,
		       plan->stage == STAGE_ADDED ? &plan->new : &plan->old, &text);
	hook_turn_off(hook, NULL);
	hook_write(hook, path_name(SLURM_KEY_FILE), text.data, 0600);
	write_position(hook, plan);
	buffer_line(&hook->notes, "%s", notes[plan->stage]);
	/* With no keys before, the service slurm-auth starts, and no daemon uses them yet. */
	if (hook->current == NULL ||
	    (file_read_in(hook->current, path_name(SLURM_KEY_FILE), &live) == 0 &&
	     !buffer_equal(&live, &text)))
		hook_require(hook, VERDICT_APPLY);
}

/* A cluster on munge has no use for the files, so a fault in them must not keep it from starting.
 */
static void judge_unusable(struct hook *hook, const struct buffer *fault)
{
	AUTO_CONF struct conf conf = {0};

	if (hook->offline ? fault->length == 0 : !slurm_key_find_conf(&conf))
		hook_turn_off(hook, fault->data);
	else if (fault->length > 0)
		buffer_line(&hook->rejections, "%s", fault->data);
	else
		buffer_line(hook->current != NULL ? &hook->rejections : &hook->holds,
			    "auth/slurm needs a slurm.key or a slurm.jwks in /config/slurm");
}

int key_check(char **argv)
{
	static struct plan plan;
	AUTO_BUFFER struct buffer fault = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	if (keyring_read(&plan.new, hook.candidate, &fault) == 0 && plan.new.count > 0 &&
	    plan.new.items->expires_s != 0 && plan.new.items->expires_s < time(NULL))
		buffer_line(&fault, "slurm.jwks: the key that would sign has expired");
	if (plan.new.count > MOST_MOUNTED_KEYS)
		buffer_line(&fault, "slurm.jwks has more than %d keys", MOST_MOUNTED_KEYS);
	if (fault.length > 0 || plan.new.count == 0) {
		judge_unusable(&hook, &fault);
	} else {
		keyring_name(&plan.new, plan.name);
		choose_stage(&hook, &plan);
		write_keys(&hook, &plan);
	}
	return hook_conclude(&hook);
}

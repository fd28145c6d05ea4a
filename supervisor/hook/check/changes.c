/* Which settings differ between two configs, and whether that takes a reconfigure or a restart. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "hook/check/review.h"
#include "hook/common/commands.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

bool changes_need_force(const char *name)
{
	const struct key *key = keys_find(name);

	return key != NULL && key->guard == GUARD_FORCE;
}

bool changes_class(const struct review *review, enum key_class class)
{
	for (size_t i = 0; i < review->changes.count; i++) {
		const struct difference *change = &review->changes.items[i];

		/* A whole record, or the order of records, stands for attributes of every class. */
		if (change->class == class ||
		    (change->key == NULL && strcmp(change->file, SLURM_CONF) == 0))
			return true;
	}
	return false;
}

static void compare_guarded(struct review *review, const struct key *key)
{
	struct hook *hook = review->hook;
	const struct conf *now = &review->now.conf, *next = &review->next.conf;
	AUTO_FREE char *before = keys_effective(key->name, keys_value(now, key->name));
	AUTO_FREE char *after = keys_effective(key->name, keys_value(next, key->name));
	/* Messages use the spelling that the operator does. */
	const struct conf *setter = keys_line(next, key->name) != NULL ? next : now;

	if (strcmp(before, after) == 0)
		return;
	list_add(&review->guarded, conf_find(setter, key->name) == NULL && key->old_name != NULL
					   ? key->old_name
					   : key->name);
	if (key->guard == GUARD_FORCE && hook_is_role(hook, "controller"))
		conf_say(keys_line(next, key->name), &hook->holds,
			 "%s changes from %s to %s, which only a forced change may do; the "
			 "state is then backed up and kept",
			 key->name, before, after);
}

/* The note names the keys and records of slurm.conf, and the other files. */
static void note_changes(const struct review *review)
{
	struct hook *hook = review->hook;
	bool acts = hook_is_role(hook, "controller") || hook_is_role(hook, "compute");
	AUTO_LIST struct list changed = {0};
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; i < review->changes.count; i++) {
		const struct difference *change = &review->changes.items[i];

		if (strcmp(change->file, SLURM_CONF) != 0)
			list_add(&changed, change->file);
		else if (change->record != NULL)
			list_add(&changed, change->record);
		else
			list_adopt(&changed, diff_name(change));
	}
	list_sort_unique(&changed);
	names = list_summary(review->guarded.count > 0 ? &review->guarded : &changed);
	if (*names != '\0')
		buffer_line(&hook->notes, "%s %s",
			    !acts			? "changes"
			    : review->guarded.count > 0 ? "restart, for"
							: "reconfigure, for",
			    names);
	else
		buffer_line(&hook->notes,
			    hook->push ? "pushed again on request" : "no setting changes");
}

void changes_decide(struct review *review)
{
	struct hook *hook = review->hook;

	if (!review->has_now) {
		/* slurmd has been configless, or a hand edit has left nothing to compare with. */
		hook_require(hook, hook->current != NULL ? VERDICT_RESTART : VERDICT_APPLY);
		return;
	}
	diff_confs(&review->changes, SLURM_CONF, &review->now.conf, &review->next.conf);
	diff_other_files(&review->changes, review->now.directory, review->next.directory);
	for (size_t i = 0; i < review->changes.count; i++) {
		const struct difference *change = &review->changes.items[i];

		review->needs_rehearsal |= change->class != KEY_HARMLESS;
		if (change->row != NULL && change->row->guard != GUARD_NONE)
			compare_guarded(review, change->row);
	}
	if (review->guarded.count > 0)
		hook_require(hook, VERDICT_RESTART);
	else if (review->changes.count > 0 || hook->push)
		hook_require(hook, VERDICT_APPLY);
	note_changes(review);
}

int changes_print_keys(char **argv)
{
	AUTO_BUFFER struct buffer text = {0};

	(void)argv;
	keys_print(&text);
	return fputs(text.data, stdout) == EOF || fflush(stdout) == EOF;
}

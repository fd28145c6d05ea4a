/* Which settings differ between two configs, and whether that takes a reconfigure or a restart. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "hook/check/review.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum guard { GUARD_IDLE, GUARD_FORCE };

/* Keys that cut nodes, clients or jobs off when they change under them. */
static const struct guarded_key {
	const char *key;
	const char *usual;
	enum guard guard;
	bool plugin;
} guarded_keys[] = {
	{"ClusterName", "", GUARD_FORCE, false},
	{"StateSaveLocation", "/var/spool", GUARD_FORCE, false},
	{"SlurmctldPort", "6817", GUARD_IDLE, false},
	{"SlurmdPort", "6818", GUARD_IDLE, false},
	{"SlurmdSpoolDir", "/var/spool/slurmd", GUARD_IDLE, false},
	{"SlurmUser", "root", GUARD_IDLE, false},
	{"SlurmdUser", "root", GUARD_IDLE, false},
	{"AuthType", "munge", GUARD_IDLE, true},
	{"CredType", "munge", GUARD_IDLE, true},
	{"SelectType", "cons_tres", GUARD_IDLE, true},
	{"SwitchType", "none", GUARD_IDLE, true},
	{"JobAcctGatherType", "none", GUARD_IDLE, true},
	{"JobContainerType", "none", GUARD_IDLE, true},
};

static const struct guarded_key *find_guard(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(guarded_keys); i++)
		if (strcasecmp(key, guarded_keys[i].key) == 0)
			return &guarded_keys[i];
	return NULL;
}

bool changes_need_force(const char *key)
{
	return find_guard(key) != NULL && find_guard(key)->guard == GUARD_FORCE;
}

static void add_lower(struct buffer *out, const char *text)
{
	for (; *text != '\0'; text++)
		buffer_append(out, &(char){(char)tolower((unsigned char)*text)}, 1);
}

char *changes_effective(const char *key, const char *value)
{
	const struct guarded_key *guard = find_guard(key);
	struct buffer out = {0};

	if (value == NULL || strcmp(value, "(null)") == 0)
		value = guard->usual;
	if (guard->plugin || strcmp(guard->key, "ClusterName") == 0)
		add_lower(&out, path_name(value));
	/* scontrol shows a user as "slurm(401)". */
	else
		for (; *value != '\0' && *value != '('; value++)
			if (*value != '/' || (value[1] != '/' && value[1] != '\0'))
				buffer_append(&out, value, 1);
	return buffer_take(&out);
}

/* Settings in a form that leaves out spacing and the letter case of keys. */
struct normalised {
	struct list texts;
	struct list names; /* of each, for messages: "MinJobAge" or "NodeName=n1" */
};

static void add_normalised(struct normalised *out, const struct pair *first, size_t count)
{
	bool record = conf_key_opens_record(first->key);
	struct buffer text = {0};

	for (size_t i = 0; i < count; i++) {
		add_lower(&text, first[i].key);
		buffer_printf(&text, "=%s\n", first[i].value);
	}
	list_adopt(&out->texts, buffer_take(&text));
	list_adopt(&out->names, string_format("%s%s%s", first->key, record ? "=" : "",
					      record ? first->value : ""));
}

/* Collects the settings that are in effect, and apart from them the records, whose order matters.
 */
static void collect(const struct conf *conf, bool all_records, struct normalised *settings,
		    struct normalised *records)
{
	AUTO_LIST struct list seen = {0};

	for (size_t i = conf->count; i-- > 0;) {
		const struct conf_line *line = &conf->lines[i];
		const struct pair *record = all_records ? line->pairs : conf_line_record(line);
		size_t head = line->count > 0 ? (size_t)(record - line->pairs) : 0;

		if (head < line->count)
			add_normalised(records, record, line->count - head);
		for (size_t j = head; j-- > 0;) {
			AUTO_BUFFER struct buffer key = {0};

			add_lower(&key, line->pairs[j].key);
			if (keys_is_repeatable(key.data))
				add_normalised(records, &line->pairs[j], 1);
			else if (!list_has(&seen, key.data))
				add_normalised(settings, &line->pairs[j], 1);
			list_add_once(&seen, key.data);
		}
	}
}

static void add_missing(const struct normalised *these, const struct normalised *others,
			struct list *changed)
{
	AUTO_LIST struct list sorted = {0};

	list_extend(&sorted, &others->texts);
	list_sort(&sorted);
	for (size_t i = these->texts.count; i-- > 0;)
		if (!list_sorted_has(&sorted, these->texts.items[i]))
			list_add(changed, these->names.items[i]);
}

/* Frees both. */
static void compare(struct normalised *before, struct normalised *after, bool ordered,
		    struct list *changed)
{
	size_t found = changed->count;
	bool same_order = before->texts.count == after->texts.count;

	add_missing(after, before, changed);
	add_missing(before, after, changed);
	for (size_t i = 0; same_order && i < after->texts.count; i++)
		same_order = strcmp(before->texts.items[i], after->texts.items[i]) == 0;
	if (ordered && !same_order && changed->count == found)
		list_add(changed, "the order of lines");
	list_free(&before->texts);
	list_free(&before->names);
	list_free(&after->texts);
	list_free(&after->names);
}

static void compare_confs(const struct conf *before, const struct conf *after, bool all_records,
			  struct list *changed)
{
	struct normalised old_settings = {0}, old_records = {0}, new_settings = {0},
			  new_records = {0};

	collect(before, all_records, &old_settings, &old_records);
	collect(after, all_records, &new_settings, &new_records);
	compare(&old_settings, &new_settings, false, changed);
	compare(&old_records, &new_records, true, changed);
}

static bool companion_differs(const struct review *review, const char *name)
{
	AUTO_CONF struct conf before = {0};
	AUTO_CONF struct conf after = {0};
	AUTO_LIST struct list changed = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	int had = conf_read(&before, review->now.directory, name, &ignored);

	if (had != conf_read(&after, review->next.directory, name, &ignored))
		return true;
	compare_confs(&before, &after, true, &changed);
	return changed.count > 0;
}

static bool bytes_differ(const struct review *review, const char *name)
{
	AUTO_FREE char *old_path = path_join(review->now.directory, name);
	AUTO_FREE char *new_path = path_join(review->next.directory, name);
	AUTO_BUFFER struct buffer before = {0};
	AUTO_BUFFER struct buffer after = {0};

	return file_read(old_path, &before) != file_read(new_path, &after) ||
	       !buffer_equal(&before, &after);
}

/* Other files need no reconfigure: an included file is already merged into its parent, and a script
 * is read when it is run. */
static bool is_read_by_daemons(const char *name)
{
	return text_starts(name, "plugstack.conf") || text_ends(name, ".lua") ||
	       text_ends(name, ".key") || text_ends(name, ".jwks") || text_ends(name, ".yaml") ||
	       text_starts(name, "jwt/");
}

static void compare_files(const struct review *review, struct list *changed)
{
	AUTO_LIST struct list names = {0};

	tree_list(review->now.directory, &names);
	tree_list(review->next.directory, &names);
	list_sort_unique(&names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (render_is_companion(name)
			    ? companion_differs(review, name)
			    : is_read_by_daemons(name) && bytes_differ(review, name))
			list_add(changed, name);
	}
}

static void compare_guarded(struct review *review, const struct list *changed)
{
	struct hook *hook = review->hook;

	for (size_t i = 0; i < COUNT_OF(guarded_keys); i++) {
		const char *key = guarded_keys[i].key;
		AUTO_FREE char *before = changes_effective(key, conf_get(&review->now.conf, key));
		AUTO_FREE char *after = changes_effective(key, conf_get(&review->next.conf, key));

		if (strcmp(before, after) == 0)
			continue;
		list_add(&review->guarded, key);
		if (guarded_keys[i].guard == GUARD_FORCE && hook_is_role(hook, "controller"))
			conf_say(conf_find(&review->next.conf, key), &hook->holds,
				 "%s changes from %s to %s, which only a forced change may do; the "
				 "state is then backed up and carried over",
				 key, before, after);
	}
	if (list_has(changed, "slurm.key"))
		list_add(&review->guarded, "slurm.key");
}

void changes_decide(struct review *review)
{
	struct hook *hook = review->hook;
	AUTO_LIST struct list changed = {0};
	AUTO_FREE char *names = NULL;
	bool acts = hook_is_role(hook, "controller") || hook_is_role(hook, "compute");

	if (!review->has_now) {
		/* slurmd has been configless, or a hand edit has left nothing to compare with. */
		hook_require(hook, hook->current != NULL ? VERDICT_RESTART : VERDICT_APPLY);
		return;
	}
	compare_confs(&review->now.conf, &review->next.conf, false, &changed);
	compare_files(review, &changed);
	compare_guarded(review, &changed);
	if (review->guarded.count > 0)
		hook_require(hook, VERDICT_RESTART);
	else if (changed.count > 0 || hook->push)
		hook_require(hook, VERDICT_APPLY);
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

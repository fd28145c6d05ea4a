/* Makes the history's entry for one outcome: what changed, and the files, without their secrets. */
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hook/common/commands.h"
#include "hook/history/journal.h"
#include "hook/slurm/conf/diff.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/history.h"
#include "lib/stage/generation.h"

#define SECRET_WORDS "pass passwd password secret token authtok _key apikey k_g"
#define TENANT_FILE "extra.conf"

enum { MOST_FILE_BYTES = 1 << 20, MOST_CHANGES = 200 };

/* A watch's mounted files in one generation. */
struct side {
	char *directory; /* NULL if there is no such generation */
	struct fileset set;
};

static void side_read(struct side *side, const char *variable, const char *watch)
{
	const char *files = getenv(variable);
	AUTO_FREE char *generation = files != NULL && *files != '\0' ? path_parent(files) : NULL;

	if (generation == NULL)
		return;
	side->directory = generation_source(generation, watch);
	fileset_read(&side->set, side->directory);
}

/* Any file may have a password in it, as slurm.conf has in JobCompPass or in a URL. */
static char *hide_secrets(const char *text)
{
	AUTO_LIST struct list words = {0};
	AUTO_CONF struct conf conf = {0};
	struct buffer clean = {0};

	list_split(&words, SECRET_WORDS, " ");
	conf_append(&conf, "", 1, text);
	for (size_t i = 0; i < conf.count; i++) {
		const char *line = conf.lines[i].text, *url = strstr(line, "://");
		const struct buffer content = {.data = conf.lines[i].text, .length = strlen(line)};
		bool secret = text_has_secret(&content, &words) ||
			      (url != NULL && strchr(url, '@') != NULL);

		buffer_printf(&clean, "%s\n",
			      secret ? "# (a line that may have a secret is hidden)" : line);
	}
	return buffer_take(&clean);
}

/* A file that is secret, binary or too large is null. */
static struct json_object *list_files(const struct fileset *set, const struct list *secrets)
{
	struct json_object *files = json_object_new_object();
	size_t bytes = 0;

	for (const struct file *file = set->files; file < set->files + set->count; file++) {
		AUTO_FREE char *text = NULL;

		if (text_equal(file->path, DIGEST_FILE))
			continue;
		if (!list_has(secrets, file->path) &&
		    bytes + file->content.length <= MOST_FILE_BYTES &&
		    strlen(buffer_text(&file->content)) == file->content.length) {
			bytes += file->content.length;
			text = hide_secrets(buffer_text(&file->content));
		}
		json_object_object_add(files, file->path,
				       text != NULL ? json_new_text(text) : NULL);
	}
	return files;
}

static void add_change(struct json_object *changes, const struct difference *difference)
{
	struct json_object *change;

	if (json_object_array_length(changes) == MOST_CHANGES)
		return;
	change = json_object_new_object();
	json_put_text(change, "file", difference->file);
	json_put_text(change, "record", difference->record);
	json_put_text(change, "key", difference->key);
	json_put_text(change, "old", difference->before);
	json_put_text(change, "new", difference->after);
	json_object_array_add(changes, change);
}

/* `read` gets the names of the files whose keys were compared. */
static void compare_keys(const char *name, const struct side *before, const struct side *after,
			 struct diff *diff, struct list *read)
{
	AUTO_CONF struct conf old = {0};
	AUTO_CONF struct conf new = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	size_t count = diff->count;

	conf_read(&old, before->directory, name, &ignored);
	conf_read(&new, after->directory, name, &ignored);
	diff_confs(diff, text_equal(name, TENANT_FILE) ? SLURM_CONF : name, &old, &new);
	for (size_t i = count; i < diff->count; i++)
		string_replace(&diff->items[i].file, name);
	for (size_t i = 0; diff->count > count && i < old.count + new.count; i++)
		list_add_once(read,
			      i < old.count ? old.lines[i].file : new.lines[i - old.count].file);
}

static struct json_object *list_changes(const struct side *before, const struct side *after,
					bool is_slurm, const struct list *secrets)
{
	struct json_object *changes = json_object_new_array();
	AUTO_DIFF struct diff diff = {0};
	AUTO_LIST struct list names = {0};
	AUTO_LIST struct list read = {0};

	if (before->directory == NULL || after->directory == NULL)
		return changes;
	tree_list(before->directory, &names);
	tree_list(after->directory, &names);
	list_sort_unique(&names);
	for (size_t i = 0; is_slurm && i < names.count; i++) {
		const char *name = names.items[i];

		if ((text_equal(name, SLURM_CONF) || text_equal(name, TENANT_FILE) ||
		     keys_is_companion(name)) &&
		    !list_has(secrets, name))
			compare_keys(name, before, after, &diff, &read);
	}
	for (size_t i = 0; i < diff.count; i++)
		add_change(changes, &diff.items[i]);
	for (size_t i = 0; i < names.count; i++) {
		const struct file *old = fileset_find(&before->set, names.items[i]);
		const struct file *new = fileset_find(&after->set, names.items[i]);

		if (!text_equal(names.items[i], DIGEST_FILE) && !list_has(&read, names.items[i]) &&
		    (old == NULL || new == NULL || !buffer_equal(&old->content, &new->content)))
			add_change(changes, &(struct difference){.file = names.items[i]});
	}
	return changes;
}

/* A container that starts again on the same files has changed nothing. */
static bool repeats_last_entry(const char *role, const char *watch, struct json_object *entry)
{
	AUTO_LIST struct list paths = {0};
	struct json_object *last;
	bool same;

	if (journal_list(role, watch, &paths) < 0 || paths.count == 0)
		return false;
	last = json_object_from_file(paths.items[paths.count - 1]);
	same = json_object_equal(json_object_object_get(last, "files"),
				 json_object_object_get(entry, "files")) &&
	       text_equal(json_get_text(last, "verdict", NULL),
			  json_get_text(entry, "verdict", NULL));
	json_object_put(last);
	return same;
}

static void put_time(struct json_object *entry, const char *time_ns)
{
	time_t seconds = strtoll(time_ns, NULL, 10) / 1000000000;
	char text[32];
	struct tm parts;

	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&seconds, &parts));
	json_put_text(entry, "time", text);
}

int history_record(char **argv)
{
	const char *role = getenv(ENV_ROLE), *watch = getenv(ENV_WATCH);
	struct side before = {0}, after = {0};
	AUTO_LIST struct list secrets = {0};
	struct json_object *entry;
	size_t count = 0;

	while (argv[count] != NULL)
		count++;
	if (count < HISTORY_SECRETS || role == NULL || watch == NULL)
		return EXIT_FAILURE;
	list_extend(&secrets, &(struct list){argv + HISTORY_SECRETS, count - HISTORY_SECRETS});
	side_read(&before, ENV_CURRENT, watch);
	side_read(&after, ENV_CANDIDATE, watch);
	entry = json_object_new_object();
	put_time(entry, argv[HISTORY_TIME]);
	json_put_text(entry, "watch", watch);
	json_put_text(entry, "digest", argv[HISTORY_DIGEST]);
	json_put_text(entry, "verdict", argv[HISTORY_VERDICT]);
	json_put_text(entry, "reason", argv[HISTORY_REASON]);
	json_object_object_add(
		entry, "changes",
		list_changes(&before, &after, text_equal(argv[HISTORY_BASE], "slurm"), &secrets));
	json_object_object_add(entry, "files", list_files(&after.set, &secrets));
	if (before.set.count > 0 || !repeats_last_entry(role, watch, entry))
		journal_add(role, watch, argv[HISTORY_TIME], entry);
	json_object_put(entry);
	fileset_free(&before.set);
	fileset_free(&after.set);
	free(before.directory);
	free(after.directory);
	return EXIT_SUCCESS;
}

/* Comparing Slurm's files, setting by setting. */
#include "hook/slurm/conf/diff.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

/* A Key=Value, or a record with its attributes. It points into the conf. */
struct setting {
	const char *name; /* in the table's spelling */
	const struct key *row;
	const struct pair *pair;
	size_t attributes; /* how many pairs after `pair` belong to it */
	size_t position;   /* in the file */
	bool is_record;
};

struct settings {
	struct setting *items;
	size_t count;
};

struct comparison {
	struct diff *diff;
	const char *file;
	const struct setting *record; /* whose attributes are being compared, or NULL */
	/* For each record of the old file, by position: 1 + its position in the new, or 0. */
	size_t *moved_to;
};

static void settings_free(struct settings *settings)
{
	free(settings->items);
}

#define AUTO_SETTINGS __attribute__((cleanup(settings_free)))

static void add_pairs(const struct comparison *comparison, const struct pair *pairs, size_t count,
		      struct settings *settings)
{
	const char *record = comparison->record != NULL ? comparison->record->name : NULL;

	for (size_t i = 0; i < count; i++) {
		const struct key *row = keys_find_in(comparison->file, record, pairs[i].key);
		struct setting setting = {
			.name = row != NULL ? row->name : pairs[i].key,
			.row = row,
			.pair = &pairs[i],
			.position = settings->count,
			.is_record = record == NULL && row != NULL && row->opens_record,
		};

		setting.attributes = setting.is_record ? count - i - 1 : 0;
		i += setting.attributes;
		*ARRAY_PUSH(settings->items, settings->count) = setting;
	}
}

static int compare_names(const struct setting *a, const struct setting *b)
{
	int order = strcasecmp(a->name, b->name);

	return order != 0 || !a->is_record ? order : strcmp(a->pair->value, b->pair->value);
}

static int compare_settings(const void *left, const void *right)
{
	const struct setting *a = left, *b = right;
	int order = compare_names(a, b);

	return order != 0 ? order : a->position < b->position ? -1 : 1;
}

/* Takes the settings of one name from *index on, and returns the value that Slurm uses. A key with
 * no row may be one that repeats. */
static char *take_value(const struct settings *settings, size_t *index)
{
	const struct setting *first = &settings->items[*index];
	bool repeats = first->row == NULL || first->row->repeats;
	bool has_present_spelling = false;
	struct buffer value = {0};

	for (; *index < settings->count && compare_names(first, &settings->items[*index]) == 0;
	     ++*index) {
		const struct pair *pair = settings->items[*index].pair;
		bool is_present_spelling = strcasecmp(pair->key, first->name) == 0;

		if (has_present_spelling && !is_present_spelling)
			continue;
		has_present_spelling = is_present_spelling;
		if (!repeats)
			buffer_free(&value);
		buffer_printf(&value, "%s%s", value.length > 0 ? " " : "", pair->value);
	}
	return buffer_take(&value);
}

/* A key with no row may be a misspelt secret, and a URL may hold a password. */
static const char *shown(const struct key *row, const char *value)
{
	const char *url = value != NULL ? strstr(value, "://") : NULL;

	if (value != NULL && (row == NULL || row->secret || (url != NULL && strchr(url, '@'))))
		return DIFF_HIDDEN;
	return value;
}

static struct difference *add_difference(struct diff *diff, const char *file,
					 const struct setting *record, const struct key *row)
{
	struct difference *difference = ARRAY_PUSH(diff->items, diff->count);

	difference->file = string_copy(file);
	if (record != NULL)
		difference->record = string_format("%s=%s", record->name, record->pair->value);
	difference->row = row;
	difference->class = row != NULL ? row->class : KEY_STATE;
	return difference;
}

static void add_whole_record(const struct comparison *comparison, const struct setting *record,
			     bool is_new)
{
	struct difference *difference =
		add_difference(comparison->diff, comparison->file, record, record->row);
	struct buffer text = {0};

	for (size_t i = 1; i <= record->attributes; i++) {
		const struct pair *pair = &record->pair[i];

		buffer_printf(&text, "%s%s=%s", i > 1 ? " " : "", pair->key,
			      shown(keys_find_in(comparison->file, record->name, pair->key),
				    pair->value));
	}
	*(is_new ? &difference->after : &difference->before) = buffer_take(&text);
}

static void compare(const struct comparison *comparison, struct settings *before,
		    struct settings *after);

/* Either record may be NULL. */
static void compare_records(const struct comparison *outer, const struct setting *before,
			    const struct setting *after)
{
	const struct comparison comparison = {outer->diff, outer->file, after, NULL};
	AUTO_SETTINGS struct settings old_attributes = {0};
	AUTO_SETTINGS struct settings new_attributes = {0};

	if (before == NULL || after == NULL) {
		add_whole_record(outer, before != NULL ? before : after, before == NULL);
		return;
	}
	outer->moved_to[before->position] = after->position + 1;
	add_pairs(&comparison, before->pair + 1, before->attributes, &old_attributes);
	add_pairs(&comparison, after->pair + 1, after->attributes, &new_attributes);
	compare(&comparison, &old_attributes, &new_attributes);
}

/* Frees both values. */
static void compare_values(const struct comparison *comparison, const struct setting *setting,
			   char *before, char *after)
{
	if (!text_equal(before, after)) {
		struct difference *difference = add_difference(comparison->diff, comparison->file,
							       comparison->record, setting->row);

		difference->key = string_copy(setting->name);
		difference->before = string_copy(shown(setting->row, before));
		difference->after = string_copy(shown(setting->row, after));
	}
	free(before);
	free(after);
}

static void sort(struct settings *settings)
{
	if (settings->count > 0)
		qsort(settings->items, settings->count, sizeof(*settings->items), compare_settings);
}

/* Records of the same name, such as two DEFAULT lines, are paired in the order of the file. */
static void compare(const struct comparison *comparison, struct settings *before,
		    struct settings *after)
{
	size_t i = 0, j = 0;

	sort(before);
	sort(after);
	while (i < before->count || j < after->count) {
		int order = i == before->count ? 1
			    : j == after->count
				    ? -1
				    : compare_names(&before->items[i], &after->items[j]);
		const struct setting *setting = order <= 0 ? &before->items[i] : &after->items[j];

		if (setting->is_record)
			compare_records(comparison, order <= 0 ? &before->items[i++] : NULL,
					order >= 0 ? &after->items[j++] : NULL);
		else
			compare_values(comparison, setting,
				       order <= 0 ? take_value(before, &i) : NULL,
				       order >= 0 ? take_value(after, &j) : NULL);
	}
}

/* The order of records matters: a DEFAULT line applies only to the lines below it. */
static bool is_reordered(const size_t *moved_to, size_t count)
{
	size_t last = 0;

	for (size_t i = 0; i < count; i++) {
		if (moved_to[i] != 0 && moved_to[i] < last)
			return true;
		last = MAX(last, moved_to[i]);
	}
	return false;
}

static void collect_scripts(const struct conf *conf, struct buffer *scripts)
{
	for (size_t i = 0; i < conf->count; i++)
		if (text_starts(conf->lines[i].text, CONF_SCRIPT_MARK))
			buffer_add(scripts, conf->lines[i].text);
}

/* Configless nodes get a new script only by a reconfigure. */
static void diff_scripts(struct diff *diff, const struct conf *before, const struct conf *after)
{
	AUTO_BUFFER struct buffer old_scripts = {0};
	AUTO_BUFFER struct buffer new_scripts = {0};

	collect_scripts(before, &old_scripts);
	collect_scripts(after, &new_scripts);
	if (!buffer_equal(&old_scripts, &new_scripts))
		add_difference(diff, "scripts", NULL, NULL)->class = KEY_NODE;
}

void diff_confs(struct diff *diff, const char *file, const struct conf *before,
		const struct conf *after)
{
	struct comparison comparison = {.diff = diff, .file = file};
	AUTO_SETTINGS struct settings old_settings = {0};
	AUTO_SETTINGS struct settings new_settings = {0};

	for (size_t i = 0; i < before->count; i++)
		add_pairs(&comparison, before->lines[i].pairs, before->lines[i].count,
			  &old_settings);
	for (size_t i = 0; i < after->count; i++)
		add_pairs(&comparison, after->lines[i].pairs, after->lines[i].count, &new_settings);
	comparison.moved_to = memory_zeroed((old_settings.count + 1) * sizeof(size_t));
	compare(&comparison, &old_settings, &new_settings);
	if (is_reordered(comparison.moved_to, old_settings.count))
		add_difference(diff, file, NULL, NULL);
	free(comparison.moved_to);
	diff_scripts(diff, before, after);
}

static void diff_companion(struct diff *diff, const char *name, const char *old_directory,
			   const char *new_directory)
{
	AUTO_CONF struct conf before = {0};
	AUTO_CONF struct conf after = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	int had = conf_read(&before, old_directory, name, &ignored);
	int has = conf_read(&after, new_directory, name, &ignored);
	size_t found = diff->count;

	diff_confs(diff, name, &before, &after);
	if (had != has && diff->count == found)
		add_difference(diff, name, NULL, NULL);
}

static bool bytes_differ(const char *name, const char *old_directory, const char *new_directory)
{
	AUTO_FREE char *old_path = path_join(old_directory, name);
	AUTO_FREE char *new_path = path_join(new_directory, name);
	AUTO_BUFFER struct buffer before = {0};
	AUTO_BUFFER struct buffer after = {0};

	return file_read(old_path, &before) != file_read(new_path, &after) ||
	       !buffer_equal(&before, &after);
}

/* Other files need no reconfigure: an included file is already merged into its parent, and a script
 * is read when it is run. The keys of auth/slurm have a watch of their own. */
static bool is_read_by_daemons(const char *name)
{
	if (text_equal(name, "slurm.key") || text_equal(name, "slurm.jwks"))
		return false;
	return text_starts(name, "plugstack.conf") || text_ends(name, ".lua") ||
	       text_ends(name, ".key") || text_ends(name, ".jwks") || text_ends(name, ".yaml") ||
	       text_ends(name, ".pem") || text_starts(name, "jwt/");
}

void diff_other_files(struct diff *diff, const char *before, const char *after)
{
	AUTO_LIST struct list names = {0};

	tree_list(before, &names);
	tree_list(after, &names);
	list_sort_unique(&names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (keys_is_companion(name))
			diff_companion(diff, name, before, after);
		else if (is_read_by_daemons(name) && bytes_differ(name, before, after))
			add_difference(diff, name, NULL, NULL);
	}
}

bool diff_certificates(const char *before, const char *after)
{
	AUTO_DIFF struct diff diff = {0};

	diff_other_files(&diff, before, after);
	for (size_t i = 0; i < diff.count; i++)
		if (text_ends(diff.items[i].file, ".pem"))
			return true;
	return false;
}

char *diff_name(const struct difference *difference)
{
	AUTO_LIST struct list parts = {0};

	if (strcmp(difference->file, SLURM_CONF) != 0)
		list_add(&parts, difference->file);
	if (difference->record != NULL)
		list_add(&parts, difference->record);
	if (difference->key != NULL)
		list_add(&parts, difference->key);
	return parts.count > 0 ? list_join(&parts, " ") : string_copy("the order of lines");
}

void diff_free(struct diff *diff)
{
	for (size_t i = 0; i < diff->count; i++) {
		free(diff->items[i].file);
		free(diff->items[i].record);
		free(diff->items[i].key);
		free(diff->items[i].before);
		free(diff->items[i].after);
	}
	free(diff->items);
	*diff = (struct diff){0};
}

/* Validating the tenant's block, and adding it to slurm.conf. */
#include "hook/check/extra.h"

#include <ctype.h>
#include <string.h>

#include "hook/common/settings.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/text.h"

/* The punctuation that a value may have. Without white space, '#' and '\', a value cannot add a
 * second key, start a comment or continue on the next line. */
#define PUNCTUATION "_.,:/=+@%*[]{}()<>~^!?|$&'\"-"

enum { BLOCK_LIMIT = 8192, KEY_LIMIT = 64, VALUE_LIMIT = 512 };

struct block {
	const struct list *reserved;
	struct conf settings;
	struct conf_line here;
	struct buffer *problems;
};

struct extra_settings {
	struct list reserved_keys; /* replaces the default list */
	struct list reserve;	   /* is added to the list */
	struct list allow;	   /* is removed from the list */
};

#define AT(member) .offset = offsetof(struct extra_settings, member)
static const struct field fields[] = {
	{"reservedKeys", FIELD_NAMES, AT(reserved_keys)},
	{"reserve", FIELD_NAMES, AT(reserve)},
	{"allow", FIELD_NAMES, AT(allow)},
};
static const struct table table = TABLE_OF(struct extra_settings, fields, NULL);
static const struct field section[] = {{"extra", FIELD_STRUCT, .table = &table}};
const struct table extra_settings_table = TABLE_OF(struct extra_settings, section, NULL);

int extra_reserved_keys(const char *sources, struct list *keys, struct buffer *error)
{
	struct extra_settings settings = {0};
	int result;

	list_add(&settings.reserved_keys, "Include");
	for (size_t i = 0; i < key_sections->count; i++)
		if (key_sections->keys[i].reserved)
			list_add(&settings.reserved_keys, key_sections->keys[i].name);
	result = settings_read(sources, &extra_settings_table, &settings, error);
	list_extend(keys, &settings.reserved_keys);
	list_extend(keys, &settings.reserve);
	for (size_t i = 0; i < settings.allow.count; i++)
		for (size_t j = keys->count; j-- > 0;)
			if (strcasecmp(keys->items[j], settings.allow.items[i]) == 0)
				list_remove(keys, j);
	decode_free(&extra_settings_table, &settings);
	return result;
}

static bool is_same_setting(const char *a, const char *b)
{
	return strcasecmp(keys_canonical(a), keys_canonical(b)) == 0;
}

static void check_key(const struct block *block, const char *key)
{
	if (!isalpha((unsigned char)*key) || !text_is_made_of(key, "_") ||
	    strlen(key) > KEY_LIMIT) {
		conf_say(&block->here, block->problems,
			 "%.80s is not a valid slurm.conf key: a letter, then letters, digits and "
			 "underscores, %d in all at most",
			 key, KEY_LIMIT);
		return;
	}
	for (size_t i = 0; i < block->reserved->count; i++) {
		const char *reserved = block->reserved->items[i];

		if (!is_same_setting(key, reserved))
			continue;
		conf_say(&block->here, block->problems,
			 "%s is managed by the platform and cannot be overridden", key);
		if (strcasecmp(key, reserved) != 0)
			buffer_printf(block->problems, " (it stands for %s)", reserved);
		return;
	}
	for (size_t i = 0; i < block->settings.count; i++) {
		const struct conf_line *earlier = &block->settings.lines[i];

		if (earlier->count > 0 && is_same_setting(key, earlier->pairs[0].key)) {
			conf_say(&block->here, block->problems,
				 "%s is set more than once; line %zu has it too", key,
				 earlier->number);
			return;
		}
	}
}

static void check_line(struct block *block, char *line)
{
	char *equals = strchr(line, '=');
	AUTO_FREE char *setting = NULL;
	const char *key, *value;
	bool valid;

	if (equals == NULL || equals == line || equals[1] == '\0') {
		conf_say(&block->here, block->problems, "\"%.80s\" is not a valid Key=Value line",
			 line);
		return;
	}
	*equals = '\0';
	key = text_trim(line);
	value = text_trim(equals + 1);
	check_key(block, key);
	valid = text_is_made_of(value, PUNCTUATION);
	if (!valid)
		conf_say(
			&block->here, block->problems,
			"the value for %.80s contains characters that are not allowed; it may have "
			"letters, digits and "
			"%s",
			key, PUNCTUATION);
	if (strlen(value) > VALUE_LIMIT)
		conf_say(&block->here, block->problems, "the value for %.80s is over %d characters",
			 key, VALUE_LIMIT);
	/* Keep a faulty line too, so that a later line with the same key is reported in this run.
	 */
	setting = string_format("%s=%s", key, valid ? value : "x");
	if (text_is_made_of(key, "_"))
		conf_append(&block->settings, EXTRA_FILE, block->here.number, setting);
}

static void override(struct conf *conf, const struct conf_line *setting)
{
	const struct key *key = keys_find(setting->pairs[0].key);

	for (size_t i = 0; key != NULL && !key->repeats && i < conf->count; i++) {
		struct conf_line *line = &conf->lines[i];

		if (line->count == 1 && line->rest == NULL && keys_find(line->pairs[0].key) == key)
			conf_disable(line);
	}
	conf_append(conf, EXTRA_FILE, setting->number, setting->text);
}

int extra_apply(const struct buffer *raw, const struct list *reserved, struct conf *conf,
		struct buffer *problems)
{
	char file[] = EXTRA_FILE;
	struct block block = {.reserved = reserved, .here.file = file, .problems = problems};
	AUTO_BUFFER struct buffer text = {0};
	size_t before = problems->length;
	char *rest, *line;

	buffer_append(&text, raw->data, raw->length);
	text_normalise(&text);
	if (strlen(text.data) != text.length)
		return buffer_line(problems,
				   EXTRA_FILE ": has NUL bytes, as UTF-16 does; save it as UTF-8");
	if (text.length > BLOCK_LIMIT)
		buffer_line(problems,
			    EXTRA_FILE
			    ": the block has %zu bytes and exceeds the maximum size of 8 KB",
			    text.length);
	/* For a block far over the limit, report the size alone. */
	rest = text.length <= (size_t)BLOCK_LIMIT * 4 ? text.data : NULL;
	while ((line = text_next_line(&rest)) != NULL) {
		block.here.number++;
		line = text_trim(line);
		if (*line != '\0' && *line != '#')
			check_line(&block, line);
	}
	for (size_t i = 0; problems->length == before && i < block.settings.count; i++)
		override(conf, &block.settings.lines[i]);
	conf_free(&block.settings);
	return problems->length == before ? 0 : -1;
}

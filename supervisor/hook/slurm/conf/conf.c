/* Reading, querying and writing Slurm's Key=Value files, by the rules of its parse_config.c. */
#include "hook/slurm/conf/conf.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "hook/slurm/conf/keys.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define SPACE " \t\n\v\f\r"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

enum { INCLUDE_DEPTH_LIMIT = 16, INCLUDE_LIMIT = 10000, NAME_LIMIT = 255, LINE_LIMIT = 1000000 };

struct reader {
	struct conf *conf;
	const char *directory;
	size_t includes, bytes;
	bool lacks_include;
	struct buffer *error;
};

/* Adds one physical line without its comment and escapes. Returns whether a backslash continues
 * it on the next line. */
static bool add_physical(const char *line, size_t length, struct buffer *content)
{
	for (size_t i = 0; i < length && line[i] != '#'; i++) {
		size_t next = i + 1;

		if (line[i] != '\\') {
			buffer_append(content, &line[i], 1);
			continue;
		}
		while (next < length && isspace((unsigned char)line[next]))
			next++;
		if (next == length || (next > i + 1 && line[next] == '#'))
			return true;
		buffer_append(content, &line[++i], 1);
	}
	return false;
}

/* Takes one logical line off the text, and returns how many physical lines that was. */
static size_t take_logical(const char **text, struct buffer *content)
{
	size_t count = 0;
	bool continues = true;

	while (continues && **text != '\0') {
		size_t length = strcspn(*text, "\n");

		continues = add_physical(*text, length, content);
		*text += length + ((*text)[length] == '\n');
		count++;
	}
	return count;
}

static bool take_pair(const char **rest, struct conf_line *line)
{
	const char *key = *rest, *at = key + strspn(key, KEY_CHARACTERS), *close;
	size_t key_length = (size_t)(at - key), length;
	bool quoted;

	at += strspn(at, SPACE);
	at += *at != '\0' && strchr("-*+/", *at) != NULL;
	if (key_length == 0 || *at++ != '=')
		return false;
	at += strspn(at, SPACE);
	close = *at == '"' ? strchr(at + 1, '"') : NULL;
	quoted = close != NULL && (close[1] == '\0' || isspace((unsigned char)close[1]));
	length = quoted ? (size_t)(close - at) + 1 : strcspn(at, SPACE);
	if (length == 0)
		return false;
	*ARRAY_PUSH(line->pairs, line->count) = (struct pair){
		string_copy_part(key, key_length),
		quoted ? string_copy_part(at + 1, length - 2) : string_copy_part(at, length)};
	*rest = at + length;
	return true;
}

static struct conf_line *add_line(struct conf *conf, const char *file, size_t number,
				  const char *text, size_t length, const char *content)
{
	struct conf_line *line = ARRAY_PUSH(conf->lines, conf->count);

	line->file = string_copy(file);
	line->number = number;
	line->text = string_copy_part(text, length - (length > 0 && text[length - 1] == '\n'));
	do
		content += strspn(content, SPACE);
	while (take_pair(&content, line));
	if (*content != '\0')
		line->rest = string_copy(content);
	return line;
}

void conf_append(struct conf *conf, const char *file, size_t number, const char *text)
{
	while (*text != '\0') {
		AUTO_BUFFER struct buffer content = {0};
		const char *start = text;
		size_t count = take_logical(&text, &content);

		add_line(conf, file, number, start, (size_t)(text - start), buffer_text(&content));
		number += count;
	}
}

/* The path that an Include names, with %c replaced by the cluster's name. A path in one of the
 * config directories becomes relative. The result stops growing once it is over NAME_LIMIT. */
static char *include_name(const struct conf *conf, const char *given)
{
	static const char *const prefixes[] = {"/etc/slurm/", "/config/slurm/", "/config/slurmdbd/",
					       "./"};
	const char *cluster = conf->cluster;
	struct buffer name = {0};

	if (cluster == NULL && strstr(given, "%c") != NULL)
		cluster = conf_get(conf, "ClusterName");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts(given, prefixes[i]))
			given += strlen(prefixes[i]);
	for (; *given != '\0' && name.length <= NAME_LIMIT; given++) {
		if (cluster == NULL || !text_starts(given, "%c")) {
			buffer_append(&name, given, 1);
			continue;
		}
		for (const char *letter = cluster; *letter != '\0'; letter++)
			buffer_printf(&name, "%c", tolower((unsigned char)*letter));
		given++;
	}
	return buffer_take(&name);
}

static char *file_path(const struct reader *reader, const char *name)
{
	return name[0] == '/' ? string_copy(name) : path_join(reader->directory, name);
}

static int check_include(const struct reader *reader, const struct conf_line *line,
			 const char *name)
{
	AUTO_FREE char *path = file_path(reader, name);
	struct stat status;

	if (*name == '\0')
		return conf_say(line, reader->error, "Include takes one file name");
	if (strlen(name) > NAME_LIMIT)
		return conf_say(line, reader->error, "Include of a path of over %d characters",
				NAME_LIMIT);
	if (strchr(name, '*') != NULL)
		return conf_say(line, reader->error,
				"Slurm does not expand the pattern %s; include each file by name",
				name);
	if (stat(path, &status) < 0)
		return conf_say(line, reader->error,
				"Include of %s, which is missing; add the file or remove the line",
				name);
	if (!S_ISREG(status.st_mode))
		return conf_say(line, reader->error, "Include of %s, which is not a file", name);
	return 0;
}

static int read_file(struct reader *reader, const char *name, int depth);

static int follow_include(struct reader *reader, struct conf_line *line, int depth)
{
	AUTO_LIST struct list words = {0};
	AUTO_FREE char *name = NULL;

	if (line->count > 0 || line->rest == NULL)
		return 0;
	list_split(&words, line->rest, SPACE);
	if (strcasecmp(words.items[0], "include") != 0)
		return 0;
	if (depth == INCLUDE_DEPTH_LIMIT || ++reader->includes > INCLUDE_LIMIT)
		return conf_say(line, reader->error,
				"Includes go more than %d deep or number over %d; does a file "
				"include itself?",
				INCLUDE_DEPTH_LIMIT, INCLUDE_LIMIT);
	conf_disable(line);
	name = include_name(reader->conf, words.count == 2 ? words.items[1] : "");
	if (check_include(reader, line, name) < 0) {
		reader->lacks_include = true;
		return 0;
	}
	return read_file(reader, name, depth + 1);
}

static int load_text(struct reader *reader, const char *name, struct buffer *text)
{
	AUTO_FREE char *path = file_path(reader, name);

	if (file_read(path, text) < 0)
		return buffer_line(reader->error, "cannot read %s: %m", name);
	reader->bytes += text->length;
	if (reader->bytes > FILE_SIZE_LIMIT)
		return buffer_line(reader->error, "%s: with its Includes, over 16 MiB", name);
	if (strlen(buffer_text(text)) != text->length)
		return buffer_line(reader->error,
				   "%s: has NUL bytes, as UTF-16 does; save it as UTF-8", name);
	text_normalise(text);
	return 0;
}

static int read_file(struct reader *reader, const char *name, int depth)
{
	AUTO_BUFFER struct buffer text = {0};
	size_t number = 1;

	if (load_text(reader, name, &text) < 0)
		return -1;
	for (const char *rest = buffer_text(&text); *rest != '\0';) {
		AUTO_BUFFER struct buffer content = {0};
		const char *start = rest;
		size_t count = take_logical(&rest, &content);
		struct conf_line *line = add_line(reader->conf, name, number, start,
						  (size_t)(rest - start), buffer_text(&content));

		if (reader->conf->count > LINE_LIMIT)
			return conf_say(line, reader->error,
					"more than %d lines, with the Includes", LINE_LIMIT);
		if (follow_include(reader, line, depth) < 0)
			return -1;
		number += count;
	}
	/* Add an empty line, so that a backslash at the file's end cannot join the next file's
	 * text. */
	if (reader->conf->count > 0 &&
	    strchr(reader->conf->lines[reader->conf->count - 1].text, '\\'))
		add_line(reader->conf, name, number, "", 0, "");
	return 0;
}

int conf_read(struct conf *conf, const char *directory, const char *name, struct buffer *error)
{
	struct reader reader = {.conf = conf, .directory = directory, .error = error};

	if (read_file(&reader, name, 0) < 0)
		return -1;
	conf->incomplete = reader.lacks_include;
	return conf->incomplete ? -1 : 0;
}

int conf_read_live(struct conf *conf, struct buffer *error)
{
	return conf_read(conf, LIVE_CONF_DIR, SLURM_CONF, error);
}

static void free_pairs(struct conf_line *line)
{
	for (size_t i = 0; i < line->count; i++) {
		free(line->pairs[i].key);
		free(line->pairs[i].value);
	}
	free(line->pairs);
	string_replace(&line->rest, NULL);
	line->pairs = NULL;
	line->count = 0;
}

void conf_disable(struct conf_line *line)
{
	struct buffer comment = {0};

	buffer_add(&comment, "# ");
	for (const char *at = line->text; *at != '\0'; at++)
		buffer_append(&comment, *at == '\n' ? "\n# " : at, *at == '\n' ? 3 : 1);
	free(line->text);
	line->text = buffer_take(&comment);
	free_pairs(line);
}

void conf_render_pair(const struct pair *pair, struct buffer *text)
{
	const char *quote = *pair->value == '\0' || strpbrk(pair->value, " \t") != NULL ? "\"" : "";

	buffer_printf(text, "%s=%s", pair->key, quote);
	for (const char *at = pair->value; *at != '\0'; at++) {
		if (*at == '#' || *at == '\\')
			buffer_add(text, "\\");
		buffer_append(text, at, 1);
	}
	buffer_printf(text, "%s ", quote);
}

void conf_render_line_ends(const struct conf_line *line, struct buffer *text)
{
	for (const char *at = line->text; (at = strchr(at, '\n')) != NULL; at++)
		buffer_add(text, "\n");
	buffer_add(text, "\n");
}

void conf_render(const struct conf *conf, struct buffer *text)
{
	for (size_t i = 0; i < conf->count; i++) {
		buffer_add(text, conf->lines[i].text);
		buffer_add(text, "\n");
	}
}

bool conf_same_text(const struct conf *a, const struct conf *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (strcmp(a->lines[i].text, b->lines[i].text) != 0)
			return false;
	return a->count == b->count;
}

const struct conf_line *conf_line_at(const struct conf *conf, size_t rendered_number)
{
	size_t last = 0;

	for (size_t i = 0; i < conf->count; i++) {
		for (const char *at = conf->lines[i].text; at != NULL; at = strchr(at, '\n')) {
			at += *at == '\n';
			last++;
		}
		if (rendered_number <= last)
			return &conf->lines[i];
	}
	return NULL;
}

void conf_free(struct conf *conf)
{
	for (size_t i = 0; i < conf->count; i++) {
		free_pairs(&conf->lines[i]);
		free(conf->lines[i].file);
		free(conf->lines[i].text);
	}
	free(conf->lines);
	*conf = (struct conf){0};
}

bool conf_key_opens_record(const char *key)
{
	for (const struct key_section *section = key_sections + 1; section->record != NULL;
	     section++)
		if (strcasecmp(key, section->record) == 0)
			return true;
	return false;
}

const struct pair *conf_line_record(const struct conf_line *line)
{
	size_t i = 0;

	while (i < line->count && !conf_key_opens_record(line->pairs[i].key))
		i++;
	return line->count > 0 ? &line->pairs[i] : NULL;
}

const char *conf_line_name(const struct conf_line *line, const char *kind)
{
	const struct pair *record = conf_line_record(line);

	if (record == NULL || record == line->pairs + line->count)
		return NULL;
	return strcasecmp(record->key, kind) == 0 ? record->value : NULL;
}

const char *conf_line_get(const struct conf_line *line, const char *key)
{
	for (size_t i = line->count; i-- > 0;)
		if (strcasecmp(line->pairs[i].key, key) == 0)
			return line->pairs[i].value;
	return NULL;
}

static const char *cluster_wide(const struct conf_line *line, const char *key)
{
	const struct conf_line head = {
		.pairs = line->pairs,
		.count = line->count > 0 ? (size_t)(conf_line_record(line) - line->pairs) : 0};

	return conf_line_get(&head, key);
}

const struct conf_line *conf_find(const struct conf *conf, const char *key)
{
	for (size_t i = conf->count; i-- > 0;)
		if (conf_line_get(&conf->lines[i], key) != NULL &&
		    cluster_wide(&conf->lines[i], key) != NULL)
			return &conf->lines[i];
	return NULL;
}

const char *conf_get(const struct conf *conf, const char *key)
{
	const struct conf_line *line = conf_find(conf, key);

	return line != NULL ? cluster_wide(line, key) : NULL;
}

void conf_get_all(const struct conf *conf, const char *key, struct list *values)
{
	for (size_t i = 0; i < conf->count; i++) {
		const struct conf_line *line = &conf->lines[i];

		for (size_t j = 0; j < line->count && !conf_key_opens_record(line->pairs[j].key);
		     j++)
			if (strcasecmp(line->pairs[j].key, key) == 0)
				list_add(values, line->pairs[j].value);
	}
}

char *conf_get_option(const struct conf *conf, const char *key, const char *option)
{
	const char *value = conf_get(conf, key);
	AUTO_LIST struct list items = {0};
	size_t length = strlen(option);

	list_split(&items, value != NULL ? value : "", ",");
	for (size_t i = 0; i < items.count; i++) {
		const char *item = items.items[i];

		if (strncasecmp(item, option, length) == 0 &&
		    (item[length] == '\0' || item[length] == '='))
			return string_copy(item + length + (item[length] == '='));
	}
	return NULL;
}

bool conf_value_contains(const struct conf *conf, const char *key, const char *text)
{
	const char *value = conf_get(conf, key);

	return value != NULL && strcasestr(value, text) != NULL;
}

bool conf_has_partition(const struct conf *conf, const char *partition)
{
	for (size_t i = 0; i < conf->count; i++)
		if (text_equal(conf_line_name(&conf->lines[i], "PartitionName"), partition))
			return true;
	return false;
}

bool conf_has_option(const struct conf *conf, const char *key, const char *option)
{
	AUTO_FREE char *value = conf_get_option(conf, key, option);

	return value != NULL;
}

int conf_say(const struct conf_line *line, struct buffer *findings, const char *format, ...)
{
	va_list arguments;

	/* A line that slurm-init has added has no number. */
	if (line != NULL && line->number > 0)
		buffer_line(findings, "%s:%zu: ", line->file, line->number);
	else
		buffer_line(findings, "%s: ", line != NULL ? line->file : SLURM_CONF);
	if (line != NULL)
		((struct conf_line *)line)->reported_in = findings;
	va_start(arguments, format);
	buffer_vprintf(findings, format, arguments);
	va_end(arguments);
	return -1;
}

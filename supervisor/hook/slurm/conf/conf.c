/* Looking things up in a conf, and writing it out. conf_read.c makes one. */
#include "hook/slurm/conf/conf.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/base/text.h"

static void forget_meaning(struct conf_line *line)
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
	forget_meaning(line);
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
		forget_meaning(&conf->lines[i]);
		free(conf->lines[i].file);
		free(conf->lines[i].text);
	}
	free(conf->lines);
	*conf = (struct conf){0};
}

bool conf_key_opens_record(const char *key)
{
	static const char *const kinds[] = {"NodeName", "PartitionName", "NodeSet", "DownNodes",
					    "FrontendName"};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (strcasecmp(key, kinds[i]) == 0)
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

	if (line != NULL)
		buffer_line(findings, "%s:%zu: ", line->file, line->number);
	else
		buffer_line(findings, "slurm.conf: ");
	va_start(arguments, format);
	buffer_vprintf(findings, format, arguments);
	va_end(arguments);
	return -1;
}

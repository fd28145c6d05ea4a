/* Text to lines of pairs, following the rules of Slurm's parse_config.c. */
#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "hook/slurm/conf/conf.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define SPACE " \t\n\v\f\r"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

enum { INCLUDE_DEPTH_LIMIT = 16, INCLUDE_LIMIT = 10000, NAME_LIMIT = 255, LINE_LIMIT = 1000000 };

struct reader {
	struct conf *conf;
	const char *directory;
	size_t includes, bytes;
	struct buffer *error;
};

/* Adds one physical line without its comment and escapes. Returns whether it goes on. */
static bool add_physical(const char *line, size_t length, struct buffer *meaning)
{
	for (size_t i = 0; i < length && line[i] != '#'; i++) {
		size_t next = i + 1;

		if (line[i] != '\\') {
			buffer_append(meaning, &line[i], 1);
			continue;
		}
		while (next < length && isspace((unsigned char)line[next]))
			next++;
		if (next == length || (next > i + 1 && line[next] == '#'))
			return true;
		buffer_append(meaning, &line[++i], 1);
	}
	return false;
}

/* Takes one logical line off the text, and returns how many physical lines that was. */
static size_t take_logical(const char **text, struct buffer *meaning)
{
	size_t count = 0;
	bool goes_on = true;

	while (goes_on && **text != '\0') {
		size_t length = strcspn(*text, "\n");

		goes_on = add_physical(*text, length, meaning);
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
				  const char *text, size_t length, const char *meaning)
{
	struct conf_line *line = ARRAY_PUSH(conf->lines, conf->count);

	line->file = string_copy(file);
	line->number = number;
	line->text = string_copy_part(text, length - (length > 0 && text[length - 1] == '\n'));
	do
		meaning += strspn(meaning, SPACE);
	while (take_pair(&meaning, line));
	if (*meaning != '\0')
		line->rest = string_copy(meaning);
	return line;
}

void conf_append(struct conf *conf, const char *file, size_t number, const char *text)
{
	while (*text != '\0') {
		AUTO_BUFFER struct buffer meaning = {0};
		const char *start = text;
		size_t count = take_logical(&text, &meaning);

		add_line(conf, file, number, start, (size_t)(text - start), buffer_text(&meaning));
		number += count;
	}
}

/* The path that an Include names, with %c put in, and relative if it is one of our files. It is cut
 * short once it is over NAME_LIMIT. */
static char *include_name(const struct conf *conf, const char *given)
{
	static const char *const homes[] = {"/etc/slurm/", "/config/slurm/", "/config/slurmdbd/",
					    "./"};
	const char *cluster = conf->cluster;
	struct buffer name = {0};

	if (cluster == NULL && strstr(given, "%c") != NULL)
		cluster = conf_get(conf, "ClusterName");
	for (size_t i = 0; i < COUNT_OF(homes); i++)
		if (text_starts(given, homes[i]))
			given += strlen(homes[i]);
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

static int read_file(struct reader *reader, const char *name, const struct conf_line *includer,
		     int depth);

static int follow_include(struct reader *reader, struct conf_line *line, int depth)
{
	AUTO_LIST struct list words = {0};
	AUTO_FREE char *name = NULL;
	struct conf_line place;

	if (line->count > 0 || line->rest == NULL)
		return 0;
	list_split(&words, line->rest, SPACE);
	if (strcasecmp(words.items[0], "include") != 0)
		return 0;
	if (words.count != 2)
		return conf_say(line, reader->error, "Include takes one file name");
	if (strchr(words.items[1], '*') != NULL)
		return conf_say(line, reader->error,
				"Slurm does not expand the pattern %s; include each file by name",
				words.items[1]);
	if (depth == INCLUDE_DEPTH_LIMIT || ++reader->includes > INCLUDE_LIMIT)
		return conf_say(line, reader->error,
				"Includes go more than %d deep or number over %d; does a file "
				"include itself?",
				INCLUDE_DEPTH_LIMIT, INCLUDE_LIMIT);
	name = include_name(reader->conf, words.items[1]);
	if (strlen(name) > NAME_LIMIT)
		return conf_say(line, reader->error, "Include of a path of over %d characters",
				NAME_LIMIT);
	conf_disable(line);
	/* A copy, because reading on moves the lines. */
	place = *line;
	return read_file(reader, name, &place, depth + 1);
}

static int load_text(struct reader *reader, const char *name, const struct conf_line *includer,
		     struct buffer *text)
{
	AUTO_FREE char *path =
		name[0] == '/' ? string_copy(name) : path_join(reader->directory, name);
	struct stat status;

	if (includer != NULL && stat(path, &status) < 0)
		return conf_say(includer, reader->error,
				"Include of %s, which is missing; add the file or remove the line",
				name);
	if (includer != NULL && !S_ISREG(status.st_mode))
		return conf_say(includer, reader->error, "Include of %s, which is not a file",
				name);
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

static int read_file(struct reader *reader, const char *name, const struct conf_line *includer,
		     int depth)
{
	AUTO_BUFFER struct buffer text = {0};
	size_t number = 1;

	if (load_text(reader, name, includer, &text) < 0)
		return -1;
	for (const char *rest = buffer_text(&text); *rest != '\0';) {
		AUTO_BUFFER struct buffer meaning = {0};
		const char *start = rest;
		size_t count = take_logical(&rest, &meaning);
		struct conf_line *line = add_line(reader->conf, name, number, start,
						  (size_t)(rest - start), buffer_text(&meaning));

		if (reader->conf->count > LINE_LIMIT)
			return conf_say(line, reader->error,
					"more than %d lines, with the Includes", LINE_LIMIT);
		if (follow_include(reader, line, depth) < 0)
			return -1;
		number += count;
	}
	/* A backslash at the very end must not join whatever is put after this file. */
	if (reader->conf->count > 0 &&
	    strchr(reader->conf->lines[reader->conf->count - 1].text, '\\'))
		add_line(reader->conf, name, number, "", 0, "");
	return 0;
}

int conf_read(struct conf *conf, const char *directory, const char *name, struct buffer *error)
{
	struct reader reader = {.conf = conf, .directory = directory, .error = error};

	return read_file(&reader, name, NULL, 0);
}

int conf_read_live(struct conf *conf, struct buffer *error)
{
	return conf_read(conf, LIVE_CONF_DIR, SLURM_CONF, error);
}

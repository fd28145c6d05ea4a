/* Having Slurm's own client parse a rendered slurm.conf. */
#include "hook/slurm/client/parse.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "hook/slurm/client/slurm_query.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define UNKNOWN_KEY "Parsing error at unrecognized key: "

enum { MOST_FINDINGS = 20 };

/* Messages that only repeat an earlier error, or that do not matter in a container. */
static bool is_noise(const char *message)
{
	static const char *const phrases[] = {
		"Unable to process configuration file",
		"Unable to establish controller machine",
		"Could not establish a configuration source",
		"Configured MailProg is invalid",
		"High latency",
		"Could not open/read/parse",
		"something wrong with opening/reading",
		" state file",
		" state save file",
		"Unable to remove pidfile",
	};

	for (size_t i = 0; i < COUNT_OF(phrases); i++)
		if (strstr(message, phrases[i]) != NULL)
			return true;
	return false;
}

/* How well a message of Slurm's fits a pair: by naming its key and its value, the record that it
 * opens, or its key alone. */
enum fit { FIT_NONE, FIT_KEY, FIT_RECORD, FIT_PAIR };

static enum fit fit_of(const struct pair *pair, const char *message, const struct list *words)
{
	bool key = strcasestr(message, pair->key) != NULL;
	bool value = list_has(words, pair->value) ||
		     (strlen(pair->value) > 3 && strstr(message, pair->value) != NULL);
	/* "partition" for PartitionName, "node" for NodeName */
	AUTO_FREE char *kind = string_copy_part(pair->key, MIN(strlen(pair->key), strlen("node")));

	if (key && value)
		return FIT_PAIR;
	if (strcasecmp(pair->key + MAX(strlen(pair->key), 4) - 4, "Name") == 0 &&
	    strcasestr(message, kind) != NULL && list_has(words, pair->value))
		return FIT_RECORD;
	return key && !conf_key_opens_record(pair->key) ? FIT_KEY : FIT_NONE;
}

/* Slurm names a rejected value but not its line: find the last line that fits best. */
static const struct conf_line *line_with(const struct conf *const *confs, const char *message)
{
	AUTO_LIST struct list words = {0};
	const struct conf_line *found = NULL;
	enum fit best = FIT_NONE;

	list_split(&words, message, " \t\"'`():=,");
	for (; *confs != NULL; confs++) {
		for (size_t i = (*confs)->count; i-- > 0;) {
			const struct conf_line *line = &(*confs)->lines[i];

			for (size_t j = 0; j < line->count; j++) {
				enum fit fit = fit_of(&line->pairs[j], message, &words);

				if (fit > best && (fit != FIT_KEY || j == 0)) {
					best = fit;
					found = line;
				}
			}
		}
	}
	return found;
}

static void explain_leftover(const struct conf_line *line, const char *quoted,
			     struct buffer *findings)
{
	AUTO_LIST struct list words = {0};
	const struct pair *record = conf_line_record(line);

	list_split(&words, quoted, "\" \t=");
	if (words.count == 0 || conf_line_get(line, words.items[0]) == NULL) {
		conf_say(line, findings, "expected Key=Value, not %s", quoted);
		return;
	}
	conf_say(line, findings, "unknown key %s", words.items[0]);
	keys_advise(keys_is_companion(line->file) ? line->file : SLURM_CONF,
		    record != line->pairs + line->count ? record->key : NULL, words.items[0],
		    findings);
}

/* "Parse error in file PATH line N: "LEFTOVER"" */
static bool translate_parse_error(const struct conf *conf, const char *message, bool explained,
				  struct buffer *findings)
{
	const char *at =
		text_starts(message, "Parse error in file") ? strstr(message, " line ") : NULL;
	const struct conf_line *line;
	char *rest;

	if (at == NULL)
		return false;
	line = conf_line_at(conf, strtoul(at + strlen(" line "), &rest, 10));
	if (line != NULL && !explained)
		explain_leftover(line, rest + strspn(rest, ": "), findings);
	return line != NULL;
}

/* For an unknown key at the start of a line, Slurm prints only this message, with no line number.
 */
static bool translate_unknown_key(const struct conf *conf, const char *message, const char *next,
				  struct buffer *findings)
{
	const char *key = strstr(message, UNKNOWN_KEY);
	const struct conf_line *line;

	if (key == NULL || (next != NULL && strstr(next, "Parse error in file") != NULL))
		return key != NULL;
	key += strlen(UNKNOWN_KEY);
	line = conf_find(conf, key);
	for (size_t i = 0; line == NULL && i < conf->count; i++)
		if (conf_line_get(&conf->lines[i], key) != NULL)
			line = &conf->lines[i];
	if (line != NULL)
		explain_leftover(line, key, findings);
	return line != NULL;
}

static const char *message_of(const char *line)
{
	const char *error = strstr(line, "error: "), *fatal = strstr(line, "fatal: ");

	return error != NULL   ? error + strlen("error: ")
	       : fatal != NULL ? fatal + strlen("fatal: ")
			       : NULL;
}

void parse_translate(const struct conf *const *confs, const char *output, struct buffer *findings)
{
	const struct conf *conf = confs[0];
	AUTO_LIST struct list lines = {0};
	AUTO_LIST struct list said = {0};
	bool about_value = false;

	list_split(&lines, output, "\n");
	for (size_t i = 0; i < lines.count && said.count < MOST_FINDINGS; i++) {
		const char *message = message_of(lines.items[i]);
		const struct conf_line *line;

		if (message == NULL || is_noise(message) || list_has(&said, message) ||
		    strstr(buffer_text(findings), message) != NULL)
			continue;
		list_add(&said, message);
		if (translate_unknown_key(conf, message, lines.items[i + 1], findings) ||
		    translate_parse_error(conf, message, about_value, findings)) {
			about_value = false;
			continue;
		}
		line = line_with(confs, message);
		about_value = strstr(message, " value ") != NULL && line != NULL;
		/* Slurm says this even of a value that makes it exit. */
		if (line != NULL && text_ends(message, ", ignored"))
			conf_say(line, findings, "%.*s",
				 (int)(strlen(message) - strlen(", ignored")), message);
		else if (line != NULL)
			conf_say(line, findings, "%s", message);
		else
			buffer_line(findings, "Slurm says: %s", message);
		if (line != NULL && line->count > 0)
			keys_advise_removed(line->pairs[0].key, findings);
	}
}

int parse_with_client(const struct conf *conf, const char *path, struct buffer *error,
		      struct buffer *warnings)
{
	const char *argv[] = {"scontrol", "show", "hostnames", "x", NULL};
	const struct conf *const confs[] = {conf, NULL};
	AUTO_BUFFER struct buffer output = {0};
	int code;

	code = slurm_query_messages(path, argv, &output);
	if (code == 0) {
		parse_translate(confs, buffer_text(&output), warnings);
		return 0;
	}
	parse_translate(confs, buffer_text(&output), error);
	if (error->length == 0)
		conf_say(NULL, error, "scontrol cannot read it: %s",
			 code == CHILD_TIMED_OUT ? "it timed out" : buffer_text(&output));
	return -1;
}

/* srun loads the SPANK plugins before it reads its options. */
bool parse_loads_plugstack(const char *directory, struct buffer *messages)
{
	AUTO_FREE char *path = path_join(directory, SLURM_CONF);

	slurm_query_messages(path, (const char *[]){"srun", "--version", NULL}, messages);
	return strstr(buffer_text(messages), "Plug-in initialization failed") == NULL;
}

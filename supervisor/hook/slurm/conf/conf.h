/* slurm.conf and Slurm's other Key=Value files, read as Slurm does, with Includes expanded. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

#define SLURM_CONF "slurm.conf"
#define LIVE_CONF_DIR "/etc/slurm"
#define LIVE_CONF LIVE_CONF_DIR "/" SLURM_CONF
/* Where slurmd and sackd keep what a configless controller sends them. */
#define FETCHED_CONF_DIR "/run/slurm/conf"

#define SLURMDBD_CONF "slurmdbd.conf"
#define SLURMDBD_CONF_DIR "/run/config/slurmdbd"

/* Begins a comment that carries a script to configless nodes. */
#define CONF_SCRIPT_MARK "# slurm-init script: "

struct pair {
	char *key;
	char *value;
};

/* One logical line: a backslash may have joined several. */
struct conf_line {
	char *file;
	size_t number;
	char *text;	    /* as written, and as it is written out again */
	struct pair *pairs; /* none in a comment */
	size_t count;
	char *rest;			  /* the trailing text that is not Key=Value, or NULL */
	const struct buffer *reported_in; /* the findings that conf_say() last added it to */
};

/* Zero-initialise it. */
struct conf {
	struct conf_line *lines;
	size_t count;
	const char *cluster; /* for %c in an Include of a file other than slurm.conf; not owned */
	bool incomplete;     /* conf_read() has failed on an Include, but has read all the rest */
};

#define AUTO_CONF __attribute__((cleanup(conf_free)))

/* Reads the file `name`, with `directory` in place of /etc/slurm. On failure, error has
 * "file:line: why". */
int conf_read(struct conf *conf, const char *directory, const char *name, struct buffer *error);
int conf_read_live(struct conf *conf, struct buffer *error);
/* Adds text as if it had been read from `file` at line `number`. Includes are not followed. */
void conf_append(struct conf *conf, const char *file, size_t number, const char *text);
/* Turns a line into a comment. */
void conf_disable(struct conf_line *line);
void conf_render(const struct conf *conf, struct buffer *text);
/* Adds "Key=Value ", with the quotes and escapes that the value needs. */
void conf_render_pair(const struct pair *pair, struct buffer *text);
/* Ends a line that was written pair by pair, so that later lines keep their numbers. */
void conf_render_line_ends(const struct conf_line *line, struct buffer *text);
bool conf_same_text(const struct conf *a, const struct conf *b);
/* The line that a line number of the rendered text belongs to, or NULL. */
const struct conf_line *conf_line_at(const struct conf *conf, size_t rendered_number);
void conf_free(struct conf *conf);

/* Whether the key, such as NodeName, takes the rest of its line as its own attributes. */
bool conf_key_opens_record(const char *key);
/* The pair that opens the line's record, or line->pairs + line->count if there is none. */
const struct pair *conf_line_record(const struct conf_line *line);
/* The name of the line's record if it is of this kind, or NULL. */
const char *conf_line_name(const struct conf_line *line, const char *kind);
/* The last value of a key anywhere on the line, or NULL. Keys match in any letter case. */
const char *conf_line_get(const struct conf_line *line, const char *key);

/* The last value of a cluster-wide key, or NULL, and the line that it is on. */
const char *conf_get(const struct conf *conf, const char *key);
const struct conf_line *conf_find(const struct conf *conf, const char *key);
/* Every value of a key that may be repeated. */
void conf_get_all(const struct conf *conf, const char *key, struct list *values);
/* Whether the value of a cluster-wide key contains the text, in any letter case. */
bool conf_value_contains(const struct conf *conf, const char *key, const char *text);
bool conf_has_partition(const struct conf *conf, const char *partition);
/* Whether a comma-separated setting has this item, alone or as "item=value". */
bool conf_has_option(const struct conf *conf, const char *key, const char *option);
/* The value of "option=value" in such a setting, which the caller frees, or NULL. */
char *conf_get_option(const struct conf *conf, const char *key, const char *option);

/* Adds "file:line: message" to findings. With no line, the message is about slurm.conf as
 * a whole. Returns -1. */
int conf_say(const struct conf_line *line, struct buffer *findings, const char *format, ...)
	PRINTF_LIKE(3);

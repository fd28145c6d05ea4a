/* Reading text as people write it. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* The text, or `otherwise` if it is NULL. */
const char *text_or(const char *text, const char *otherwise);
/* Equality where either may be NULL. */
bool text_equal(const char *a, const char *b);
/* Equality but for letter case, '-' and '_': timeoutUp is timeout_up. */
bool text_same_word(const char *a, const char *b);
/* Whether it has only ASCII letters, digits and this punctuation. */
bool text_is_made_of(const char *text, const char *punctuation);
/* A name that is safe in a path, a command or a config: letters, digits, '.', '_' and '-', with a
 * letter or digit first. */
bool text_is_name(const char *text, size_t longest);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);
/* Returns the next line of *rest, ended in place, or NULL after the last one. */
char *text_next_line(char **rest);
/* Drops a UTF-8 byte-order mark and turns CRLF, or CR in a text with no LF, into LF. */
void text_normalise(struct buffer *text);
/* Whether a key that ends in one of the words is given a value, as in "rootPassword: x". */
bool text_has_secret(const struct buffer *text, const struct list *words);
/* Reads a whole non-negative decimal number. */
bool text_number(const char *text, int64_t *number);
/* Reads true, yes, on and their opposites. */
bool text_boolean(const char *text, bool *value);

/* Finds the word that a typo was meant to be: offer each candidate, then read best. */
struct nearest {
	const char *typo;
	const char *best; /* NULL while none is close */
	size_t distance;
};
void nearest_offer(struct nearest *nearest, const char *candidate);
/* Adds "; did you mean X?" to a message, if there is an X. Returns -1, as buffer_line() does. */
int nearest_suggest(const struct nearest *nearest, struct buffer *message);

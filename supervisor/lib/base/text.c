/* Reading text as people write it. */
#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_equal(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

const char *text_or(const char *text, const char *otherwise)
{
	return text != NULL ? text : otherwise;
}

static int lower(char letter)
{
	return tolower((unsigned char)letter);
}

bool text_same_word(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "-_");
		b += strspn(b, "-_");
		if (lower(*a) != lower(*b))
			return false;
		if (*a == '\0')
			return true;
	}
}

bool text_is_made_of(const char *text, const char *punctuation)
{
	for (; *text != '\0'; text++)
		if (!isascii(*text) ||
		    (!isalnum((unsigned char)*text) && strchr(punctuation, *text) == NULL))
			return false;
	return true;
}

bool text_is_name(const char *text, size_t longest)
{
	return isalnum((unsigned char)*text) && text_is_made_of(text, "._-") &&
	       strlen(text) <= longest;
}

char *text_trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	for (length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

char *text_next_line(char **rest)
{
	return *rest != NULL && **rest != '\0' ? strsep(rest, "\n") : NULL;
}

void text_normalise(struct buffer *text)
{
	bool only_cr = strchr(buffer_text(text), '\n') == NULL;
	size_t kept = 0;

	if (text_starts(buffer_text(text), "\xef\xbb\xbf"))
		buffer_drop_front(text, 3);
	for (size_t i = 0; only_cr && i < text->length; i++)
		if (text->data[i] == '\r')
			text->data[i] = '\n';
	for (size_t i = 0; i < text->length; i++)
		if (text->data[i] != '\r' || (i + 1 < text->length && text->data[i + 1] != '\n'))
			text->data[kept++] = text->data[i];
	buffer_truncate(text, kept);
}

static bool assigns_a_value(const char *after_key)
{
	static const char *const not_secrets[] = {"null", "~", "\"\"", "''", "true", "false"};
	const char *value = after_key + strspn(after_key, "\"' \t");
	size_t length;

	if (*value != ':' && *value != '=')
		return false;
	value += 1 + strspn(value + 1, " \t");
	length = strcspn(value, "\r\n");
	for (size_t i = 0; i < COUNT_OF(not_secrets); i++)
		if (length == strlen(not_secrets[i]) && strncmp(value, not_secrets[i], length) == 0)
			return false;
	return true;
}

bool text_has_secret(const struct buffer *text, const struct list *words)
{
	/* YAML may be UTF-16, which we cannot search, so text with a NUL counts as secret. */
	if (words->count > 0 && strlen(buffer_text(text)) != text->length)
		return true;
	for (size_t i = 0; i < words->count; i++)
		for (const char *at = buffer_text(text);
		     (at = strcasestr(at, words->items[i])) != NULL; at++)
			if (assigns_a_value(at + strlen(words->items[i])))
				return true;
	return false;
}

bool text_number(const char *text, int64_t *number)
{
	char *end;

	if (text == NULL || !isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoll(text, &end, 10);
	return errno == 0 && *end == '\0';
}

bool text_boolean(const char *text, bool *value)
{
	static const char *const words[] = {"false", "true", "no", "yes", "off",
					    "on",    "n",    "y",  "0",	  "1"};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (strcasecmp(words[i], text) == 0) {
			*value = i % 2 == 1;
			return true;
		}
	}
	return false;
}

/* Edit distance without regard to case, where swapping two neighbours is one edit. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			int best = (int)(i + j);

			if (i > 0 && j > 0) {
				best = cost[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
				best = MIN(best, cost[i - 1][j] + 1);
				best = MIN(best, cost[i][j - 1] + 1);
			}
			if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
			    lower(a[i - 2]) == lower(b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (unsigned char)best;
		}
	}
	return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t typo_length = strlen(nearest->typo), length = strlen(candidate), edits;

	if (typo_length > LONGEST_WORD || length > LONGEST_WORD)
		return;
	edits = distance(nearest->typo, typo_length, candidate, length);
	if (edits > 1 + length / 6)
		return;
	if (nearest->best == NULL || edits < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = edits;
	}
}

int nearest_suggest(const struct nearest *nearest, struct buffer *message)
{
	if (nearest->best != NULL)
		buffer_printf(message, "; did you mean %s?", nearest->best);
	return -1;
}

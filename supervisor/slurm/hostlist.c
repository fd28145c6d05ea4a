/* Slurm's host lists. */
#include "slurm/hostlist.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATTERN = 1 << 16, MOST_DIGITS = 18, MOST_DIMENSIONS = 8 };

static bool read_number(const char **at, unsigned long long *number, int *digits)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, &end, 10);
	*digits = (int)(end - *at);
	*at = end;
	return *digits <= MOST_DIGITS;
}

static bool expand(const char *done, const char *rest, int dimension, struct list *names)
{
	const char *open = strchr(rest, '['), *close = strchr(rest, ']'), *at = open;

	if (open == NULL) {
		list_adopt(names, string_format("%s%s", done, rest));
		return close == NULL && names->count <= HOSTLIST_LIMIT;
	}
	if (close == NULL || close < open || dimension == MOST_DIMENSIONS)
		return false;
	while (at < close) {
		unsigned long long low, high;
		int width, ignored;

		at++;
		if (!read_number(&at, &low, &width))
			return false;
		high = low;
		if (*at == '-' && (at++, !read_number(&at, &high, &ignored) || high < low))
			return false;
		if (*at != ',' && *at != ']')
			return false;
		for (unsigned long long number = low; number <= high; number++) {
			AUTO_FREE char *longer =
				string_format("%s%.*s%0*llu", done, (int)(open - rest), rest, width, number);

			if (!expand(longer, close + 1, dimension + 1, names))
				return false;
		}
	}
	return true;
}

bool hostlist_expand(const char *text, struct list *names)
{
	while (*text != '\0') {
		AUTO_FREE char *pattern = NULL;
		bool bracketed = false;
		size_t length = 0;

		for (; text[length] != '\0' && (bracketed || strchr(", \t\n", text[length]) == NULL);
		     length++)
			bracketed = text[length] == '[' || (bracketed && text[length] != ']');
		pattern = string_copy_part(text, length);
		if (length > LONGEST_PATTERN || (length > 0 && !expand("", pattern, 0, names)))
			return false;
		text += length + (text[length] != '\0');
	}
	return true;
}

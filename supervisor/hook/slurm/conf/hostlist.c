/* Slurm's host lists. */
#include "hook/slurm/conf/hostlist.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/buffer.h"

enum { PATTERN_LIMIT = 1 << 16, DIGIT_LIMIT = 18, DIMENSION_LIMIT = 8, RANGE_DIGIT_LIMIT = 9 };

static bool read_number(const char **at, unsigned long long *number, int *digits)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, &end, 10);
	*digits = (int)(end - *at);
	*at = end;
	return *digits <= DIGIT_LIMIT;
}

struct range {
	unsigned long long low, high;
	int width;
};

/* Reads one range. *at moves from the '[' or ',' before it to the ',' or ']' after it. */
static bool read_range(const char **at, struct range *range)
{
	int ignored;

	++*at;
	if (!read_number(at, &range->low, &range->width))
		return false;
	range->high = range->low;
	if (**at == '-') {
		++*at;
		if (!read_number(at, &range->high, &ignored))
			return false;
	}
	return range->low <= range->high && (**at == ',' || **at == ']');
}

static bool expand(const char *done, const char *rest, int dimension, struct list *names)
{
	const char *open = strchr(rest, '['), *close = strchr(rest, ']');
	struct range range;

	if (strlen(done) + strcspn(rest, "[") > HOSTLIST_NAME_LIMIT)
		return false;
	if (open == NULL) {
		list_adopt(names, string_format("%s%s", done, rest));
		return close == NULL && names->count <= HOSTLIST_LIMIT;
	}
	if (close == NULL || close < open || dimension == DIMENSION_LIMIT)
		return false;
	for (const char *at = open; at < close;) {
		if (!read_range(&at, &range))
			return false;
		for (unsigned long long number = range.low; number <= range.high; number++) {
			AUTO_FREE char *longer =
				string_format("%s%.*s%0*llu", done, (int)(open - rest), rest,
					      range.width, number);

			if (!expand(longer, close + 1, dimension + 1, names))
				return false;
		}
	}
	return true;
}

static size_t pattern_length(const char *text)
{
	bool bracketed = false;
	size_t length = 0;

	for (; text[length] != '\0' && (bracketed || strchr(", \t\n", text[length]) == NULL);
	     length++)
		bracketed = text[length] == '[' || (bracketed && text[length] != ']');
	return length;
}

bool hostlist_expand(const char *text, struct list *names)
{
	while (*text != '\0') {
		size_t length = pattern_length(text);
		AUTO_FREE char *pattern = string_copy_part(text, length);

		if (length > PATTERN_LIMIT || (length > 0 && !expand("", pattern, 0, names)))
			return false;
		text += length + (text[length] != '\0');
	}
	return true;
}

/* Whether a range between the brackets expands to exactly these digits, leading zeros included. */
static bool has_number(const char *open, const char *close, const char *digits, int count)
{
	unsigned long long number = 0;
	struct range range;

	for (int i = 0; i < count; i++)
		number = number * 10 + (unsigned)(digits[i] - '0');
	while (open < close && read_range(&open, &range))
		if ((count == range.width || (count > range.width && *digits != '0')) &&
		    number >= range.low && number <= range.high)
			return true;
	return false;
}

/* Recurses once for each possible number of digits, not for each range, so that a pattern with
 * many overlapping ranges stays fast. */
static bool matches(const char *pattern, const char *end, const char *name, int dimension)
{
	const char *close;

	for (; pattern < end && *pattern != '['; pattern++, name++)
		if (*pattern != *name)
			return false;
	if (pattern == end)
		return *name == '\0';
	close = memchr(pattern, ']', (size_t)(end - pattern));
	if (close == NULL || dimension == DIMENSION_LIMIT)
		return false;
	for (int count = 1; count <= DIGIT_LIMIT && isdigit((unsigned char)name[count - 1]);
	     count++)
		if (has_number(pattern, close, name, count) &&
		    matches(close + 1, end, name + count, dimension + 1))
			return true;
	return false;
}

bool hostlist_contains(const char *text, const char *name)
{
	while (*text != '\0') {
		size_t length = pattern_length(text);

		if (length > 0 && matches(text, text + length, name, 0))
			return true;
		text += length + (text[length] != '\0');
	}
	return false;
}

static size_t stem_length(const char *name)
{
	size_t whole = strlen(name), length = whole;

	while (length > 0 && isdigit((unsigned char)name[length - 1]))
		length--;
	return whole - length > RANGE_DIGIT_LIMIT ? whole : length;
}

/* Whether two names differ only in a final number of the same width. Equal widths keep leading
 * zeros right. */
static bool share_a_range(const char *a, const char *b)
{
	size_t stem = stem_length(a);

	return a[stem] != '\0' && strlen(a) == strlen(b) && stem_length(b) == stem &&
	       strncmp(a, b, stem) == 0;
}

static int compare(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;

	return strlen(a) != strlen(b) ? (strlen(a) < strlen(b) ? -1 : 1) : strcmp(a, b);
}

static void add_ranges(char *const *names, size_t count, struct buffer *text)
{
	size_t stem = stem_length(names[0]);

	buffer_append(text, names[0], stem);
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		while (last + 1 < count && strtol(names[last + 1] + stem, NULL, 10) ==
						   strtol(names[last] + stem, NULL, 10) + 1)
			last++;
		buffer_printf(text, "%s%s", first == 0 ? "[" : ",", names[first] + stem);
		if (last > first)
			buffer_printf(text, "-%s", names[last] + stem);
	}
	buffer_add(text, "]");
}

char *hostlist_compress(const struct list *names)
{
	AUTO_LIST struct list sorted = {0};
	struct buffer text = {0};

	list_extend(&sorted, names);
	if (sorted.count > 1)
		qsort((void *)sorted.items, sorted.count, sizeof(char *), compare);
	for (size_t first = 0, end = 1; first < sorted.count; first = end++) {
		while (end < sorted.count && share_a_range(sorted.items[first], sorted.items[end]))
			end++;
		buffer_add(&text, first > 0 ? "," : "");
		if (end - first > 1)
			add_ranges(sorted.items + first, end - first, &text);
		else
			buffer_add(&text, sorted.items[first]);
	}
	return buffer_take(&text);
}

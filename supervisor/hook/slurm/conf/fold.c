/* Names to a host list. Thousands of names in full would not fit in one argument. */
#include "hook/slurm/conf/fold.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/buffer.h"

enum { MOST_DIGITS = 9 };

static size_t stem_length(const char *name)
{
	size_t whole = strlen(name), length = whole;

	while (length > 0 && isdigit((unsigned char)name[length - 1]))
		length--;
	return whole - length > MOST_DIGITS ? whole : length;
}

/* Numbers of one width only, so that leading zeros need no thought. */
static bool are_kin(const char *a, const char *b)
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

char *fold_names(const struct list *names)
{
	AUTO_LIST struct list sorted = {0};
	struct buffer text = {0};

	list_extend(&sorted, names);
	if (sorted.count > 1)
		qsort((void *)sorted.items, sorted.count, sizeof(char *), compare);
	buffer_add(&text, "");
	for (size_t first = 0, end = 1; first < sorted.count; first = end++) {
		while (end < sorted.count && are_kin(sorted.items[first], sorted.items[end]))
			end++;
		buffer_add(&text, first > 0 ? "," : "");
		if (end - first > 1)
			add_ranges(sorted.items + first, end - first, &text);
		else
			buffer_add(&text, sorted.items[first]);
	}
	return buffer_take(&text);
}

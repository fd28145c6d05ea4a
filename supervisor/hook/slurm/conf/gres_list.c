/* Lists of GRES. */
#include "hook/slurm/conf/gres_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/buffer.h"

bool gres_parse_count(const char *text, int64_t *count)
{
	static const char units[] = "KMGTP";
	char *end;
	const char *unit;

	if (!isdigit((unsigned char)*text))
		return false;
	*count = strtoll(text, &end, 10);
	unit = *end != '\0' ? strchr(units, toupper((unsigned char)*end)) : NULL;
	for (const char *step = units; unit != NULL && step <= unit && *count < INT64_MAX / 2048;
	     step++)
		*count *= 1024;
	*count = MIN(*count, INT64_MAX >> 20);
	return end[unit != NULL] == '\0';
}

char *gres_normalise(const char *text)
{
	AUTO_BUFFER struct buffer plain = {0};
	AUTO_LIST struct list items = {0};
	bool remark = false;

	for (; text != NULL && *text != '\0';
	     remark = *text == '(' || (remark && *text != ')'), text++)
		if (!remark && *text != '(')
			buffer_append(&plain, text, 1);
	list_split(&items, buffer_text(&plain), ",");
	for (size_t i = items.count; i-- > 0;) {
		char *item = items.items[i], *last = strrchr(item, ':');
		int64_t count;

		if (last != NULL && gres_parse_count(last + 1, &count))
			*last = '\0';
		else
			count = 1;
		items.items[i] = string_format("%s=%jd", item, (intmax_t)count);
		free(item);
		if (count == 0)
			list_remove(&items, i);
	}
	list_sort(&items);
	return list_join(&items, ",");
}

int64_t gres_count(const char *normalised, const char *name)
{
	AUTO_LIST struct list items = {0};
	size_t length = strlen(name);
	int64_t total = 0;

	list_split(&items, normalised, ",");
	for (size_t i = 0; i < items.count; i++) {
		const char *item = items.items[i];

		if (strncmp(item, name, length) == 0 &&
		    (item[length] == '=' || item[length] == ':'))
			total += strtoll(strrchr(item, '=') + 1, NULL, 10);
	}
	return total;
}

static void add_names(const char *normalised, const char *ends, struct list *names)
{
	AUTO_LIST struct list items = {0};

	list_split(&items, normalised, ",");
	for (size_t i = 0; i < items.count; i++) {
		items.items[i][strcspn(items.items[i], ends)] = '\0';
		list_add_once(names, items.items[i]);
	}
}

void gres_names(const char *normalised, struct list *names)
{
	add_names(normalised, ":=", names);
}

bool gres_is_cut(const char *before, const char *after)
{
	AUTO_LIST struct list kinds = {0};

	add_names(before, "=", &kinds);
	for (size_t i = 0; i < kinds.count; i++)
		if (gres_count(after, kinds.items[i]) < gres_count(before, kinds.items[i]))
			return true;
	return false;
}

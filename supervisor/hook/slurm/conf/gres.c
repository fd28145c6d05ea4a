/* Lists of GRES, and gres.conf. Both follow the rules of Slurm's gres.c. */
#include "hook/slurm/conf/gres.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "hook/slurm/conf/hostlist.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* Reads a count such as "4" or "2G". */
static bool parse_count(const char *text, int64_t *count)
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

static void add_item(struct gres_list *list, const char *name, const char *type, int64_t count)
{
	if (count > 0)
		*ARRAY_PUSH(list->items, list->count) = (struct gres){
			string_copy(name), string_copy(type != NULL ? type : ""), count};
}

static int compare_items(const void *left, const void *right)
{
	const struct gres *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	order = order != 0 ? order : strcmp(a->type, b->type);
	return order != 0 ? order : (a->count > b->count) - (a->count < b->count);
}

static struct gres_list sorted(struct gres_list list)
{
	if (list.count > 1)
		qsort(list.items, list.count, sizeof(*list.items), compare_items);
	return list;
}

struct gres_list gres_list_parse(const char *text)
{
	AUTO_BUFFER struct buffer plain = {0};
	AUTO_LIST struct list items = {0};
	struct gres_list list = {0};

	/* Leave out what is in parentheses, such as "(S:0,1)", since it may have commas. */
	for (bool inside = false; text != NULL && *text != '\0'; text++) {
		if (!inside && *text != '(')
			buffer_append(&plain, text, 1);
		inside = *text == '(' || (inside && *text != ')');
	}
	list_split(&items, buffer_text(&plain), ",");
	for (size_t i = 0; i < items.count; i++) {
		char *rest = items.items[i], *last = strrchr(rest, ':');
		const char *name;
		int64_t count;

		if (last != NULL && parse_count(last + 1, &count))
			*last = '\0';
		else
			count = 1;
		name = strsep(&rest, ":");
		add_item(&list, name, rest, count);
	}
	return sorted(list);
}

void gres_list_drop_unlisted(struct gres_list *list, const struct conf *slurm)
{
	AUTO_GRES_LIST struct gres_list all = *list;

	*list = (struct gres_list){0};
	for (size_t i = 0; i < all.count; i++)
		if (conf_has_option(slurm, "GresTypes", all.items[i].name))
			add_item(list, all.items[i].name, all.items[i].type, all.items[i].count);
}

void gres_list_free(struct gres_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->items[i].name);
		free(list->items[i].type);
	}
	free(list->items);
	*list = (struct gres_list){0};
}

bool gres_equal(const struct gres_list *a, const struct gres_list *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (compare_items(&a->items[i], &b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

/* The type "" counts every type. */
static int64_t count_type(const struct gres_list *list, const char *name, const char *type)
{
	int64_t total = 0;

	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i].name, name) == 0 &&
		    (*type == '\0' || strcmp(list->items[i].type, type) == 0))
			total = MIN(total + list->items[i].count, INT64_MAX / 2);
	return total;
}

int64_t gres_count(const struct gres_list *list, const char *name)
{
	return count_type(list, name, "");
}

void gres_names(const struct gres_list *list, struct list *names)
{
	for (size_t i = 0; i < list->count; i++)
		list_add_once(names, list->items[i].name);
}

bool gres_is_cut(const struct gres_list *before, const struct gres_list *after)
{
	for (size_t i = 0; i < before->count; i++) {
		const struct gres *item = &before->items[i];

		if (count_type(after, item->name, item->type) <
		    count_type(before, item->name, item->type))
			return true;
	}
	return false;
}

bool gres_same_supply(const struct gres_list *declared, const struct gres_list *a,
		      const struct gres_list *b)
{
	for (size_t i = 0; i < declared->count; i++) {
		const struct gres *item = &declared->items[i];

		if (MIN(item->count, count_type(a, item->name, item->type)) !=
		    MIN(item->count, count_type(b, item->name, item->type)))
			return false;
	}
	return true;
}

static const char *const known_keys[] = {
	"AutoDetect", "Count", "CPUs",		"Cores", "File",     "Files", "Flags",
	"Link",	      "Links", "MultipleFiles", "Name",	 "NodeName", "Type",
};

static const char *files_of(const struct conf_line *line)
{
	const char *files = conf_line_get(line, "File");

	files = files != NULL ? files : conf_line_get(line, "Files");
	return files != NULL ? files : conf_line_get(line, "MultipleFiles");
}

static int check_keys(const struct conf_line *line, struct buffer *error)
{
	for (size_t i = 0; i < line->count; i++) {
		struct nearest nearest = {.typo = line->pairs[i].key};

		for (size_t j = 0; j < COUNT_OF(known_keys); j++)
			nearest_offer(&nearest, known_keys[j]);
		if (nearest.best != NULL && nearest.distance == 0)
			continue;
		conf_say(line, error, "unknown key %s", nearest.typo);
		nearest_suggest(&nearest, error);
		return -1;
	}
	return 0;
}

static bool is_shared(const char *name)
{
	return strcasecmp(name, "mps") == 0 || strcasecmp(name, "shard") == 0;
}

static int check_line(const struct conf_line *line, size_t *expanded, struct buffer *error)
{
	const char *name = conf_line_get(line, "Name"), *given = conf_line_get(line, "Count");
	const char *first = line->pairs[0].key, *nodes = conf_line_get(line, "NodeName");
	bool multiple = conf_line_get(line, "MultipleFiles") != NULL;
	AUTO_LIST struct list files = {0};
	AUTO_LIST struct list hosts = {0};
	int64_t count = 0;

	if (check_keys(line, error) < 0)
		return -1;
	if (strcasecmp(first, "Name") != 0 && strcasecmp(first, "NodeName") != 0 &&
	    strcasecmp(first, "AutoDetect") != 0)
		return conf_say(line, error,
				"a line starts with Name, NodeName or AutoDetect, not %s", first);
	if (nodes != NULL && !hostlist_expand(nodes, &hosts))
		return conf_say(line, error, "%s is not a valid list of hosts", nodes);
	if (files_of(line) != NULL && !hostlist_expand(files_of(line), &files))
		return conf_say(line, error, "%s is not a valid list of files", files_of(line));
	*expanded += hosts.count + files.count;
	if (*expanded > HOSTLIST_TOTAL_LIMIT)
		return conf_say(line, error,
				"the lists of hosts and files add up to more than %d names",
				HOSTLIST_TOTAL_LIMIT);
	if (given != NULL && !parse_count(given, &count))
		return conf_say(line, error, "Count=%s is not a number", given);
	if (multiple && (files.count < 2 || files_of(line) != conf_line_get(line, "MultipleFiles")))
		return conf_say(line, error,
				"MultipleFiles takes two files or more, and no File beside it");
	if (given != NULL && files.count > 0 && name != NULL && !is_shared(name) &&
	    (size_t)count != (multiple ? 1 : files.count))
		return conf_say(line, error,
				"Count=%s does not match the files that the line names", given);
	return 0;
}

int gres_check(const struct conf *gres, struct buffer *error)
{
	size_t expanded = 0;

	for (size_t i = 0; i < gres->count; i++)
		if (gres->lines[i].count > 0 && check_line(&gres->lines[i], &expanded, error) < 0)
			return -1;
	return 0;
}

static bool applies_to(const struct conf_line *line, const char *node)
{
	const char *nodes = conf_line_get(line, "NodeName");

	return line->count > 0 && (nodes == NULL || hostlist_contains(nodes, node));
}

/* slurmd ignores a GPU that has no device file. */
static int64_t line_count(const struct conf_line *line, const char *name)
{
	AUTO_LIST struct list files = {0};
	int64_t count;

	if (files_of(line) == NULL && strcasecmp(name, "gpu") == 0)
		return 0;
	if (conf_line_get(line, "Count") != NULL &&
	    parse_count(conf_line_get(line, "Count"), &count))
		return count;
	if (files_of(line) == NULL || conf_line_get(line, "MultipleFiles") != NULL)
		return 1;
	hostlist_expand(files_of(line), &files);
	return (int64_t)files.count;
}

const struct conf_line *gres_detection_line(const struct conf *gres, const char *node)
{
	const struct conf_line *everywhere = NULL, *here = NULL;

	for (size_t i = 0; i < gres->count; i++) {
		const struct conf_line *line = &gres->lines[i];

		if (conf_line_get(line, "AutoDetect") != NULL && applies_to(line, node))
			*(conf_line_get(line, "NodeName") != NULL ? &here : &everywhere) = line;
	}
	return here != NULL ? here : everywhere;
}

struct gres_list gres_of_node(const struct conf *gres, const char *node, bool *detected)
{
	const struct conf_line *detection = gres_detection_line(gres, node);
	struct gres_list all = {0};

	for (size_t i = 0; i < gres->count; i++) {
		const struct conf_line *line = &gres->lines[i];
		const char *name = conf_line_get(line, "Name"), *type = conf_line_get(line, "Type");

		if (name != NULL && applies_to(line, node))
			add_item(&all, name, type, line_count(line, name));
	}
	*detected =
		detection != NULL && strcasecmp(conf_line_get(detection, "AutoDetect"), "off") != 0;
	return sorted(all);
}

bool gres_has_devices(const struct conf *gres, const char *node)
{
	for (size_t i = 0; i < gres->count; i++) {
		const struct conf_line *line = &gres->lines[i];
		const char *detect = conf_line_get(line, "AutoDetect");

		if (applies_to(line, node) &&
		    (files_of(line) != NULL || (detect != NULL && strcasecmp(detect, "off") != 0)))
			return true;
	}
	return false;
}

bool gres_has_gpu_cores(const struct conf *gres, const char *node)
{
	for (size_t i = 0; i < gres->count; i++) {
		const struct conf_line *line = &gres->lines[i];
		const char *detect = conf_line_get(line, "AutoDetect");

		if (applies_to(line, node) &&
		    (conf_line_get(line, "Cores") != NULL || conf_line_get(line, "CPUs") != NULL ||
		     (detect != NULL && strcasecmp(detect, "off") != 0)))
			return true;
	}
	return false;
}

int gres_check_devices(const struct conf *gres, const char *node, struct buffer *error)
{
	for (size_t i = 0; i < gres->count; i++) {
		const struct conf_line *line = &gres->lines[i];
		AUTO_LIST struct list files = {0};

		if (applies_to(line, node) && files_of(line) != NULL)
			hostlist_expand(files_of(line), &files);
		for (size_t j = 0; j < files.count; j++)
			if (!file_exists(files.items[j]))
				return conf_say(
					line, error,
					"this node has no device %s; give it to the container, or "
					"limit the line with NodeName",
					files.items[j]);
	}
	return 0;
}

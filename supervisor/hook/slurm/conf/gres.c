/* gres.conf, following the rules of Slurm's gres.c. */
#include "hook/slurm/conf/gres.h"

#include <strings.h>

#include "hook/slurm/conf/hostlist.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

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
	if (given != NULL && !gres_parse_count(given, &count))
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

static bool is_for(const struct conf_line *line, const char *node)
{
	const char *nodes = conf_line_get(line, "NodeName");

	return line->count > 0 && (nodes == NULL || hostlist_contains(nodes, node));
}

/* A GPU with no device file is one that slurmd leaves out. */
static int64_t count_on(const struct conf_line *line, const char *name)
{
	AUTO_LIST struct list files = {0};
	int64_t count;

	if (files_of(line) == NULL && strcasecmp(name, "gpu") == 0)
		return 0;
	if (conf_line_get(line, "Count") != NULL &&
	    gres_parse_count(conf_line_get(line, "Count"), &count))
		return count;
	if (files_of(line) == NULL || conf_line_get(line, "MultipleFiles") != NULL)
		return 1;
	hostlist_expand(files_of(line), &files);
	return (int64_t)files.count;
}

char *gres_of_node(const struct conf *gres, const char *node, bool *detected)
{
	AUTO_BUFFER struct buffer all = {0};
	const char *everywhere = NULL, *here = NULL;

	for (size_t i = 0; i < gres->count; i++) {
		const struct conf_line *line = &gres->lines[i];
		const char *name = conf_line_get(line, "Name"), *type = conf_line_get(line, "Type");

		if (!is_for(line, node))
			continue;
		if (conf_line_get(line, "AutoDetect") != NULL)
			*(conf_line_get(line, "NodeName") != NULL ? &here : &everywhere) =
				conf_line_get(line, "AutoDetect");
		if (name != NULL)
			buffer_printf(&all, "%s%s%s:%jd,", name, type != NULL ? ":" : "",
				      type != NULL ? type : "", (intmax_t)count_on(line, name));
	}
	here = here != NULL ? here : everywhere;
	*detected = here != NULL && strcasecmp(here, "off") != 0;
	return gres_normalise(all.data);
}

int gres_check_devices(const struct conf *gres, const char *node, struct buffer *error)
{
	for (size_t i = 0; i < gres->count; i++) {
		const struct conf_line *line = &gres->lines[i];
		AUTO_LIST struct list files = {0};

		if (is_for(line, node) && files_of(line) != NULL)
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

/* The nodes that a slurm.conf defines, following the rules of Slurm's read_config.c. */
#include "hook/slurm/conf/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

/* `defaults` has the attributes of all the NodeName=DEFAULT lines above this line. */
static const char *attribute(const struct conf_line *line, const struct conf_line *defaults,
			     const char *key)
{
	const char *value = conf_line_get(line, key);

	return value != NULL ? value : conf_line_get(defaults, key);
}

/* A numeric attribute, or 0 if it is missing. The trial reports a value that is no number. */
static int64_t amount(const struct conf_line *line, const struct conf_line *defaults,
		      const char *key)
{
	const char *text = attribute(line, defaults, key);
	char *end;
	int64_t value = text != NULL ? strtoll(text, &end, 0) : 0;

	if (value <= 0 || value > INT64_MAX / 1024)
		return 0;
	return *end == 'k' || *end == 'K' ? value * 1024 : value;
}

static int64_t part_count(const struct conf_line *line, const struct conf_line *defaults,
			  const char *key)
{
	int64_t value = amount(line, defaults, key);

	return MIN(value, UINT16_MAX);
}

static void read_processors(struct shape *shape, const struct conf_line *line,
			    const struct conf_line *defaults)
{
	int64_t boards = MAX(part_count(line, defaults, "Boards"), 1);
	int64_t per_board = part_count(line, defaults, "SocketsPerBoard");
	int64_t cpus = part_count(line, defaults, "CPUs"), per_socket;

	cpus = cpus > 0 ? cpus : part_count(line, defaults, "Procs");
	shape->cores = MAX(part_count(line, defaults, "CoresPerSocket"), 1);
	shape->threads = MAX(part_count(line, defaults, "ThreadsPerCore"), 1);
	per_socket = shape->cores * shape->threads;
	shape->sockets = per_board > 0 ? MIN(boards * per_board, UINT16_MAX)
				       : part_count(line, defaults, "Sockets");
	if (shape->sockets == 0)
		shape->sockets = cpus > 0 && cpus % per_socket == 0 ? cpus / per_socket : boards;
	shape->cpus = cpus == shape->sockets || cpus == shape->sockets * shape->cores
			      ? cpus
			      : shape->sockets * per_socket;
}

static struct shape *read_shape(const struct conf_line *line, const struct conf_line *defaults)
{
	struct shape *shape = memory_zeroed(sizeof(*shape));
	const char *state = attribute(line, defaults, "State");

	read_processors(shape, line, defaults);
	shape->memory = MAX(amount(line, defaults, "RealMemory"), 1);
	shape->tmp_disk = amount(line, defaults, "TmpDisk");
	shape->gres = gres_list_parse(attribute(line, defaults, "Gres"));
	shape->reserved_cores = amount(line, defaults, "CoreSpecCount");
	shape->reserved_cpus = attribute(line, defaults, "CPUSpecList");
	shape->dormant =
		state != NULL && (strcasestr(state, "FUTURE") || strcasestr(state, "CLOUD"));
	shape->line = line;
	return shape;
}

static int expand(const struct conf_line *line, const char *text, struct list *names,
		  struct buffer *error)
{
	if (text == NULL || hostlist_expand(text, names))
		return 0;
	return conf_say(line, error,
			"%.200s is not a valid list of at most %d hosts, of %d characters each",
			text, HOSTLIST_LIMIT, HOSTLIST_NAME_LIMIT);
}

static const char *item_or(const struct list *list, size_t index, const char *otherwise)
{
	return list->count > 0 ? list->items[MIN(index, list->count - 1)] : otherwise;
}

static int add_nodes(struct nodes *nodes, const struct conf_line *line,
		     const struct conf_line *defaults, struct buffer *error)
{
	struct shape *shape = read_shape(line, defaults);
	AUTO_LIST struct list names = {0};
	AUTO_LIST struct list hostnames = {0};
	AUTO_LIST struct list addresses = {0};

	*ARRAY_PUSH(nodes->shapes, nodes->shape_count) = shape;
	if (expand(line, conf_line_name(line, "NodeName"), &names, error) < 0 ||
	    expand(line, conf_line_get(line, "NodeHostname"), &hostnames, error) < 0 ||
	    expand(line, conf_line_get(line, "NodeAddr"), &addresses, error) < 0)
		return -1;
	if (nodes->count + names.count > HOSTLIST_LIMIT)
		return conf_say(line, error, "more than %d nodes", HOSTLIST_LIMIT);
	nodes->expanded += names.count + hostnames.count + addresses.count;
	if (nodes->expanded > HOSTLIST_TOTAL_LIMIT)
		return conf_say(line, error, "the host lists add up to more than %d names",
				HOSTLIST_TOTAL_LIMIT);
	for (size_t i = 0; i < names.count; i++) {
		const char *hostname = item_or(&hostnames, i, names.items[i]);

		*ARRAY_PUSH(nodes->items, nodes->count) = (struct slurm_node){
			.name = string_copy(names.items[i]),
			.hostname = string_copy(hostname),
			.address = string_copy(item_or(&addresses, i, hostname)),
			.port = attribute(line, defaults, "Port"),
			.shape = shape};
	}
	return 0;
}

static void add_defaults(struct conf_line *merged, const struct conf_line *line)
{
	for (size_t i = 0; i < line->count; i++) {
		size_t j = 0;

		while (j < merged->count &&
		       strcasecmp(merged->pairs[j].key, line->pairs[i].key) != 0)
			j++;
		*(j < merged->count ? &merged->pairs[j]
				    : ARRAY_PUSH(merged->pairs, merged->count)) = line->pairs[i];
	}
}

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct slurm_node *)a)->name, ((const struct slurm_node *)b)->name);
}

static int reject_duplicates(const struct nodes *nodes, struct buffer *error)
{
	for (size_t i = 1; i < nodes->count; i++) {
		const struct conf_line *a = nodes->items[i - 1].shape->line;
		const struct conf_line *b = nodes->items[i].shape->line;

		if (compare(&nodes->items[i - 1], &nodes->items[i]) == 0)
			return conf_say(MAX(a, b), error,
					"the node %s is already defined at %s:%zu",
					nodes->items[i].name, MIN(a, b)->file, MIN(a, b)->number);
	}
	return 0;
}

int nodes_read(struct nodes *nodes, const struct conf *conf, struct buffer *error)
{
	struct conf_line defaults = {0};
	int result = 0;

	for (size_t i = 0; i < conf->count && result == 0; i++) {
		const char *name = conf_line_name(&conf->lines[i], "NodeName");

		if (name != NULL && strcasecmp(name, "DEFAULT") == 0)
			add_defaults(&defaults, &conf->lines[i]);
		else if (name != NULL)
			result = add_nodes(nodes, &conf->lines[i], &defaults, error);
	}
	free(defaults.pairs);
	if (nodes->count > 1)
		qsort(nodes->items, nodes->count, sizeof(struct slurm_node), compare);
	return result < 0 ? -1 : reject_duplicates(nodes, error);
}

void nodes_drop_unlisted_gres(struct nodes *nodes, const struct conf *conf)
{
	for (size_t i = 0; i < nodes->shape_count; i++)
		gres_list_drop_unlisted(&nodes->shapes[i]->gres, conf);
}

const struct slurm_node *nodes_find(const struct nodes *nodes, const char *name)
{
	const struct slurm_node key = {.name = (char *)name};

	return nodes->count > 0 ? bsearch(&key, nodes->items, nodes->count, sizeof(key), compare)
				: NULL;
}

void nodes_free(struct nodes *nodes)
{
	for (size_t i = 0; i < nodes->count; i++) {
		free(nodes->items[i].name);
		free(nodes->items[i].hostname);
		free(nodes->items[i].address);
	}
	for (size_t i = 0; i < nodes->shape_count; i++) {
		gres_list_free(&nodes->shapes[i]->gres);
		free(nodes->shapes[i]);
	}
	free(nodes->items);
	free(nodes->shapes);
	*nodes = (struct nodes){0};
}

bool node_has_moved(const struct slurm_node *before, const struct slurm_node *after)
{
	return strcmp(before->hostname, after->hostname) != 0 ||
	       strcmp(before->address, after->address) != 0 ||
	       !text_equal(before->port, after->port);
}

const char *node_difference(const struct slurm_node *before, const struct slurm_node *after)
{
	const struct shape *old = before->shape, *new = after->shape;

	if (old->cpus != new->cpus || old->sockets != new->sockets || old->cores != new->cores ||
	    old->threads != new->threads || old->reserved_cores != new->reserved_cores ||
	    !text_equal(old->reserved_cpus, new->reserved_cpus))
		return "CPUs";
	if (!gres_equal(&old->gres, &new->gres))
		return "GRES";
	if (new->memory < old->memory)
		return "RealMemory";
	if (node_has_moved(before, after))
		return "address";
	return !old->dormant && new->dormant ? "State" : NULL;
}

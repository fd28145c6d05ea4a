/* slurm.conf and its nodes: the text that goes live means what the check took it to mean. */
#include "fuzz.h"

#include "hook/slurm/conf/nodes.h"

static void describe(const struct conf *conf, struct buffer *meaning)
{
	for (size_t i = 0; i < conf->count; i++) {
		const struct conf_line *line = &conf->lines[i];

		for (size_t j = 0; j < line->count; j++)
			buffer_printf(meaning, "%s=%s\n", line->pairs[j].key, line->pairs[j].value);
		if (line->count > 0 || line->rest != NULL)
			buffer_printf(meaning, "and %s\n", line->rest != NULL ? line->rest : "");
	}
}

static void require_same_when_written_out(const struct conf *conf)
{
	AUTO_CONF struct conf again = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer before = {0};
	AUTO_BUFFER struct buffer after = {0};

	conf_render(conf, &text);
	conf_append(&again, "again", 1, buffer_text(&text));
	describe(conf, &before);
	describe(&again, &after);
	REQUIRE(buffer_equal(&before, &after));
}

static void require_sound_nodes(const struct conf *conf)
{
	AUTO_NODES struct nodes nodes = {0};
	AUTO_BUFFER struct buffer error = {0};

	if (!accepted(nodes_read(&nodes, conf, &error), &error))
		return;
	nodes_drop_unlisted_gres(&nodes, conf);
	for (size_t i = 0; i < nodes.count; i += 1 + nodes.count / 16) {
		const struct slurm_node *node = &nodes.items[i];

		REQUIRE(nodes_find(&nodes, node->name) == node);
		REQUIRE(node->shape->cpus > 0 && node->shape->memory > 0);
		REQUIRE(node_difference(node, node) == NULL);
	}
}

/* What follows a '|' is a second file, for Include to find. */
static void fuzz(const struct buffer *input)
{
	const char *bar = memchr(input->data, '|', input->length);
	size_t length = bar != NULL ? (size_t)(bar - input->data) : input->length;
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer error = {0};

	put("slurm/slurm.conf", input->data, length);
	put("slurm/b", bar != NULL ? bar + 1 : "", bar != NULL ? input->length - length - 1 : 0);
	if (!accepted(conf_read(&conf, "slurm", "slurm.conf", &error), &error))
		return;
	require_same_when_written_out(&conf);
	require_sound_nodes(&conf);
}

/* The tenant's block: it adds all of its lines or none, and none sets a reserved key. */
#include "fuzz.h"

#include <strings.h>

#include "hook/check/extra.h"

#define OPERATORS "ClusterName=ours\nMinJobAge=300\nNodeName=n CPUs=2\n"

enum { OPERATORS_LINES = 3 };

/* As Slurm would, from the text. */
static void require_harmless(const char *text, const struct list *reserved)
{
	AUTO_CONF struct conf conf = {0};

	conf_append(&conf, "slurm.conf", 1, text);
	REQUIRE(text_equal(conf_get(&conf, "ClusterName"), "ours"));
	for (size_t i = OPERATORS_LINES; i < conf.count; i++) {
		const struct conf_line *line = &conf.lines[i];

		REQUIRE(line->count == 1 && line->rest == NULL);
		for (size_t j = 0; j < reserved->count; j++)
			REQUIRE(strcasecmp(line->pairs[0].key, reserved->items[j]) != 0);
	}
}

static void fuzz(const struct buffer *input)
{
	AUTO_LIST struct list reserved = {0};
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer problems = {0};
	AUTO_BUFFER struct buffer text = {0};
	bool taken;

	extra_reserved_keys("/nonexistent", &reserved, &problems);
	conf_append(&conf, "slurm.conf", 1, OPERATORS);
	taken = accepted(extra_apply(input, &reserved, &conf, &problems), &problems);
	conf_render(&conf, &text);
	if (taken)
		require_harmless(text.data, &reserved);
	else
		REQUIRE(strcmp(text.data, OPERATORS) == 0);
}

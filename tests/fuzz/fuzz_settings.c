/* A node's settings: what goes into slurmd's --conf cannot bring another attribute with it. */
#include "fuzz.h"

#include "hook/common/node_settings.h"

static void require_valid(const struct node_settings *settings)
{
	AUTO_FREE char *features = list_join(&settings->features, ",");
	AUTO_FREE char *gres = list_join(&settings->gres, ",");
	const char *attributes[] = {settings->group, settings->switch_path, features, gres,
				    settings->gpus,  settings->weight};

	for (size_t i = 0; i < COUNT_OF(attributes); i++)
		REQUIRE(strpbrk(attributes[i], " \t\n\"#\\") == NULL);
	REQUIRE(node_is_switch_path(settings->switch_path));
	REQUIRE(strchr(settings->initial_reason, '\n') == NULL);
	REQUIRE(settings->grace_ms >= 0);
}

static void fuzz(const struct buffer *input)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_BUFFER struct buffer notes = {0};
	AUTO_BUFFER struct buffer error = {0};
	const struct yaml_node *document;

	if (!accepted(yaml_docs_parse(&docs, "a.yaml", input, &error), &error) ||
	    docs.documents.count == 0)
		return;
	document = docs.documents.members[0].value;
	node_settings_validate(document, &error);
	if (error.length == 0 &&
	    accepted(node_settings_resolve(&settings, document, &notes, &error), &error))
		require_valid(&settings);
}

/* A node's settings: what goes into slurmd's --conf cannot bring another attribute with it. */
#include "fuzz.h"

#include "hook/common/node_resolve.h"

static void require_sound(const struct node_settings *settings)
{
	for (int which = SETTING_GROUP; which <= SETTING_WEIGHT; which++)
		REQUIRE(strpbrk(node_setting(settings, which), " \t\n\"#\\") == NULL);
	REQUIRE(node_is_switch_path(node_setting(settings, SETTING_SWITCH_PATH)));
	REQUIRE(strchr(node_setting(settings, SETTING_INITIAL_REASON), '\n') == NULL);
	REQUIRE(node_setting_ms(settings, SETTING_GRACE) >= 0);
}

static void fuzz(const struct buffer *input)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_BUFFER struct buffer notes = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_LIST struct list reasons = {0};
	const struct yaml_node *document;

	if (!accepted(yaml_docs_parse(&docs, "a.yaml", input, &error), &error) ||
	    docs.documents.count == 0)
		return;
	document = docs.documents.members[0].value;
	node_settings_initial_reasons(document, &reasons);
	node_settings_validate(document, &error);
	if (error.length == 0 &&
	    accepted(node_settings_resolve(&settings, document, &notes, &error), &error))
		require_sound(&settings);
}

/* Settings, read from the file that the init writes for a watch. */
#include "unit.h"

#include "hook/check/extra.h"
#include "hook/common/node_settings.h"
#include "hook/common/settings.h"
#include "lib/protocol/check.h"

static void values_override_the_defaults(void **state UNUSED)
{
	AUTO_SETTINGS struct settings defaults = settings_load(".");
	AUTO_SETTINGS struct settings given = {0};

	put(SETTINGS_FILE,
	    "{\"compute.removeAfter\": \"7\", \"compute.autoPartition.enabled\": \"no\"}");
	given = settings_load(".");
	assert_int_equal(defaults.remove_after_ms, 3600000);
	assert_true(defaults.auto_partition);
	assert_int_equal(given.remove_after_ms, 7000);
	assert_false(given.auto_partition);
	assert_true(given.generate_topology);
	assert_int_equal(given.munge_delivery_ms, 90000);
}

static void every_wrong_value_is_reported_and_foreign_keys_are_not(void **state UNUSED)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_SETTINGS struct settings settings = {0};

	buffer_add(&text,
		   "munge: {image: x, deliveryTime: soon}\ncompute:\n  generateTopology: [1]\n");
	assert_int_equal(yaml_docs_parse(&docs, "a.yaml", &text, &error), 0);
	assert_int_equal(settings_decode(docs.documents.members[0].value, &settings_table,
					 &settings, &error),
			 -1);
	assert_text(&error,
		    "a.yaml:1: munge.deliveryTime must be a duration such as 90s, not \"soon\"\n"
		    "a.yaml:3: compute.generateTopology must be a single value");
}

static void the_reserved_keys_can_be_replaced(void **state UNUSED)
{
	AUTO_LIST struct list keys = {0};
	AUTO_BUFFER struct buffer error = {0};

	put(SETTINGS_FILE, "{extra: {reservedKeys: [A, B], reserve: 'C,b', allow: b}}");
	assert_int_equal(extra_reserved_keys(".", &keys, &error), 0);
	assert_list(&keys, "A|C");
}

static void a_node_reads_back_what_was_resolved(void **state UNUSED)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_BUFFER struct buffer said = {0};
	AUTO_NODE_SETTINGS struct node_settings resolved = {0};
	AUTO_NODE_SETTINGS struct node_settings settings = {0};

	put(SETTINGS_FILE,
	    "{compute.gres: nic, compute.gracePeriod: 9, compute.initialState: Drained, "
	    "compute.staticFeatures: [a b, c], compute.nodes: {g: {enabled: true, gres: '', "
	    "gracePeriod: ''}}}");
	assert_int_equal(
		node_settings_resolve(&resolved, settings_document(&docs, "."), &said, &said), 0);
	assert_int_equal(node_settings_write(&resolved, "."), 0);
	node_settings_read(&settings, ".");
	assert_string_equal(settings.group, "g");
	assert_list(&settings.features, "a|b|c");
	assert_int_equal(settings.gres.count, 0);
	assert_int_equal(settings.grace_ms, 25000);
	assert_int_equal(settings.initial_state, INITIAL_DRAIN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(values_override_the_defaults),
		TEST(every_wrong_value_is_reported_and_foreign_keys_are_not),
		TEST_IN_SCRATCH(the_reserved_keys_can_be_replaced),
		TEST_IN_SCRATCH(a_node_reads_back_what_was_resolved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A node's settings, tag, reasons and requeue policy, and the tree that the roster draws. */
#include "unit.h"

#include "hook/check/switch_tree.h"
#include "hook/common/drain_reason.h"
#include "hook/common/node_settings.h"
#include "hook/common/requeue.h"
#include "hook/compute/profile.h"

/* Returns the error, which the caller frees. */
static char *resolve(const char *yaml, struct node_settings *settings)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer notes = {0};
	struct buffer error = {0};

	buffer_add(&text, yaml);
	assert_int_equal(yaml_docs_parse(&docs, "a.yaml", &text, &error), 0);
	node_settings_resolve(settings, docs.documents.members[0].value, &notes, &error);
	return buffer_take(&error);
}

static void the_only_enabled_group_is_built_from_its_definitions(UNUSED void **state)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};

	assert_owned(resolve("compute:\n  staticFeatures: ib\n  gres: 'nic:2'\n  nodes:\n"
			     "    a: {definitions: [b], staticFeatures: [x], config: {weight: 3}}\n"
			     "    b: {enabled: yes, definitions: [a, c], gresGpu: 'h100:8',\n"
			     "        config: {weight: 4}, switchPath: '/s1/ l2/', image: {}}\n",
			     &settings),
		     "");
	assert_owned(profile_features(&settings), "group_b,ib,x");
	assert_owned(profile_gres(&settings), "gpu:h100:8,nic:2");
	assert_string_equal(settings.weight, "4");
	assert_string_equal(settings.switch_path, "s1/l2");
	assert_int_equal(settings.grace_ms, 25000);
}

static void what_could_break_a_config_line_is_refused(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"compute: {staticFeatures: ['a\"b']}", "a.yaml:1: staticFeatures must be"},
		{"compute: {switchPath: 'a#b'}", "switchPath must be"},
		{"compute: {group: default}", "group must be"},
		{"compute: {config: {weight: -1}}", "weight must be a whole number"},
		{"compute: {gres: {gpu: 1}}", "gres must be"},
		{"syncer: {nodesetUpdateJobPreemption: {enabled: true}}", "lacks method"},
		{"syncer: {nodesetUpdateJobPreemption: {partition: a}}", "did you mean partitions"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_NODE_SETTINGS struct node_settings settings = {0};
		AUTO_FREE char *error = resolve(cases[i][0], &settings);

		assert_contains(error, cases[i][1]);
	}
}

static bool is_due(const char *policy, int64_t drained_ms)
{
	AUTO_FREE char *yaml = string_format("syncer: {nodesetUpdateJobPreemption: {%s}}", policy);
	const struct job job = {.partitions = "cpu", .qos = "spot"};
	AUTO_NODE_SETTINGS struct node_settings settings = {0};

	assert_owned(resolve(yaml, &settings), "");
	return requeue_is_due(&job, &settings, drained_ms);
}

static void each_method_picks_its_own_jobs(UNUSED void **state)
{
	assert_true(is_due("enabled: true, method: partition, partitions: 'all,cpu'", 0));
	assert_false(is_due("enabled: true, method: partition, partitions: cpu2, qos: spot", 0));
	assert_false(is_due("enabled: false, method: partition, partitions: cpu", 0));
	assert_true(is_due("enabled: true, method: QoS, qos: [normal, SPOT]", 0));
	assert_false(is_due("enabled: true, method: time, timeLimit: 30", 29999));
	assert_true(is_due("enabled: true, method: time, timeLimit: 30s", 30000));
}

static int whose(const char *states, const char *reason)
{
	AUTO_FREE char *json = string_format(
		"{\"nodes\": [{\"name\": \"n\", \"state\": [%s], \"reason\": \"%s\"}]}", states,
		reason);
	AUTO_NODE_INFOS struct node_infos infos = {0};

	assert_true(node_info_parse(&infos, json));
	assert_string_equal(infos.items[0].reason, reason);
	return drain_reason_is_own(infos.items)	      ? 'o'
	       : drain_reason_is_absence(infos.items) ? 'a'
	       : drain_reason_is_foreign(infos.items) ? 'f'
						      : '-';
}

static void only_our_own_reasons_are_ours(UNUSED void **state)
{
	assert_int_equal(whose("\"IDLE\", \"DRAIN\"", REASON_LEAVING), 'o');
	assert_int_equal(whose("\"DOWN\", \"DRAIN\", \"NOT_RESPONDING\"",
			       REASON_STOPPED " : Not responding"),
			 'o');
	assert_int_equal(whose("\"DOWN\", \"DRAIN\"", REASON_STOPPED " : Prolog error"), 'f');
	assert_int_equal(whose("\"DOWN\"", "Not responding"), 'a');
	assert_int_equal(whose("\"DOWN\", \"DRAIN\"", "fan [2] : Not responding"), 'f');
	assert_int_equal(whose("\"IDLE\", \"DRAIN\"", "slurm-init: config change"), '-');
	assert_int_equal(whose("\"DRAIN\"", REASON_CORDON ", and the fan is broken"), 'f');
	assert_int_equal(whose("\"DOWN\"", "Not responding to the BMC"), 'f');
	assert_int_equal(whose("\"DRAIN\"", REASON_LEAVING " [ops@example.com] for good"), 'f');
}

static void a_forged_tag_puts_nothing_in_the_config(UNUSED void **state)
{
	AUTO_NODE_TAG struct node_tag tag = {0};

	assert_true(node_tag_read(&tag, "slurm-init:a:b:1:gpu:s/l"));
	assert_owned(node_tag_format(&tag), "slurm-init:a:b:1:gpu:s/l");
	assert_true(node_tag_read(&tag, "slurm-init::::x=y:a#b"));
	assert_owned(node_tag_format(&tag), "slurm-init:::::");
	assert_false(node_tag_read(&tag, "i-0123"));
}

static char *draw(const char *lines)
{
	AUTO_LIST struct list placements = {0};
	AUTO_ROSTER struct roster roster = {0};
	struct buffer text = {0};

	list_split(&placements, lines, "|");
	for (size_t i = 0; i < placements.count; i++) {
		char *path = placements.items[i];
		const char *node = strsep(&path, " ");

		roster_place(&roster, node, path != NULL ? path : "", "");
	}
	switch_tree_render(&roster, &text);
	return buffer_take(&text);
}

static void any_paths_make_one_valid_tree(UNUSED void **state)
{
	assert_owned(draw("a s/l|b s/l"), "SwitchName=s Switches=l\nSwitchName=l Nodes=a,b\n");
	assert_owned(
		draw("a s/l|b t/l|c s|d"),
		"SwitchName=all+switches Switches=no+switch,s,t\nSwitchName=no+switch Nodes=d\n"
		"SwitchName=s+nodes Nodes=c\nSwitchName=s Switches=s+l,s+nodes\n"
		"SwitchName=s+l Nodes=a\nSwitchName=t Switches=t+l\nSwitchName=t+l Nodes=b\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_only_enabled_group_is_built_from_its_definitions),
		TEST(what_could_break_a_config_line_is_refused),
		TEST(each_method_picks_its_own_jobs),
		TEST(only_our_own_reasons_are_ours),
		TEST(a_forged_tag_puts_nothing_in_the_config),
		TEST(any_paths_make_one_valid_tree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

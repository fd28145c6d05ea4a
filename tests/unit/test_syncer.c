/* The syncer's plan, from Kubernetes' objects and the controller's report. */
#include <json-c/json.h>

#include "lib/base/record.h"
#include "lib/protocol/syncer.h"
#include "syncer/host_settings.h"
#include "syncer/options.h"
#include "syncer/plan.h"
#include "syncer/progress.h"
#include "unit.h"

static struct world world = WORLD_EMPTY;
static struct buffer report;

static void put_object(struct objects *objects, char *text)
{
	struct json_object *json = json_tokener_parse(text);

	assert_non_null(json);
	objects_put(objects, json);
	json_object_put(json);
	free(text);
}

static void put_group(int replicas, const char *strategy, int observed)
{
	put_object(&world.stateful_sets,
		   string_format(
			   "{'metadata': {'name': 'c', 'uid': 'set', 'generation': 2}, 'spec': "
			   "{'replicas': %d,"
			   "'updateStrategy': {'type': '%s'}, 'template': {'metadata': {'labels': {"
			   "'slurm-init/cluster': 's', 'app.kubernetes.io/component': 'cpu'}}}},"
			   "'status': {'observedGeneration': %d, 'updateRevision': 'new'}}",
			   replicas, strategy, observed));
}

/* Each letter is a pod. Its revision is old unless the letter is a capital.
 *   i idle   b busy   d busy, and drained for the rollout   e empty, and drained for it
 *   n not ready   t terminating   u unknown to Slurm   a drained by an admin   - missing */
static void put_pods(const char *letters)
{
	buffer_free(&report);
	while (world.pods.count > 0)
		objects_remove(&world.pods, world.pods.items[0]->name);
	for (size_t i = 0; letters[i] != '\0'; i++) {
		AUTO_FREE char *name = string_format("c-%zu", i);
		int kind = letters[i] | ' ';

		if (kind == '-')
			continue;
		put_object(
			&world.pods,
			string_format(
				"{'metadata': {'name': '%s', 'uid': '%s', %s 'labels': {"
				"'app.kubernetes.io/component': 'cpu', 'controller-revision-hash': "
				"'%s'},"
				"'ownerReferences': [{'controller': true, 'kind': 'StatefulSet', "
				"'name': 'c', 'uid': 'set'}]},"
				"'spec': {'nodeName': 'h%zu', 'containers': [{'name': 'slurmd'}]},"
				"'status': {'conditions': [{'type': 'Ready', 'status': '%s'}]}}",
				name, name, kind == 't' ? "'deletionTimestamp': 'now'," : "",
				kind == letters[i] ? "old" : "new", i,
				kind == 'n' ? "False" : "True"));
		if (kind == 'u' || kind == 'n')
			continue;
		record_put(&report, SYNCER_NODE, name);
		record_put(&report, "drained",
			   kind == 'a'		? "admin"
			   : strchr("de", kind) ? REASON_OUTDATED
						: NULL);
		record_put_number(&report, "jobs", strchr("bd", kind) != NULL);
		record_put_number(&report, "end", 1000 + (int64_t)i);
	}
	report_read(&world.slurm, &report);
}

/* For each pod: '.' stays, 'D' is drained, 'E' is evicted, and 'T' is terminating. */
static char *outcome(const char *letters, const char *max_unavailable)
{
	AUTO_FREE char *json = string_format("{'cluster': 's', 'controllers': ['c:1'], 'groups': "
					     "{'cpu': {'maxUnavailable': '%s'}}}",
					     max_unavailable);
	AUTO_PLAN struct plan plan = {0};
	struct buffer text = {0};

	assert_int_equal(options_parse(json, NULL), 0);
	put_pods(letters);
	plan_make(&plan, &world);
	for (const struct decision *each = plan.items; each < plan.items + plan.count; each++)
		buffer_add(&text, plan_may_evict(each)		    ? "E"
				  : plan_drain_reason(each) != NULL ? "D"
				  : each->fate == FATE_TERMINATING  ? "T"
								    : ".");
	return buffer_take(&text);
}

static int set_up(void **state UNUSED)
{
	options_parse("{'cluster': 's', 'controllers': ['c:1'], 'topologyLabels': ['top', "
		      "'middle', 'leaf'],"
		      "'groups': {'cpu': {'dynamicFeatures': {'class': null, 'nvme': {'prefix': "
		      "'nvme_'}}}}}",
		      NULL);
	put_group(4, "OnDelete", 2);
	objects_remove(&world.hosts, "h1");
	return 0;
}

static void idle_nodes_go_first_and_then_the_job_that_ends_first(void **state UNUSED)
{
	assert_owned(outcome("bibb", "1"), ".D..");
	assert_owned(outcome("bebb", "1"), ".E..");
	assert_owned(outcome("bIbb", "1"), "D...");
	assert_owned(outcome("bIbd", "1"), "...D");
	assert_owned(outcome("biia", "1"), "...E");
	assert_owned(outcome("IIII", "1"), "....");
}

static void a_node_that_falls_idle_takes_the_turn_of_a_busy_one(void **state UNUSED)
{
	assert_owned(outcome("dibb", "1"), ".D..");
	assert_owned(outcome("dibb", "2"), "DD..");
}

static void pods_that_are_away_count_as_unavailable(void **state UNUSED)
{
	assert_owned(outcome("iiit", "1"), "...T");
	assert_owned(outcome("iii-", "1"), "...");
	assert_owned(outcome("eiiN", "1"), "....");
	assert_owned(outcome("iiiN", "50%"), "..D.");
	assert_owned(outcome("iiii", "26%"), "..DD");
	assert_owned(outcome("iiii", "400%"), "DDDD");
}

static void an_outdated_pod_that_is_not_ready_goes_at_once(void **state UNUSED)
{
	assert_owned(outcome("nnii", "1"), "EE..");
}

static void a_ready_pod_that_slurm_does_not_know_is_left_alone(void **state UNUSED)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_PLAN struct plan plan = {0};

	assert_owned(outcome("IIIu", "1"), "....");
	plan_make(&plan, &world);
	assert_false(progress_describe(&plan, &world, &text));
	assert_contains(text.data, "c-3: Slurm has no node of its name");
}

static void a_rollout_stands_still_until_kubernetes_has_seen_the_change(void **state UNUSED)
{
	put_group(4, "OnDelete", 1);
	assert_owned(outcome("ieii", "2"), ".D..");
	put_group(4, "RollingUpdate", 2);
	assert_owned(outcome("iiii", "2"), "....");
}

static void surplus_pods_drain_whatever_the_budget(void **state UNUSED)
{
	put_group(1, "OnDelete", 2);
	assert_owned(outcome("IBAU", "1"), ".DED");
	objects_remove(&world.stateful_sets, "c");
	assert_owned(outcome("IB", "1"), "DD");
}

static void a_cordoned_hosts_pod_drains_but_is_not_evicted(void **state UNUSED)
{
	put_object(&world.hosts,
		   string_copy("{'metadata': {'name': 'h1'}, 'spec': {'unschedulable': true}}"));
	assert_owned(outcome("IaII", "1"), ".D..");
}

static void labels_become_settings(void **state UNUSED)
{
	put_object(&world.hosts,
		   string_copy("{'metadata': {'name': 'h1', 'labels': {'top': 's', 'middle': '',"
			       "'leaf': 'l', 'class': 'fast', 'nvme': 'true'}}}"));
	assert_owned(
		host_settings_format(objects_get(&world.hosts, "h1"), "cpu"),
		"compute: { \"staticFeatures\": \"fast,nvme_true\", \"switchPath\": \"s/l\" }");
	put_object(&world.hosts,
		   string_copy("{'metadata': {'name': 'h1', 'labels': {'class': 'fast'}}}"));
	assert_null(host_settings_format(objects_get(&world.hosts, "h1"), "other"));
}

static void a_mac_fits_one_message_and_one_request(void **state UNUSED)
{
	AUTO_BUFFER struct buffer key = {0};
	AUTO_BUFFER struct buffer body = {0};
	char mac[SYNCER_MAC_SIZE];

	buffer_add(&key, "key");
	record_put(&body, "a", "b");
	syncer_mac(&key, "one", &body, mac);
	assert_true(syncer_mac_matches(&key, "one", &body, mac));
	assert_false(syncer_mac_matches(&key, "two", &body, mac));
	assert_false(syncer_mac_matches(&key, NULL, &body, mac));
	assert_false(syncer_mac_matches(&key, "one", &body, ""));
	record_put(&body, "c", "d");
	assert_false(syncer_mac_matches(&key, "one", &body, mac));
}

#define WITH_GROUP(function) cmocka_unit_test_setup(function, set_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_GROUP(idle_nodes_go_first_and_then_the_job_that_ends_first),
		WITH_GROUP(a_node_that_falls_idle_takes_the_turn_of_a_busy_one),
		WITH_GROUP(pods_that_are_away_count_as_unavailable),
		WITH_GROUP(an_outdated_pod_that_is_not_ready_goes_at_once),
		WITH_GROUP(a_ready_pod_that_slurm_does_not_know_is_left_alone),
		WITH_GROUP(a_rollout_stands_still_until_kubernetes_has_seen_the_change),
		WITH_GROUP(surplus_pods_drain_whatever_the_budget),
		WITH_GROUP(a_cordoned_hosts_pod_drains_but_is_not_evicted),
		WITH_GROUP(labels_become_settings),
		TEST(a_mac_fits_one_message_and_one_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Reading what Slurm's clients print, and finding the controller. */
#include "unit.h"

#include "hook/common/drain_reason.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/client/jobs.h"
#include "hook/slurm/client/parse.h"

static void setting_is_matched_by_its_whole_name(void **state UNUSED)
{
	AUTO_BUFFER struct buffer listing = {0};

	buffer_add(&listing, "PrologFlags = Alloc\n\nProlog      = /a b\nLast = 1");
	assert_owned(daemon_info_get(&listing, "prolog"), "/a b");
	assert_owned(daemon_info_get(&listing, "Last"), "1");
	assert_owned(daemon_info_get(&listing, "Flags"), "(null)");
}

static void no_text_of_a_node_passes_for_a_field(void **state UNUSED)
{
	AUTO_NODE_INFOS struct node_infos nodes = {0};

	assert_true(node_info_parse(
		&nodes, "{\"nodes\": [{\"name\": \"n\", \"comment\": \"State=DOWN\", \"state\": "
			"[\"MIXED\", \"DYNAMIC_NORM\"], \"reason\": \"a [b@c]\\nInstanceId=i-1 : "
			"Not responding now : Not responding\", \"instance_id\": \"mine\", "
			"\"slurmd_start_time\": {\"set\": true, \"number\": 7}, \"cpus\": 4}]}"));
	assert_int_equal(nodes.count, 1);
	assert_int_equal(nodes.items[0].flags, NODE_HAS_JOBS | NODE_DYNAMIC);
	assert_string_equal(nodes.items[0].instance_id, "mine");
	assert_owned(drain_reason_given(nodes.items),
		     "a [b@c]\nInstanceId=i-1 : Not responding now");
	assert_int_equal(nodes.items[0].started_s, 7);
	assert_int_equal(nodes.items[0].cpus, 4);
}

static void other_output_is_not_an_empty_list(void **state UNUSED)
{
	AUTO_NODE_INFOS struct node_infos nodes = {0};

	assert_false(node_info_parse(&nodes, ""));
	assert_false(node_info_parse(&nodes, "{\"nodes\": [{\"name\": "));
	assert_false(node_info_parse(&nodes, "{\"errors\": []}"));
	assert_true(node_info_parse(&nodes, "{\"nodes\": []}"));
}

/* Takes the first 16 fields, and leaves the others empty. */
static void add_job(struct jobs *jobs, const char *fields)
{
	buffer_add(&jobs->text, fields);
	for (size_t i = 16; i < jobs_column_count(); i++)
		buffer_add(&jobs->text, "<>");
	buffer_add(&jobs->text, "\n");
}

static void a_comment_cannot_forge_a_job(void **state UNUSED)
{
	AUTO_JOBS struct jobs jobs = {0};

	add_job(&jobs, "7_2<>9<>RUNNING<>None<>a|b<>n1<><>N/"
		       "A<>(null)<>(null)<>n1<>x|\n8|PD|<>5<>NONE<>3:0<>1<>");
	add_job(&jobs, "10<>10<>PENDING<>Priority<>p,q<><>n2<>gres/gpu:1<>hi<>r<>n/a<>(null)<>N/"
		       "A<>60<>0:0<>0<>");
	jobs_parse(&jobs, "<>");
	assert_int_equal(jobs.count, 2);
	assert_string_equal(jobs.items[0].comment, "x|\n8|PD|");
	assert_string_equal(jobs.items[0].qos, "");
	assert_true(jobs_is_in_partition(&jobs.items[0], "a|b") && jobs.items[0].batch);
	assert_true(jobs.items[0].end_s == INT64_MAX && jobs.items[0].exit_code == 3);
	assert_string_equal(jobs.items[1].id, "10");
	assert_true(jobs.items[1].pending && jobs.items[1].start_s == 0);
	assert_true(jobs_any_in_partition(&jobs, "q") && !jobs_any_in_partition(&jobs, "a"));
}

static char *server(const char *text)
{
	const struct endpoint endpoint = endpoint_parse(text);

	return endpoint_format(&endpoint);
}

static void conf_server_is_read_as_slurm_reads_it(void **state UNUSED)
{
	assert_owned(server("ctl"), "ctl:6817");
	assert_owned(server(" ctl:7000,backup:7001\r\n"), "ctl:7000");
	assert_owned(server("[fd00::1]:7000"), "[fd00::1]:7000");
	assert_owned(server("[fd00::1],[fd00::2]:1"), "[fd00::1]:6817");
	assert_owned(server("[10.0.0.1]:7000"), "10.0.0.1:7000");
	assert_owned(server("["), "localhost:6817");
}

static void a_busy_machine_is_no_fault_of_the_config(void **state UNUSED)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer findings = {0};

	parse_translate((const struct conf *[]){&conf, NULL},
			"slurmctld: error: High latency for 1000 calls to gettimeofday(): 900 "
			"microseconds\nslurmctld: error: Invalid MaxArraySize\n",
			&findings);
	assert_null(strstr(buffer_text(&findings), "latency"));
	assert_non_null(strstr(buffer_text(&findings), "Invalid MaxArraySize"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(setting_is_matched_by_its_whole_name),
		TEST(no_text_of_a_node_passes_for_a_field),
		TEST(other_output_is_not_an_empty_list),
		TEST(a_comment_cannot_forge_a_job),
		TEST(conf_server_is_read_as_slurm_reads_it),
		TEST(a_busy_machine_is_no_fault_of_the_config),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

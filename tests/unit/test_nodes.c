/* The nodes of a slurm.conf, and what counts as a change to one. */
#include "unit.h"

#include "hook/slurm/conf/nodes.h"

static void read_nodes(struct conf *conf, struct nodes *nodes, const char *text)
{
	AUTO_BUFFER struct buffer error = {0};

	conf_append(conf, "f", 1, text);
	assert_int_equal(nodes_read(nodes, conf, &error), 0);
}

static void defaults_add_up_and_apply_to_later_lines(void **state UNUSED)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_NODES struct nodes nodes = {0};

	read_nodes(&conf, &nodes,
		   "NodeName=z\nNodeName=DEFAULT CPUs=4 RealMemory=100\n"
		   "nodename=default realmemory=200\nNodeName=n[1-2] NodeAddr=h[5-6]\n");
	assert_int_equal(nodes.count, 3);
	assert_int_equal(nodes_find(&nodes, "z")->shape->cpus, 1);
	assert_int_equal(nodes_find(&nodes, "n2")->shape->cpus, 4);
	assert_int_equal(nodes_find(&nodes, "n2")->shape->memory, 200);
	assert_string_equal(nodes_find(&nodes, "n2")->address, "h6");
	assert_null(nodes_find(&nodes, "DEFAULT"));
}

static void only_real_changes_are_differences(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{"CPUs=4", "Procs=4", "(null)"},
		{"CPUs=4", "Sockets=4", "(null)"},
		{"CPUs=8 CoresPerSocket=4", "Boards=2 SocketsPerBoard=1 CoresPerSocket=4",
		 "(null)"},
		{"Gres=gpu:1,nic:1k", "Gres=nic:1024,gpu", "(null)"},
		{"RealMemory=1", "RealMemory=2 Weight=5 NodeAddr=n", "(null)"},
		{"State=FUTURE", "", "(null)"},
		{"CPUs=4", "CPUs=8", "CPUs"},
		{"CPUs=4", "CPUs=4 CoreSpecCount=1", "CPUs"},
		{"Gres=gpu:2", "Gres=gpu:1", "GRES"},
		{"RealMemory=2", "RealMemory=1", "RealMemory"},
		{"", "NodeAddr=m", "address"},
		{"", "State=future", "State"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *before = string_format("NodeName=n %s", cases[i][0]);
		AUTO_FREE char *after = string_format("NodeName=n %s", cases[i][1]);
		AUTO_CONF struct conf old_conf = {0};
		AUTO_CONF struct conf new_conf = {0};
		AUTO_NODES struct nodes old = {0};
		AUTO_NODES struct nodes new = {0};

		read_nodes(&old_conf, &old, before);
		read_nodes(&new_conf, &new, after);
		assert_string_equal(or_null(node_difference(old.items, new.items)), cases[i][2]);
	}
}

static void duplicates_and_bad_lists_are_refused(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"NodeName=n[1-3]\n\nNodeName=n2", "f:3: the node n2 is already defined at f:1"},
		{"NodeName=n[3-1]",
		 "f:1: n[3-1] is not a valid list of at most 131072 hosts, of 255 characters each"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_CONF struct conf conf = {0};
		AUTO_NODES struct nodes nodes = {0};
		AUTO_BUFFER struct buffer error = {0};

		conf_append(&conf, "f", 1, cases[i][0]);
		assert_int_equal(nodes_read(&nodes, &conf, &error), -1);
		assert_text(&error, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(defaults_add_up_and_apply_to_later_lines),
		TEST(only_real_changes_are_differences),
		TEST(duplicates_and_bad_lists_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

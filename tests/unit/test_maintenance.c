/* Windows' files, host lists, the job's script and the job log. */
#include "unit.h"

#include "hook/maintenance/early_jobs.h"
#include "hook/maintenance/maintenance_job.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/record.h"

#define WHEN "start: 2031-01-15 21:00Z, duration: 90s"

enum { START_S = 1926277200 };

static void read_windows(struct windows *windows)
{
	AUTO_BUFFER struct buffer error = {0};

	windows_read(windows, "files", &error);
	assert_text(&error, "");
}

static void a_file_holds_one_window_a_map_or_a_list(UNUSED void **state)
{
	AUTO_WINDOWS struct windows windows = {0};

	put("files/one", "nodes: c[2,1] c1\r\nstart: 2031-01-15 22:00\r\nend: 2031-01-16\r\n"
			 "time_zone: Europe/Berlin\r\n");
	put("files/map.yaml", "a: &a {nodes: [c1, c2], " WHEN "}\nb: {<<: *a, nodes: all}\n---\n");
	put("files/list.json", "[{name: c, nodes: c3, " WHEN ", command: 'true'}]");
	put("files/README", "not: a window");
	read_windows(&windows);
	assert_int_equal(windows.count, 4);
	for (size_t i = 0; i < windows.count; i++)
		assert_int_equal(windows.items[i].start_s, START_S);
	assert_list(&windows_find(&windows, "one")->nodes, "c1|c2");
	assert_int_equal(windows_find(&windows, "one")->end_s, START_S + 7200);
	assert_true(window_has_node(windows_find(&windows, "b"), "anything"));
	assert_int_equal(windows_find(&windows, "c")->limit_s, 120);
}

static void mistakes_have_a_file_and_a_line(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{"nodes: c1\nstrat: 2031-01-15",
		 "w.yaml:2: unknown key strat; did you mean start?"},
		{"nodes: c1\nstart: 2031-01-15", "w.yaml:1: w needs a start, and either"},
		{"nodes: c1\nstart: 2031-01-15\nend: 2031-01-14",
		 "w.yaml:3: end \"2031-01-14\" is not"},
		{"{nodes: c1, start: 2031-01-15, duration: '90'}", "ambiguous"},
		{"{nodes: c1, start: 2031-01-15, duration: '4:00'}", "ambiguous"},
		{"{nodes: c1, start: 2031-01-15, duration: '1h30'}", "not a length"},
		{"{nodes: c1, start: 2031-01-15, duration: '0s'}", "between"},
		{"{nodes: c1, start: 2031-01-15, duration: '400d'}", "between"},
		{"{" WHEN "}", "w needs nodes"},
		{"{nodes: 'c[1-', " WHEN "}", "not a host list"},
		{"{nodes: 'c1;Users=x', " WHEN "}", "not a node's name"},
		{"{nodes: c1, timeZone: Mars, " WHEN "}", "is not a zone"},
		{"{nodes: c1, user: me, " WHEN "}", "user needs a command"},
		{"{nodes: c1, command: a, script: b, " WHEN "}", "both"},
		{"a b: {nodes: c1, " WHEN "}", "cannot name a window"},
		{"- {nodes: c1, " WHEN "}", "needs a name"},
		{"{nodes: c1, " WHEN "}\n---\n{nodes: c2, " WHEN "}",
		 "w.yaml:3: the window w is also"},
		{"c1 on Friday", "expected a window"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_WINDOWS struct windows windows = {0};
		AUTO_BUFFER struct buffer error = {0};

		put("files/w.yaml", cases[i][0]);
		assert_int_equal(windows_read(&windows, "files", &error), -1);
		assert_contains(error.data, cases[i][1]);
	}
}

static void names_compress_into_a_host_list(UNUSED void **state)
{
	AUTO_LIST struct list names = {0};

	assert_owned(hostlist_compress(&names), "");
	hostlist_expand("login,c[7,1-3,10-11],c01,r[1-2]n[08-10]", &names);
	assert_owned(hostlist_compress(&names), "c[1-3,7],c[01,10-11],login,r1n[08-10],r2n[08-10]");
}

static void the_script_carries_text_that_nothing_reads(UNUSED void **state)
{
	AUTO_WINDOWS struct windows windows = {0};
	AUTO_BUFFER struct buffer record = {0};
	AUTO_FREE char *script = NULL;

	put("files/w.yaml", "{nodes: c1, " WHEN ", script: \"#SBATCH -N9\\n# $(é)\"}");
	read_windows(&windows);
	script = maintenance_job_script(&windows.items[0], "c1");
	assert_null(strstr(script, "SBATCH"));
	assert_true(maintenance_job_unpack(script, &record));
	assert_string_equal(record_get(&record, "script"), "#SBATCH -N9\n# $(é)");
	assert_string_equal(record_get(&record, "user"), "root");
}

static void the_job_log_is_kept_and_never_half_read(void **state)
{
	AUTO_JOB_LOG struct job_log job_log = {0};
	AUTO_JOB_LOG struct job_log damaged = {0};
	AUTO_BUFFER struct buffer error = {0};

	setenv("SLURM_INIT_STORE_DIR", *state, 1);
	put("maintenance", "reserved\njob w c1 queued 7 0123456789abcdef 99\n");
	assert_int_equal(job_log_read(&job_log, &error), 0);
	job_log_find(&job_log, "w", "c1")->state = JOB_LOG_DONE;
	job_log.reserved = false;
	assert_int_equal(job_log_write(&job_log, &error), 0);
	assert_file("maintenance", "job w c1 done 7 0123456789abcdef 99\n");
	assert_file("format", "1\n");
	job_log_drop(&job_log, job_log.entries);
	assert_int_equal(job_log_write(&job_log, &error), 0);
	assert_false(file_exists("maintenance"));
	put("maintenance", "job w c1 do");
	assert_int_equal(job_log_read(&damaged, &error), -1);
}

static struct job_log_entry *add_entry(struct reconcile *pass, enum job_log_state state,
				       int64_t until_s)
{
	struct job_log_entry *entry = ARRAY_PUSH(pass->job_log.entries, pass->job_log.count);

	*entry = (struct job_log_entry){"w", "c1", state, "7", "", until_s};
	return entry;
}

static void an_entry_lasts_until_its_window_has_passed(UNUSED void **state)
{
	AUTO_RECONCILE struct reconcile pass = {.now_s = START_S - 1000};

	add_entry(&pass, JOB_LOG_DONE, START_S - 500);
	early_jobs_expire(&pass);
	put("files/w.yaml", "{nodes: c1, " WHEN "}");
	read_windows(&pass.windows);
	early_jobs_expire(&pass);
	pass.now_s = START_S;
	early_jobs_expire(&pass);
	assert_int_equal(pass.job_log.count, 1);
	pass.now_s = START_S + 100;
	pass.windows.items[0].end_s = START_S + 9000;
	early_jobs_expire(&pass);
	assert_int_equal(pass.job_log.count, 0);
}

static void a_job_that_slurm_has_forgotten_is_not_repeated(UNUSED void **state)
{
	AUTO_RECONCILE struct reconcile pass = {0};
	const struct job_log_entry *entry = add_entry(&pass, JOB_LOG_QUEUED, START_S);

	*ARRAY_PUSH(pass.admin_jobs.items, pass.admin_jobs.count) = (struct job){
		.number = "7", .state = "COMPLETED", .comment = RECONCILE_COMMENT " for other c1"};
	early_jobs_follow(&pass);
	assert_int_equal(pass.job_log.count, 1);
	assert_int_equal(entry->state, JOB_LOG_LOST);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(a_file_holds_one_window_a_map_or_a_list),
		TEST_IN_SCRATCH(mistakes_have_a_file_and_a_line),
		TEST(names_compress_into_a_host_list),
		TEST_IN_SCRATCH(the_script_carries_text_that_nothing_reads),
		TEST_IN_SCRATCH(the_job_log_is_kept_and_never_half_read),
		TEST_IN_SCRATCH(an_entry_lasts_until_its_window_has_passed),
		TEST(a_job_that_slurm_has_forgotten_is_not_repeated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The memory that is left, and the job to kill, from a made-up /proc and cgroup. */
#include <sys/stat.h>

#include "hook/compute/job_memory.h"
#include "unit.h"

enum { MB = 1024, CAPACITY = 1000 * MB };

static void put_in(const char *directory, const char *name, char *text)
{
	AUTO_FREE char *path = path_join(directory, name);

	assert_int_equal(directory_make(directory, 0755), 0);
	assert_int_equal(file_write_text(path, text, 0644), 0);
	free(text);
}

static void put_process(int pid, int parent, int uid, const char *title, int used_mb, int asked_mb)
{
	AUTO_FREE char *directory = string_format("proc/%d", pid);
	AUTO_FREE char *limit =
		asked_mb > 0 ? string_format("%d", asked_mb * MB * 1024) : string_copy("unlimited");

	put_in(directory, "status",
	       string_format("Name:\t%.10s\nPPid:\t%d\nUid:\t%d\t%d\nRssAnon:\t%d "
			     "kB\nRssFile:\t9999999 kB\nRssShmem:\t0 kB\n",
			     title, parent, uid, uid, used_mb * MB));
	put_in(directory, "cmdline", string_copy(title));
	put_in(directory, "limits",
	       string_format("Limit\nMax resident set     %s     %s   bytes\n", limit, limit));
}

/* Its step has the pid NUMBER0, and its task the next. */
static void put_job(int number, int used_mb, int asked_mb)
{
	AUTO_FREE char *title = string_format("slurmstepd: [%d.batch]", number);

	put_process(number * 10, 1, 0, title, 5, 0);
	put_process(number * 10 + 1, number * 10, 2000, "task", used_mb, asked_mb);
}

static char *worst(void)
{
	AUTO_MEMORY_USER struct memory_user user = {0};
	AUTO_FREE char *pids = NULL;

	if (!job_memory_find_worst(".", CAPACITY, (int64_t)16 * MB, &user))
		return NULL;
	pids = list_join(&user.pids, ",");
	return string_format("%s: %d of %d in %s", or_null(user.job), (int)(user.used_kb / MB),
			     (int)(user.share_kb / MB), pids);
}

static void the_job_over_its_request_goes_and_not_the_largest(void **state UNUSED)
{
	put_job(1, 700, 800);
	put_job(2, 150, 200);
	put_process(22, 21, 2000, "child", 100, 200);
	assert_owned(worst(), "2: 250 of 200 in 21,22");
}

static void jobs_that_asked_for_nothing_or_all_share_the_rest(void **state UNUSED)
{
	put_job(1, 410, 400);
	put_job(2, 100, 0);
	put_job(3, 450, 1000);
	assert_owned(worst(), "3: 450 of 300 in 31");
}

static void the_environment_has_the_request_where_slurm_allocates_no_memory(void **state UNUSED)
{
	static const char per_node[] = "A=b\0SLURM_MEM_PER_NODE=800";
	static const char per_cpu[] = "SLURM_MEM_PER_CPU=50\0SLURM_CPUS_ON_NODE=2";

	assert_int_equal(chmod(".", 0755), 0);
	put_job(1, 700, 1000);
	put_job(2, 250, 1000);
	put_bytes("proc/11/environ", per_node, sizeof(per_node));
	put_bytes("proc/21/environ", per_cpu, sizeof(per_cpu));
	assert_owned(worst(), "2: 250 of 100 in 21");
}

static void a_large_process_outside_any_job_goes_first(void **state UNUSED)
{
	put_process(2, 1, 0, "sssd", 300, 0);
	put_process(3, 1, 2000, "shell", 2, 0);
	assert_null(worst());
	put_job(1, 500, 600);
	put_process(4, 3, 2000, "editor", 100, 0);
	assert_owned(worst(), "(null): 100 of 0 in 4");
}

static void a_user_cannot_put_the_blame_on_another_job(void **state UNUSED)
{
	put_job(1, 400, 500);
	put_job(2, 1, 100);
	put_process(22, 21, 2000, "slurmstepd: [1.0]", 500, 100);
	assert_owned(worst(), "2: 501 of 100 in 21,22");
}

static void file_cache_counts_as_left_and_no_limit_means_the_hosts_memory(void **state UNUSED)
{
	put_in("proc", "meminfo",
	       string_copy("MemTotal: 8000 kB\nMemAvailable: 3000 kB\nSwapFree: 100 kB\n"));
	put_in("group", "memory.max", string_copy("4096000\n"));
	put_in("group", "memory.current", string_copy("4096000\n"));
	put_in("group", "memory.stat",
	       string_copy("anon 1\nshmem 102400\ninactive_file 1024\nactive_file 2048\n"));
	assert_int_equal(job_memory_left(".", "group").left_kb, 3);
	put_in("group", "memory.max", string_copy("max\n"));
	assert_int_equal(job_memory_left(".", "group").left_kb, 3100);
	assert_true(job_memory_left(".", "group").is_hosts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(the_job_over_its_request_goes_and_not_the_largest),
		TEST_IN_SCRATCH(jobs_that_asked_for_nothing_or_all_share_the_rest),
		TEST_IN_SCRATCH(the_environment_has_the_request_where_slurm_allocates_no_memory),
		TEST_IN_SCRATCH(a_large_process_outside_any_job_goes_first),
		TEST_IN_SCRATCH(a_user_cannot_put_the_blame_on_another_job),
		TEST_IN_SCRATCH(file_cache_counts_as_left_and_no_limit_means_the_hosts_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A container's limits as node attributes, from made-up /proc and /sys trees. */
#include "unit.h"

#include "hook/compute/resource_limits.h"

#define UNIFIED "30 20 0:26 / /sys/fs/cgroup ro,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static void allow_cpus(const char *list)
{
	AUTO_FREE char *status =
		string_format("Name:\tx\nCpus_allowed:\tff\nCpus_allowed_list:\t%s\n", list);

	put("proc/self/status", status);
}

static void put_siblings(int cpu, const char *kind, const char *list)
{
	AUTO_FREE char *path =
		string_format("sys/devices/system/cpu/cpu%d/topology/%s_siblings_list", cpu, kind);

	put(path, list);
}

/* 16 GiB, and two sockets of two cores of two threads. Slurm's order is 0 4 2 6 1 5 3 7. */
static void make_host(const char *mounts, const char *cgroups)
{
	static const char *const cores[] = {"0,4\n", "1,5\n", "2,6\n", "3,7\n"};

	put("proc/meminfo", "MemTotal:       16777216 kB\nMemFree:  1 kB\n");
	put("proc/self/mountinfo", mounts);
	put("proc/self/cgroup", cgroups);
	put("sys/devices/system/cpu/online", "0-7\n");
	for (int cpu = 0; cpu < 8; cpu++) {
		put_siblings(cpu, "core", cpu % 2 == 0 ? "0,2,4,6\n" : "1,3,5,7\n");
		put_siblings(cpu, "thread", cores[cpu % 4]);
	}
	allow_cpus("0-63");
}

static char *described_with(bool has_gpus)
{
	struct buffer attributes = {0};

	buffer_add(&attributes, "");
	resource_limits_describe(".", has_gpus, &attributes);
	return buffer_take(&attributes);
}

static char *described(void)
{
	return described_with(false);
}

static void what_is_not_limited_is_left_out(void **state UNUSED)
{
	assert_owned(described(), "");
	make_host(UNIFIED, "0::/\n");
	put("sys/fs/cgroup/cpu.max", "max 100000\n");
	put("sys/fs/cgroup/memory.max", "max\n");
	assert_owned(described(), "");
	put("sys/fs/cgroup/cpu.max", "900000 100000\n");
	put("sys/fs/cgroup/memory.max", "34359738368\n");
	assert_owned(described(), "");
}

static void limits_round_down_but_not_to_nothing(void **state UNUSED)
{
	make_host(UNIFIED, "0::/\n");
	put("sys/fs/cgroup/cpu.max", "125000 50000\n");
	put("sys/fs/cgroup/memory.max", "1000000000\n");
	assert_owned(described(), " CPUs=2 RealMemory=953");
	put("sys/fs/cgroup/cpu.max", "10000 100000\n");
	assert_owned(described(), " CPUs=1 RealMemory=953");
}

static void the_tightest_ancestor_counts_from_a_leaf(void **state UNUSED)
{
	make_host(UNIFIED, "0::/pod/container/leaf\n");
	put("sys/fs/cgroup/pod/cpu.max", "300000 100000\n");
	put("sys/fs/cgroup/pod/memory.max", "4294967296\n");
	put("sys/fs/cgroup/pod/container/cpu.max", "400000 100000\n");
	put("sys/fs/cgroup/pod/container/memory.max", "1073741824\n");
	put("sys/fs/cgroup/pod/container/leaf/memory.max", "max\n");
	put("sys/fs/cgroup/pod/other/memory.max", "1048576\n");
	put("sys/fs/memory.max", "1048576\n");
	assert_owned(described(), " CPUs=3 RealMemory=1024");
}

static void a_mount_of_another_cgroup_says_nothing(void **state UNUSED)
{
	make_host("30 20 0:26 /pod /sys/fs/cgroup ro - cgroup2 none rw\n", "0::/podium\n");
	put("sys/fs/cgroup/memory.max", "1073741824\n");
	assert_owned(described(), "");
	put("proc/self/cgroup", "0::/pod\n");
	assert_owned(described(), " RealMemory=1024");
}

static void version_1_has_a_tree_for_each_controller(void **state UNUSED)
{
	make_host("31 20 0:27 /docker/x /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
		  "32 20 0:28 / /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n",
		  "5:cpuset:/\n4:memory:/docker/x\n3:cpu,cpuacct:/docker/y\n0::/\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
	put("sys/fs/cgroup/cpu,cpuacct/docker/y/cpu.cfs_quota_us", "-1\n");
	put("sys/fs/cgroup/cpu,cpuacct/docker/y/cpu.cfs_period_us", "100000\n");
	assert_owned(described(), "");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n");
	put("sys/fs/cgroup/cpu,cpuacct/docker/y/cpu.cfs_quota_us", "400000\n");
	assert_owned(described(), " CPUs=4 RealMemory=512");
}

static void a_cpuset_reserves_the_rest_in_slurms_numbers(void **state UNUSED)
{
	make_host(UNIFIED, "0::/\n");
	allow_cpus("1-2,5-6");
	assert_owned(described(), " CpuSpecList=0-1,6-7");
	put("sys/fs/cgroup/cpu.max", "200000 100000\n");
	assert_owned(described(), " CpuSpecList=0-1,4-7");
}

static void half_a_core_makes_each_thread_a_core(void **state UNUSED)
{
	make_host(UNIFIED, "0::/\n");
	allow_cpus("4-5");
	assert_owned(described(), " CPUs=8 CpuSpecList=0,2-4,6-7");
}

static void with_gpus_a_quota_takes_whole_cores_from_each_socket(void **state UNUSED)
{
	make_host(UNIFIED, "0::/\n");
	assert_owned(described_with(true), "");
	put("sys/fs/cgroup/cpu.max", "400000 100000\n");
	assert_owned(described_with(true), " CpuSpecList=2-3,6-7");
	put("sys/fs/cgroup/cpu.max", "700000 100000\n");
	assert_owned(described_with(true), " CpuSpecList=6-7");
	put("sys/fs/cgroup/cpu.max", "100000 100000\n");
	assert_owned(described_with(true), " CPUs=8 CpuSpecList=1-7");
	allow_cpus("1-3,5-7");
	put("sys/fs/cgroup/cpu.max", "400000 100000\n");
	assert_owned(described_with(true), " CpuSpecList=0-1,6-7");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(what_is_not_limited_is_left_out),
		TEST_IN_SCRATCH(limits_round_down_but_not_to_nothing),
		TEST_IN_SCRATCH(the_tightest_ancestor_counts_from_a_leaf),
		TEST_IN_SCRATCH(a_mount_of_another_cgroup_says_nothing),
		TEST_IN_SCRATCH(version_1_has_a_tree_for_each_controller),
		TEST_IN_SCRATCH(a_cpuset_reserves_the_rest_in_slurms_numbers),
		TEST_IN_SCRATCH(half_a_core_makes_each_thread_a_core),
		TEST_IN_SCRATCH(with_gpus_a_quota_takes_whole_cores_from_each_socket),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

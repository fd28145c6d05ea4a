/* Finding a container's own cgroup, and what a config asks of it, in made-up trees. */
#include "unit.h"

#include "hook/check/cgroup_check.h"
#include "hook/common/cgroup.h"

#define UNIFIED "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
#define OWN "sys/fs/cgroup/pod/own/"
#define WITH_CGROUPS "ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup\n"

static void make_container(void)
{
	put("proc/self/mountinfo", UNIFIED);
	put("proc/self/cgroup", "0::/pod/own\n");
	put("proc/1/cgroup", "0::/pod/own\n");
	put(OWN "cgroup.type", "domain\n");
	put(OWN "cgroup.procs", "1\n7\n");
	put(OWN "cgroup.controllers", "cpu memory pids\n");
}

/* The directory, or what is missing. */
static char *found(void)
{
	AUTO_CGROUP struct cgroup cgroup = {0};
	struct buffer lack = {0};

	if (cgroup_find(&cgroup, ".", CGROUP_MOUNT, &lack) < 0)
		return buffer_take(&lack);
	return string_copy(cgroup.directory);
}

#define assert_says(call, part)                                                                    \
	do {                                                                                       \
		AUTO_FREE char *said = (call);                                                     \
		assert_contains(said, part);                                                       \
	} while (0)

static void it_is_the_same_before_and_after_the_move(void **state UNUSED)
{
	make_container();
	assert_owned(found(), "./sys/fs/cgroup/pod/own");
	put("proc/self/cgroup", "0::/pod/own/slurm-init.leaf\n");
	put("proc/1/cgroup", "0::/pod/own/slurm-init.leaf\n");
	assert_owned(found(), "./sys/fs/cgroup/pod/own");
}

static void a_namespace_has_it_at_the_mount_point(void **state UNUSED)
{
	make_container();
	put("proc/self/cgroup", "0::/\n");
	put("proc/1/cgroup", "0::/\n");
	assert_says(found(), "shares its cgroup");
	put("sys/fs/cgroup/cgroup.type", "domain\n");
	assert_owned(found(), "./sys/fs/cgroup");
	put("proc/1/cgroup", "0::/../pause\n");
	assert_says(found(), "a PID namespace of its own");
	put("proc/self/mountinfo", "30 20 0:26 /../.. /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
	assert_says(found(), "do not mount the host's over it");
}

static void what_is_missing_is_named(void **state UNUSED)
{
	make_container();
	put("proc/1/cgroup", "0::/pod/pause\n");
	assert_says(found(), "a PID namespace of its own");
	put("proc/1/cgroup", "0::/pod\n");
	assert_says(found(), "a PID namespace of its own");
	put("proc/self/mountinfo", "20 1 0:2 / /sys rw - sysfs sysfs rw\n");
	assert_says(found(), "cgroup v2 is not mounted at /sys/fs/cgroup");
	put("proc/self/mountinfo", UNIFIED);
	put("proc/self/cgroup", "4:memory:/pod/own\n0::/pod/own\n");
	assert_says(found(), "the host uses cgroup v1");
}

/* Runs a step of the check, and gives the rejections and then the notes. */
static char *judged(const char *role, const char *slurm, const char *cgroup, bool adapt)
{
	struct hook hook = {.role = role, .candidate = "."};
	struct review review = {.hook = &hook, .sources = ".", .next.directory = "."};
	char *findings;

	put("cgroup.conf", cgroup);
	conf_append(&review.next.conf, SLURM_CONF, 1, slurm);
	if (adapt)
		cgroup_check_adapt(&review);
	else
		cgroup_check(&review, ".");
	findings = string_format("%s|%s", buffer_text(&hook.rejections), buffer_text(&hook.notes));
	conf_free(&review.next.conf);
	hook_forget(&hook);
	return findings;
}

static char *checked(const char *slurm, const char *cgroup)
{
	return judged("compute", slurm, cgroup, false);
}

static void a_limit_needs_its_controller(void **state UNUSED)
{
	make_container();
	assert_owned(checked(WITH_CGROUPS, "ConstrainRAMSpace=yes\nConstrainCores=no\n"), "|");
	assert_says(checked(WITH_CGROUPS, "ConstrainRAMSpace=yes\nconstraincores=True\n"),
		    "cgroup.conf:2: ConstrainCores needs the cpuset controller");
	assert_says(checked(WITH_CGROUPS, "CgroupPlugin=cgroup/v1\n"), "this host has cgroup v2");
}

static void only_disabling_them_does_without_cgroups(void **state UNUSED)
{
	assert_owned(checked("ProctrackType=linuxproc\n", "CgroupPlugin=disabled\n"), "|");
	assert_says(checked("ProctrackType=linuxproc\n", ""),
		    "slurmd needs cgroups, and cgroup v2");
	assert_says(checked("", "CgroupPlugin=disabled\n"),
		    "proctrack/cgroup unless set, needs cgroups, and cgroup.conf disables them");
}

static void a_limit_that_slurm_would_ignore_is_noted(void **state UNUSED)
{
	make_container();
	assert_says(checked("", "ConstrainCores=yes\n"),
		    "|cgroup.conf:1: ConstrainCores has no effect without task/cgroup");
	assert_says(checked(WITH_CGROUPS "SelectTypeParameters=CR_CPU\n", "ConstrainRAMSpace=1\n"),
		    "|cgroup.conf:1: ConstrainRAMSpace has no effect unless");
}

static void slurmd_is_kept_from_arranging_cgroups(void **state UNUSED)
{
	static const char given[] = "IgnoreSystemd=yes\nConstrainCores=yes EnableControllers=yes\n";
	static const char adapted[] = "# slurm-init prepares the cgroups\n"
				      "ConstrainCores=\"yes\" # slurm-init prepares the cgroups\n";

	assert_owned(judged("controller", "", given, true), "|");
	assert_file("cgroup.conf", given);
	assert_owned(judged("controller", "SlurmctldParameters=enable_configless\n", given, true),
		     "|");
	assert_file("cgroup.conf", adapted);
	assert_owned(judged("compute", "", given, true), "|");
	assert_file("cgroup.conf", adapted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(it_is_the_same_before_and_after_the_move),
		TEST_IN_SCRATCH(a_namespace_has_it_at_the_mount_point),
		TEST_IN_SCRATCH(what_is_missing_is_named),
		TEST_IN_SCRATCH(a_limit_needs_its_controller),
		TEST_IN_SCRATCH(only_disabling_them_does_without_cgroups),
		TEST_IN_SCRATCH(a_limit_that_slurm_would_ignore_is_noted),
		TEST_IN_SCRATCH(slurmd_is_kept_from_arranging_cgroups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What the cgroup and /proc say about the use of memory. */
#include "hook/compute/job_memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>

#include "hook/common/cgroup.h"
#include "lib/base/dict.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

#define STEP_TITLE "slurmstepd: ["

enum {
	KB = 1024,
	FIRST_USER_UID = 500,
	NOBODY_UID = 65534,
	ANCESTOR_LIMIT = 256,
	VARIABLE_LIMIT = 1 << 26
};

struct task {
	char *pid, *parent;
	char *job; /* set only for a slurmstepd */
	int64_t uid, gid, used_kb;
};

struct tasks {
	struct task *items;
	size_t count;
	struct dict by_pid;
};

struct memory_users {
	struct memory_user *items;
	size_t count;
};

/* The number after a label, or 0. */
static int64_t number_after(const struct buffer *text, const char *label)
{
	const char *found = strstr(buffer_text(text), label);

	return found != NULL ? strtoll(found + strlen(label), NULL, 10) : 0;
}

/* "max" gives 0. */
static int64_t read_number(const char *directory, const char *name)
{
	AUTO_BUFFER struct buffer text = {0};

	file_read_in(directory, name, &text);
	return number_after(&text, "");
}

char *job_memory_find_group(const char *root)
{
	AUTO_LIST struct list cgroups = {0};

	cgroup_list_ancestors(root, &cgroups);
	FOR_EACH(const char, cgroup, &cgroups)
		if (read_number(cgroup, "memory.oom.group") == 1)
			return string_copy(cgroup);
	return NULL;
}

struct memory_left job_memory_left(const char *root, const char *cgroup)
{
	int64_t limit = read_number(cgroup, "memory.max"), swap, left;
	AUTO_FREE char *meminfo = string_format("%s/proc/meminfo", root);
	AUTO_BUFFER struct buffer host = {0};
	AUTO_BUFFER struct buffer stat = {0};

	file_read(meminfo, &host);
	swap = number_after(&host, "SwapFree:") * KB;
	if (limit == 0)
		return (struct memory_left){number_after(&host, "MemTotal:"),
					    number_after(&host, "MemAvailable:") + swap / KB, true};
	swap = MIN(swap, read_number(cgroup, "memory.swap.max") -
				 read_number(cgroup, "memory.swap.current"));
	file_read_in(cgroup, "memory.stat", &stat);
	left = limit - read_number(cgroup, "memory.current") + MAX(swap, 0) +
	       number_after(&stat, "\nactive_file ") + number_after(&stat, "\ninactive_file ") +
	       number_after(&stat, "\nslab_reclaimable ");
	return (struct memory_left){limit / KB, left / KB, false};
}

/* A user can give any title to a process, so only root's can be a step. */
static void read_task(const char *proc, const char *pid, struct tasks *tasks)
{
	AUTO_FREE char *directory = path_join(proc, pid);
	AUTO_BUFFER struct buffer status = {0};
	AUTO_BUFFER struct buffer title = {0};
	struct task *task;

	if (file_read_in(directory, "status", &status) < 0)
		return;
	task = ARRAY_PUSH(tasks->items, tasks->count);
	task->pid = string_copy(pid);
	task->parent = string_format("%jd", (intmax_t)number_after(&status, "\nPPid:"));
	task->uid = number_after(&status, "\nUid:");
	task->gid = number_after(&status, "\nGid:");
	task->used_kb = number_after(&status, "\nRssAnon:") + number_after(&status, "\nRssShmem:");
	if (task->uid == 0 && text_starts(buffer_text(&status), "Name:\tslurmstepd") &&
	    file_read_in(directory, "cmdline", &title) == 0 && number_after(&title, STEP_TITLE) > 0)
		task->job = string_format("%jd", (intmax_t)number_after(&title, STEP_TITLE));
}

static const char *find_job(const struct tasks *tasks, const struct task *task)
{
	for (int depth = 0; task != NULL && depth < ANCESTOR_LIMIT; depth++) {
		if (task->job != NULL)
			return task->job;
		task = dict_get(&tasks->by_pid, task->parent);
	}
	return NULL;
}

/* A user can set these, so they are bounded. */
static int64_t read_variable(const struct buffer *environment, const char *name)
{
	int64_t number = record_get_number(environment, name);

	return number > 0 && number < VARIABLE_LIMIT ? number : 0;
}

/* Without CAP_SYS_PTRACE, root can read a process's environment only with that process's ids. */
static void read_environment(const char *directory, const struct task *task, struct buffer *record)
{
	int gid = setfsgid((gid_t)task->gid), uid = setfsuid((uid_t)task->uid);

	file_read_in(directory, "environ", record);
	setfsuid((uid_t)uid);
	setfsgid((gid_t)gid);
}

/* slurmstepd gives each task the memory that is allocated to it as RLIMIT_RSS, which Linux does not
 * enforce. Where Slurm allocates no memory, as with CR_Core, only the environment has the request.
 */
static int64_t read_request_kb(const char *proc, const struct task *task)
{
	AUTO_FREE char *directory = path_join(proc, task->pid);
	AUTO_BUFFER struct buffer limits = {0};
	AUTO_BUFFER struct buffer environment = {0};
	int64_t allocated_kb, asked_mb;

	file_read_in(directory, "limits", &limits);
	allocated_kb = number_after(&limits, "\nMax resident set") / KB;
	read_environment(directory, task, &environment);
	asked_mb = read_variable(&environment, "SLURM_MEM_PER_NODE");
	if (asked_mb == 0)
		asked_mb = read_variable(&environment, "SLURM_MEM_PER_CPU") *
			   read_variable(&environment, "SLURM_CPUS_ON_NODE");
	return asked_mb > 0 && (allocated_kb == 0 || asked_mb < allocated_kb / KB) ? asked_mb * KB
										   : allocated_kb;
}

static void add_task(const char *proc, const struct task *task, const char *job,
		     bool is_started_by_step, struct memory_users *users)
{
	struct memory_user *user = NULL;

	for (size_t i = 0; job != NULL && i < users->count; i++)
		user = text_equal(users->items[i].job, job) ? &users->items[i] : user;
	if (user == NULL) {
		user = ARRAY_PUSH(users->items, users->count);
		user->job = string_copy(job);
	}
	user->used_kb += task->used_kb;
	if (is_started_by_step)
		user->share_kb = MAX(user->share_kb, read_request_kb(proc, task));
	list_add(&user->pids, task->pid);
}

static void list_users(const char *root, struct memory_users *users)
{
	AUTO_FREE char *proc = string_format("%s/proc", root);
	AUTO_LIST struct list entries = {0};
	struct tasks tasks = {0};
	int64_t pid;

	directory_list(proc, &entries);
	FOR_EACH(const char, entry, &entries)
		if (text_number(entry, &pid))
			read_task(proc, entry, &tasks);
	for (size_t i = 0; i < tasks.count; i++)
		dict_put(&tasks.by_pid, tasks.items[i].pid, &tasks.items[i]);
	for (size_t i = 0; i < tasks.count; i++) {
		const struct task *task = &tasks.items[i];
		const struct task *parent = dict_get(&tasks.by_pid, task->parent);
		const char *job = find_job(&tasks, task);

		if (job != NULL ? task->job == NULL
				: task->uid >= FIRST_USER_UID && task->uid != NOBODY_UID)
			add_task(proc, task, job, parent != NULL && parent->job != NULL, users);
	}
	for (size_t i = 0; i < tasks.count; i++) {
		free(tasks.items[i].pid);
		free(tasks.items[i].parent);
		free(tasks.items[i].job);
	}
	free(tasks.items);
	dict_free(&tasks.by_pid);
}

/* Slurm counts in whole megabytes, so a request for all of the node is a little less than that. */
static bool has_no_request(const struct memory_user *user, int64_t capacity_kb)
{
	return user->job != NULL && (user->share_kb == 0 || user->share_kb > capacity_kb - KB);
}

static void divide_the_rest(struct memory_users *users, int64_t capacity_kb)
{
	int64_t rest_kb = capacity_kb, sharers = 0;

	for (size_t i = 0; i < users->count; i++)
		if (has_no_request(&users->items[i], capacity_kb))
			sharers++;
		else
			rest_kb -= users->items[i].share_kb;
	for (size_t i = 0; sharers > 0 && i < users->count; i++)
		if (has_no_request(&users->items[i], capacity_kb))
			users->items[i].share_kb = MAX(rest_kb, 0) / sharers;
}

bool job_memory_find_worst(const char *root, int64_t capacity_kb, int64_t least_kb,
			   struct memory_user *worst)
{
	struct memory_users users = {0};

	job_memory_free(worst);
	list_users(root, &users);
	divide_the_rest(&users, capacity_kb);
	for (size_t i = 0; i < users.count; i++) {
		struct memory_user user = users.items[i];

		if (user.used_kb >= least_kb &&
		    (worst->pids.count == 0 ||
		     user.used_kb - user.share_kb > worst->used_kb - worst->share_kb)) {
			users.items[i] = *worst;
			*worst = user;
		}
		job_memory_free(&users.items[i]);
	}
	free(users.items);
	return worst->pids.count > 0;
}

void job_memory_free(struct memory_user *user)
{
	free(user->job);
	list_free(&user->pids);
	*user = (struct memory_user){0};
}

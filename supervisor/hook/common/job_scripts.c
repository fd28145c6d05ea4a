/* The prologs and epilogs that slurmd is running. */
#include "hook/common/job_scripts.h"

#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

struct search {
	pid_t group;
	struct list *pids;
};

/* No user can put a process in slurmd's group, and so none can pose as such a script. */
static bool is_child_of_slurmd(pid_t pid, pid_t group)
{
	struct process process, parent;

	return process_read(pid, &process) && process_read(process.parent, &parent) &&
	       parent.group == group && text_equal(parent.name, "slurmd");
}

static bool is_job_script(pid_t pid)
{
	AUTO_FREE char *path = string_format("/proc/%d/environ", pid);
	AUTO_BUFFER struct buffer environment = {0};
	const char *context;

	file_read(path, &environment);
	context = record_text(&environment, "SLURM_SCRIPT_CONTEXT");
	return text_equal(context, "prolog_slurmd") || text_equal(context, "epilog_slurmd");
}

static bool collect_script(pid_t pid, const void *context)
{
	const struct search *search = context;

	if (is_child_of_slurmd(pid, search->group) && is_job_script(pid))
		list_adopt(search->pids, string_format("%d", pid));
	return false;
}

void job_scripts_list(pid_t member, struct list *pids)
{
	if (member > 0)
		process_any(collect_script, &(struct search){getpgid(member), pids});
}

bool job_scripts_are_running(pid_t member)
{
	AUTO_LIST struct list pids = {0};

	job_scripts_list(member, &pids);
	return pids.count > 0;
}

/* What /proc says about other processes. */
#include "lib/base/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

enum { DEEPEST_ANCESTRY = 4096, GLIBC_OWN_SIGNAL = 33 };

static bool read_entry(pid_t pid, const char *name, struct buffer *content)
{
	AUTO_FREE char *path = string_format("/proc/%d/%s", pid, name);

	return file_read(path, content) == 0 && content->length > 0;
}

bool process_read(pid_t pid, struct process *process)
{
	AUTO_BUFFER struct buffer line = {0};
	char *open, *rest;

	if (!read_entry(pid, "stat", &line))
		return false;
	open = strchr(line.data, '(');
	rest = strrchr(line.data, ')');
	if (open == NULL || rest == NULL || strlen(rest) < 4)
		return false;
	snprintf(process->name, sizeof(process->name), "%.*s", (int)(rest - open - 1), open + 1);
	process->state = rest[2];
	process->parent = (pid_t)strtol(rest + 4, &rest, 10);
	process->group = (pid_t)strtol(rest, &rest, 10);
	return true;
}

static bool mask_has(const struct buffer *status, const char *mask, int signal_number)
{
	const char *line = strstr(status->data, mask);

	return line != NULL &&
	       (strtoull(line + strlen(mask), NULL, 16) >> (signal_number - 1) & 1) != 0;
}

/* glibc blocks every signal for a moment while it starts a thread, which protects nothing. Only
 * then is a signal of its own blocked too. */
bool process_handles(pid_t pid, int signal_number)
{
	AUTO_BUFFER struct buffer status = {0};

	return read_entry(pid, "status", &status) &&
	       (mask_has(&status, "\nSigCgt:", signal_number) ||
		mask_has(&status, "\nSigIgn:", signal_number) ||
		(mask_has(&status, "\nSigBlk:", signal_number) &&
		 !mask_has(&status, "\nSigBlk:", GLIBC_OWN_SIGNAL)));
}

pid_t process_newest(void)
{
	AUTO_FREE char *line = file_read_line("/proc/loadavg");
	const char *last = line != NULL ? strrchr(line, ' ') : NULL;

	return last != NULL ? (pid_t)strtol(last, NULL, 10) : 0;
}

static bool descends_from(pid_t pid, pid_t ancestor)
{
	struct process process;

	for (int depth = 0; depth < DEEPEST_ANCESTRY && process_read(pid, &process); depth++) {
		if (process.parent == ancestor)
			return true;
		pid = process.parent;
	}
	return false;
}

bool process_any(bool (*matches)(pid_t pid, const void *context), const void *context)
{
	AUTO_LIST struct list entries = {0};
	int64_t pid;

	directory_list("/proc", &entries);
	for (size_t i = 0; i < entries.count; i++)
		if (text_number(entries.items[i], &pid) && matches((pid_t)pid, context))
			return true;
	return false;
}

static bool signal_if_descendant(pid_t pid, const void *signal_number)
{
	if (descends_from(pid, getpid()))
		kill(pid, *(const int *)signal_number);
	return false;
}

void process_signal_descendants(int signal_number)
{
	if (getpid() == 1)
		kill(-1, signal_number);
	else
		process_any(signal_if_descendant, &signal_number);
}

char *process_describe_status(int status)
{
	const char *name = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : NULL;

	if (!WIFSIGNALED(status))
		return string_format("exit code %d", WEXITSTATUS(status));
	return name != NULL ? string_format("signal %s", name)
			    : string_format("signal %d", WTERMSIG(status));
}

int process_signal_number(const char *name)
{
	int64_t given;

	if (text_number(name, &given))
		return given < 32 ? (int)given : 0;
	if (strncasecmp(name, "SIG", 3) == 0)
		name += 3;
	for (int number = 1; number < 32; number++)
		if (sigabbrev_np(number) != NULL && strcasecmp(sigabbrev_np(number), name) == 0)
			return number;
	return 0;
}

/* s6's directories, FIFOs and status file. */
#include "lib/protocol/s6.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/protocol/launch.h"

/* s6-supervise writes its events to every FIFO in event/ whose name has this prefix and 39
 * characters. That holds from 2.11 to 2.15; libs6's own reader would cost a helper process. */
#define EVENT_FIFO "event/ftrig1:@slurm-init---------------------"
_Static_assert(sizeof(EVENT_FIFO) - sizeof("event/") == 39, "s6 would pass over the FIFO");

/* The status file has 35 or 43 bytes, by release. The last one is always the flags. */
enum { STATUS_WANTS_UP = 1 << 2 };

/* The bundle names its own. */
#ifndef S6_SVSCAN
#define S6_SVSCAN "s6-svscan"
#endif

/* -L: s6-svscan reserves memory for 1,000 names of this length, and ours have at most 48
 * characters. */
pid_t s6_scanner_start(const char *scan_directory, int output_fd)
{
	const char *argv[] = {S6_SVSCAN, "-L", "51", scan_directory, NULL};
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	/* A session of its own keeps a terminal's ^C from stopping things out of order. */
	setsid();
	streams_redirect(output_fd);
	signals_reset();
	program_exec((char *const *)argv);
}

int s6_scanner_rescan(const char *scan_directory)
{
	return file_send(scan_directory, ".s6-svscan/control", "an");
}

int s6_service_create(const char *directory, const char *launcher)
{
	static const struct {
		const char *name, *content;
	} files[] = {
		{"down", ""},
		{"notification-fd", "3\n"},
		{"timeout-finish", "0\n"},
		{"max-death-tally", "0\n"},
	};
	AUTO_CLOSE int at = directory_make(directory, 0755) < 0
				    ? -1
				    : open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	_Static_assert(LAUNCH_READY_FD == 3, "notification-fd names it");
	for (size_t i = 0; at >= 0 && i < COUNT_OF(files); i++) {
		AUTO_FREE char *path = path_join(directory, files[i].name);

		if (file_write_text(path, files[i].content, 0644) < 0)
			return -1;
	}
	/* Links into the image, because the run directory may be noexec. */
	if (at < 0 || symlinkat(launcher, at, "run") < 0 || symlinkat(launcher, at, "finish") < 0 ||
	    mkdirat(at, "event", 0700) < 0 || mkfifoat(at, EVENT_FIFO, 0600) < 0)
		return -1;
	return openat(at, EVENT_FIFO, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

int s6_service_up(const char *directory)
{
	return file_send(directory, "supervise/control", "u");
}

int s6_service_down(const char *directory)
{
	return file_send(directory, "supervise/control", "d");
}

int s6_service_dismiss(const char *directory)
{
	return file_send(directory, "supervise/control", "dx");
}

bool s6_service_wants_up(const char *directory)
{
	AUTO_BUFFER struct buffer status = {0};

	return file_read_in(directory, "supervise/status", &status) == 0 && status.length > 0 &&
	       (status.data[status.length - 1] & STATUS_WANTS_UP) != 0;
}

/* s6's events are single letters. A report is "<kind first second>", written at once. */
bool s6_event_next(struct buffer *pending, struct s6_event *event)
{
	char *end;

	if (pending->length == 0)
		return false;
	*event = (struct s6_event){.kind = pending->data[0]};
	end = event->kind == '<' ? strchr(pending->data, '>') : pending->data;
	if (end == NULL)
		return false;
	if (end > pending->data) {
		char *rest = MIN(pending->data + 2, end);

		event->is_report = true;
		event->kind = pending->data[1];
		event->first = (int)strtol(rest, &rest, 10);
		event->second = (int)strtol(rest, &rest, 10);
	}
	buffer_drop_front(pending, (size_t)(end - pending->data) + 1);
	return true;
}

void s6_event_report(char kind, int first, int second)
{
	AUTO_FREE char *text = string_format("<%c %d %d>", kind, first, second);

	file_send(".", EVENT_FIFO, text);
}

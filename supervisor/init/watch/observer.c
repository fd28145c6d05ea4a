/* inotify. */
#include "init/watch/observer.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"

#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF)
#define CONTENT_EVENTS (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB)

/* truncate(2) and utimensat(2) modify a file with no close to follow, so the word of an event is
 * not taken for ever. */
enum { WRITER_LIMIT = 256, WRITER_SILENCE_MS = 60000, READS_AT_ONCE = 64 };

struct writer {
	int mark;
	char *name;
	bool has_written;
	int64_t seen_ms;
};

bool name_is_noise(const char *name)
{
	static const char *const patterns[] = {
		"..*",	     "*~",    ".*.sw?",	   ".#*",	  "#*#",	 "4913",
		"*.bak",     "*.tmp", "*.swp",	   ".*.kate-swp", "*___jb_*___", ".goutputstream-*",
		".nfs????*", ".git",  ".DS_Store", "lost+found",
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

void observer_open(struct observer *observer)
{
	if (observer->fd >= 0)
		return;
	observer->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	observer->error = errno;
}

int observer_mark(const struct observer *observer, const char *directory, bool names_only)
{
	if (observer->fd < 0) {
		errno = observer->error;
		return -1;
	}
	return inotify_add_watch(observer->fd, directory,
				 IN_ONLYDIR | IN_MASK_ADD | IN_EXCL_UNLINK | NAME_EVENTS |
					 (names_only ? 0 : CONTENT_EVENTS));
}

void observer_unmark(const struct observer *observer, int mark)
{
	inotify_rm_watch(observer->fd, mark);
}

const char *observer_limit(int error)
{
	if (error == EMFILE)
		return "fs.inotify.max_user_instances";
	return error == ENOSPC ? "fs.inotify.max_user_watches" : NULL;
}

static struct writer *find_writer(const struct observer *observer, int mark, const char *name)
{
	for (size_t i = 0; i < observer->writer_count; i++)
		if (observer->writers[i].mark == mark &&
		    strcmp(observer->writers[i].name, name) == 0)
			return &observer->writers[i];
	return NULL;
}

static void forget_writer(struct observer *observer, struct writer *writer)
{
	free(writer->name);
	*writer = observer->writers[--observer->writer_count];
}

static void track_writer(struct observer *observer, const struct inotify_event *event)
{
	struct writer *writer = find_writer(observer, event->wd, event->name);

	if ((event->mask & (IN_CREATE | IN_MODIFY)) == 0) {
		if (writer != NULL && (event->mask & IN_ATTRIB) == 0)
			forget_writer(observer, writer);
		return;
	}
	if (writer == NULL) {
		if (observer->writer_count == WRITER_LIMIT)
			forget_writer(observer, &observer->writers[0]);
		writer = ARRAY_PUSH(observer->writers, observer->writer_count);
		*writer = (struct writer){.mark = event->wd, .name = string_copy(event->name)};
	}
	writer->has_written = (event->mask & IN_MODIFY) != 0;
	writer->seen_ms = clock_now_ms();
}

/* A link is created and never closed too, but it is not an empty file. */
bool observer_saw_writer(const struct observer *observer, int mark, const char *name, bool empty)
{
	const struct writer *writer = find_writer(observer, mark, name);

	return writer != NULL && (writer->has_written || empty) &&
	       clock_now_ms() - writer->seen_ms < WRITER_SILENCE_MS;
}

static bool to_hint(struct observer *observer, const struct inotify_event *event, struct hint *hint)
{
	*hint = (struct hint){.mark = event->wd, .name = event->len > 0 ? event->name : ""};
	if ((event->mask & IN_Q_OVERFLOW) != 0) {
		while (observer->writer_count > 0)
			forget_writer(observer, &observer->writers[0]);
		hint->mark = MARK_ALL;
		return true;
	}
	hint->commit = strcmp(hint->name, "..data") == 0;
	if (name_is_noise(hint->name))
		return hint->commit;
	if (event->len > 0 && (event->mask & IN_ISDIR) == 0)
		track_writer(observer, event);
	return true;
}

void observer_read(struct observer *observer, void (*handle)(const struct hint *, void *),
		   void *context)
{
	_Alignas(struct inotify_event) char bytes[4096];
	ssize_t length;

	for (int i = 0;
	     i < READS_AT_ONCE && (length = read(observer->fd, bytes, sizeof(bytes))) > 0; i++) {
		for (size_t at = 0; at < (size_t)length;) {
			const struct inotify_event *event = (const void *)(bytes + at);
			struct hint hint;

			if (to_hint(observer, event, &hint))
				handle(&hint, context);
			at += sizeof(*event) + event->len;
		}
	}
}

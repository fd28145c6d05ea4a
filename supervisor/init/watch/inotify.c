/* inotify, and which watch each of its events concerns. */
#include "init/watch/inotify.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "init/watch/watch.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/snapshot.h"

#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF)
#define CONTENT_EVENTS (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB)

/* truncate(2) and utimensat(2) modify a file with no close to follow, so a writer is forgotten
 * after a while. */
enum { WRITER_LIMIT = 256, WRITER_SILENCE_MS = 60000, READS_AT_ONCE = 64 };

struct writer {
	int descriptor;
	char *name;
	bool has_written;
	int64_t seen_ms;
};

void inotify_open(struct inotify *inotify)
{
	if (inotify->fd >= 0)
		return;
	inotify->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	inotify->error = errno;
}

int inotify_add(const struct inotify *inotify, const char *directory, const char *prefix,
		struct buffer *record)
{
	uint32_t mask = IN_ONLYDIR | IN_MASK_ADD | IN_EXCL_UNLINK | NAME_EVENTS |
			(*prefix != '\0' ? 0 : CONTENT_EVENTS);
	int descriptor = inotify_add_watch(inotify->fd, directory, mask);
	int error = inotify->fd < 0 ? inotify->error : errno;

	if (descriptor >= 0) {
		record_put_number(record, "wd", descriptor);
		record_put(record, "prefix", prefix);
	} else if (error != ENOENT && error != ENOTDIR && error != EACCES) {
		record_put_number(record, "inotify-error", error);
	}
	return descriptor;
}

static struct writer *find_writer(const struct inotify *inotify, int descriptor, const char *name)
{
	for (size_t i = 0; i < inotify->writer_count; i++)
		if (inotify->writers[i].descriptor == descriptor &&
		    strcmp(inotify->writers[i].name, name) == 0)
			return &inotify->writers[i];
	return NULL;
}

static void forget_writer(struct inotify *inotify, struct writer *writer)
{
	free(writer->name);
	*writer = inotify->writers[--inotify->writer_count];
}

static void track_writer(struct inotify *inotify, const struct inotify_event *event)
{
	struct writer *writer = find_writer(inotify, event->wd, event->name);

	if ((event->mask & (IN_CREATE | IN_MODIFY)) == 0) {
		if (writer != NULL && (event->mask & IN_ATTRIB) == 0)
			forget_writer(inotify, writer);
		return;
	}
	if (writer == NULL) {
		if (inotify->writer_count == WRITER_LIMIT)
			forget_writer(inotify, &inotify->writers[0]);
		writer = ARRAY_PUSH(inotify->writers, inotify->writer_count);
		*writer =
			(struct writer){.descriptor = event->wd, .name = string_copy(event->name)};
	}
	writer->has_written = (event->mask & IN_MODIFY) != 0;
	writer->seen_ms = clock_now_ms();
}

/* A new link also has a create event and no close, so that alone counts only for an empty file. */
bool inotify_saw_writer(const struct inotify *inotify, int descriptor, const char *name, bool empty)
{
	const struct writer *writer = find_writer(inotify, descriptor, name);

	return writer != NULL && (writer->has_written || empty) &&
	       clock_now_ms() - writer->seen_ms < WRITER_SILENCE_MS;
}

static bool covers(const struct watched_directories *directories, int descriptor, const char *name)
{
	for (size_t i = 0; i < directories->count; i++)
		if (directories->items[i].descriptor == descriptor &&
		    (*name == '\0' || text_starts(name, directories->items[i].prefix)))
			return true;
	return false;
}

static bool is_staging(const struct watches *set, const struct watch *except)
{
	FOR_EACH(struct watch, watch, set)
		if (watch != except && watch->rollout.state == ROLLOUT_STAGING)
			return true;
	return false;
}

static void touch(struct watch *watch, bool commit)
{
	debounce_touch(&watch->debounce, commit, clock_now_ms());
	watch->touched = true;
}

static void route_event(struct watches *set, const struct inotify_event *event)
{
	struct inotify *inotify = &set->inotify;
	const char *name = event->len > 0 ? event->name : "";
	bool overflow = (event->mask & IN_Q_OVERFLOW) != 0, commit = strcmp(name, "..data") == 0;

	if (!commit && snapshot_ignores(name))
		return;
	while (overflow && inotify->writer_count > 0)
		forget_writer(inotify, &inotify->writers[0]);
	if (!commit && event->len > 0 && (event->mask & IN_ISDIR) == 0)
		track_writer(inotify, event);
	FOR_EACH(struct watch, watch, set)
		if (overflow || covers(&watch->directories, event->wd, name))
			touch(watch, commit);
	if (is_staging(set, NULL) && !covers(&inotify->early, event->wd, ""))
		ARRAY_PUSH(inotify->early.items, inotify->early.count)->descriptor = event->wd;
}

void inotify_read(struct watches *set)
{
	_Alignas(struct inotify_event) char bytes[4096];
	ssize_t length;

	for (int i = 0;
	     i < READS_AT_ONCE && (length = read(set->inotify.fd, bytes, sizeof(bytes))) > 0; i++) {
		for (size_t at = 0; at < (size_t)length;) {
			const struct inotify_event *event = (const void *)(bytes + at);

			route_event(set, event);
			at += sizeof(*event) + event->len;
		}
	}
}

void inotify_free_directories(struct watched_directories *directories)
{
	for (size_t i = 0; i < directories->count; i++)
		free(directories->items[i].prefix);
	free(directories->items);
	*directories = (struct watched_directories){0};
}

static void remove_if_unused(const struct watches *set, int descriptor)
{
	FOR_EACH(struct watch, watch, set)
		if (covers(&watch->directories, descriptor, ""))
			return;
	inotify_rm_watch(set->inotify.fd, descriptor);
}

void inotify_adopt(struct watches *set, struct watch *watch, const struct buffer *record)
{
	struct watched_directories former = watch->directories, *early = &set->inotify.early;
	int error = (int)record_get_number(record, "inotify-error");
	AUTO_LIST struct list descriptors = {0};
	AUTO_LIST struct list prefixes = {0};

	inotify_read(set);
	record_get_list(record, "wd", &descriptors);
	record_get_list(record, "prefix", &prefixes);
	watch->directories = (struct watched_directories){0};
	for (size_t i = 0; i < prefixes.count; i++)
		*ARRAY_PUSH(watch->directories.items, watch->directories.count) =
			(struct watched_directory){(int)strtol(descriptors.items[i], NULL, 10),
						   string_copy(prefixes.items[i])};
	for (size_t i = 0; i < early->count; i++)
		if (covers(&watch->directories, early->items[i].descriptor, "") &&
		    !covers(&former, early->items[i].descriptor, ""))
			touch(watch, false);
	/* Another watch's worker may have been given one of the same descriptors. */
	if (!is_staging(set, watch->base)) {
		inotify_free_directories(early);
		for (size_t i = 0; i < former.count; i++)
			remove_if_unused(set, former.items[i].descriptor);
	}
	inotify_free_directories(&former);
	if (error != 0 && !set->inotify.warned)
		log_warn("inotify is unavailable (%s), so the mounts are polled once a second%s",
			 strerror(error),
			 error == EMFILE
				 ? "; on the host, raise the sysctl fs.inotify.max_user_instances"
			 : error == ENOSPC
				 ? "; on the host, raise the sysctl fs.inotify.max_user_watches"
				 : "");
	set->inotify.warned |= error != 0;
	watch->polling = error != 0;
}

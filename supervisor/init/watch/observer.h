/* inotify. Events are only hints that a directory is worth another look. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct observer {
	int fd;	   /* -1 if there is none */
	int error; /* why not */
	struct writer *writers;
	size_t writer_count;
};

enum { MARK_ALL = -1 };

struct hint {
	int mark;	  /* MARK_ALL when events were lost */
	const char *name; /* "" for the directory itself */
	bool commit;
};

/* Does nothing if it is already open. */
void observer_open(struct observer *observer);
/* Returns the directory's mark, or -1 with errno set. A worker that the init forked may call it,
 * and the init then gets the events. With `names_only`, writes to its files give no hint. */
int observer_mark(const struct observer *observer, const char *directory, bool names_only);
void observer_unmark(const struct observer *observer, int mark);
void observer_read(struct observer *observer, void (*handle)(const struct hint *, void *),
		   void *context);
/* Whether the events say that a writer still has this file open. */
bool observer_saw_writer(const struct observer *observer, int mark, const char *name, bool empty);
/* What to raise when observer_open() or observer_mark() fails with this, or NULL. */
const char *observer_limit(int error);

/* The kubelet's own entries, and editors' swap and backup files. */
bool name_is_noise(const char *name);

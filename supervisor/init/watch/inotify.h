/* inotify. An event only means that a mount should be read again; its content decides the rest. */
#pragma once

#include "lib/base/record.h"

struct watch;
struct watches;

struct watched_directories {
	struct watched_directory {
		int descriptor;
		char *prefix; /* only events for names that start with this count */
	} *items;
	size_t count;
};

struct inotify {
	int fd;	   /* -1 if there is none */
	int error; /* why not */
	bool warned;
	struct writer *writers; /* files that the events show to be open for writing */
	size_t writer_count;
	/* Those that had events during a staging, whose worker may have just added them. */
	struct watched_directories early;
};

/* Does nothing if it is already open. */
void inotify_open(struct inotify *inotify);
/* For a staging worker, which shares the init's inotify instance: watches a directory, and adds it
 * or the error to the record. With a prefix, writes give no event. Returns the descriptor or -1. */
int inotify_add(const struct inotify *inotify, const char *directory, const char *prefix,
		struct buffer *record);
/* Replaces the watch's directories with those in such a record. */
void inotify_adopt(struct watches *set, struct watch *watch, const struct buffer *record);
/* Reads the events, and passes each to the debounce of the watches that it concerns. */
void inotify_read(struct watches *set);
/* Whether the events say that a writer still has this file open. */
bool inotify_saw_writer(const struct inotify *inotify, int descriptor, const char *name,
			bool empty);
void inotify_free_directories(struct watched_directories *directories);

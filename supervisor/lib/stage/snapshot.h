/* One consistent reading of a watch's mounts. It may block, so the init does it in a worker. */
#pragma once

#include "lib/base/fileset.h"
#include "lib/spec/spec.h"

enum snapshot_result {
	SNAPSHOT_TAKEN,
	SNAPSHOT_UNSTEADY, /* the files changed while they were read */
	SNAPSHOT_BUSY,	   /* a writer has a file open */
	SNAPSHOT_BAD,
};

/* Zero-initialise it. */
struct snapshot {
	struct fileset set;
	char digest[DIGEST_SIZE];
	bool plain;	      /* some of it came from outside a kubelet's atomic directory */
	struct buffer record; /* each "warning", and what `subscribe` puts there */
	struct buffer error;
};

#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_free)))

/* For a reader that follows the mounts with inotify. */
struct snapshot_events {
	const struct inotify *inotify;
	/* Called for each directory before it is read. Returns a watch descriptor, or -1. */
	int (*subscribe)(const struct inotify *inotify, const char *directory, const char *prefix,
			 struct buffer *record);
	bool (*saw_writer)(const struct inotify *inotify, int descriptor, const char *name,
			   bool empty);
};

/* config_root replaces /config in the paths. `events` may be NULL. */
enum snapshot_result snapshot_take(struct snapshot *snapshot, const struct watch_spec *watch,
				   const char *config_root, const struct snapshot_events *events);
void snapshot_free(struct snapshot *snapshot);
/* Whether it is one of the kubelet's own entries, or an editor's swap or backup file. */
bool snapshot_ignores(const char *name);

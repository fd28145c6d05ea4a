/* One consistent reading of a watch's mounts. It may block, so the init does it in a worker. */
#pragma once

#include "init/watch/inotify.h"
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
	struct buffer record; /* each "warning", and what inotify_add() puts there */
	struct buffer error;
};

#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_free)))

/* config_root replaces /config in the paths. inotify, unless NULL, gets to watch each directory. */
enum snapshot_result snapshot_take(struct snapshot *snapshot, const struct watch_spec *watch,
				   const char *config_root, const struct inotify *inotify);
void snapshot_free(struct snapshot *snapshot);

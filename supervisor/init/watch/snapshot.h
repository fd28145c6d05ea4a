/* One consistent reading of a watch's mounts. It may block, so the init does it in a worker. */
#pragma once

#include "init/watch/observer.h"
#include "lib/base/fileset.h"
#include "lib/spec/spec.h"

enum snapshot_result {
	SNAPSHOT_TAKEN,
	SNAPSHOT_UNSTEADY, /* it changed under our hands */
	SNAPSHOT_BUSY,	   /* a writer has a file open */
	SNAPSHOT_BAD,
};

/* Zero-initialise it. */
struct snapshot {
	struct fileset set;
	char digest[DIGEST_SIZE];
	bool plain;	   /* some of it came from outside a kubelet's atomic directory */
	struct list marks; /* "MARK PREFIX": hints about names with this prefix concern it */
	int mark_error;	   /* why a directory could not be marked, or 0 */
	struct list warnings;
	struct buffer error;
};

#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_free)))

/* config_root stands in for /config. observer, unless NULL, gets a mark on each directory. */
enum snapshot_result snapshot_take(struct snapshot *snapshot, const struct watch_spec *watch,
				   const char *config_root, const struct observer *observer);
void snapshot_free(struct snapshot *snapshot);

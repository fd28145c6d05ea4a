/* What the syncer keeps of Kubernetes' objects. A text that an object lacks is NULL. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/dict.h"

struct json_object;

/* What the syncer writes on a pod. The first three say that it has jobs. */
enum mark { MARK_BUSY, MARK_AUTOSCALER, MARK_KARPENTER, MARK_HOST, MARK_COUNT };

extern const struct mark_place {
	const char *map, *key; /* below `metadata` */
	const char *when_busy;
} mark_places[MARK_COUNT];

/* Each of the three kinds begins with this. */
struct object {
	char *name, *uid, *version;
	bool is_listed; /* by the list that is being read */
	/* After a write, the object is left alone until it has this version, or until that time. */
	char *awaited_version;
	int64_t quiet_until_ms;
	unsigned failed_writes;
};

struct pod {
	struct object object;
	char *group, *host, *node; /* `node` is its name in Slurm */
	char *owner, *owner_uid, *revision;
	bool is_per_host; /* a DaemonSet owns it */
	bool is_ready, is_terminating, has_ended;
	char *marks[MARK_COUNT];
};

/* A StatefulSet or a DaemonSet. */
struct workload {
	struct object object;
	char *group, *revision;
	int64_t desired;
	bool is_ours;	 /* a compute group of this cluster, whose pods the syncer replaces */
	bool is_settled; /* its controller has seen its latest spec */
	char *marks[MARK_COUNT]; /* those of its pods' template */
};

struct host {
	struct object object;
	char *closed;	      /* why it is to be emptied */
	struct buffer labels; /* a record of those that the settings name */
};

/* `read` returns NULL for an object that is of no interest. */
struct kind {
	struct object *(*read)(struct json_object *json);
	void (*clear)(struct object *object);
};

extern const struct kind kind_pod, kind_stateful_set, kind_daemon_set, kind_host;

/* The objects of one kind, which it owns. Zero-initialise it and set `kind`. */
struct objects {
	const struct kind *kind;
	struct object **items;
	size_t count;
	struct dict by_name;
};

/* Adds the object, or replaces the one of its name. */
void objects_put(struct objects *objects, struct json_object *json);
void objects_remove(struct objects *objects, const char *name);
/* NULL if there is none, or if `name` is NULL. */
void *objects_get(const struct objects *objects, const char *name);

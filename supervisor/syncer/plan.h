/* Decides what should happen to each compute pod. It depends only on what Kubernetes and Slurm say
 * now, so a new syncer makes the same plan as the last one. */
#pragma once

#include "syncer/objects.h"
#include "syncer/report.h"

struct world {
	struct objects pods, stateful_sets, daemon_sets, hosts;
	struct report slurm;
};

#define WORLD_EMPTY                                                                                \
	{{.kind = &kind_pod},                                                                      \
	 {.kind = &kind_stateful_set},                                                             \
	 {.kind = &kind_daemon_set},                                                               \
	 {.kind = &kind_host},                                                                     \
	 {0}}

enum fate {
	FATE_STAYS,
	FATE_TERMINATING,
	FATE_HOST_CLOSED, /* it is drained, and left for whoever empties the host */
	FATE_SURPLUS,	  /* it is drained, and evicted when empty */
	FATE_REPLACED,	  /* likewise */
};

/* It points into the world, and lasts until that changes. */
struct decision {
	struct pod *pod;
	const struct workload *workload; /* or NULL */
	const struct host *host;	 /* or NULL */
	const struct slurm_node *node;	 /* or NULL */
	enum fate fate;
	bool is_outdated;
};

/* Sorted by the pods' names. Zero-initialise it. */
struct plan {
	struct decision *items;
	size_t count;
};

#define AUTO_PLAN __attribute__((cleanup(plan_free)))

void plan_make(struct plan *plan, const struct world *world);
void plan_free(struct plan *plan);
/* The orders for the controller. */
void plan_write_orders(const struct plan *plan, struct buffer *record);

/* Why its node is to be drained, or NULL. */
const char *plan_drain_reason(const struct decision *decision);
bool plan_has_jobs(const struct decision *decision);
/* Whether the pod is to go and no job can be harmed by that, if the report answers these orders. */
bool plan_may_evict(const struct decision *decision);
/* Whether the pod counts as in service for `maxUnavailable`. */
bool plan_is_available(const struct decision *decision);

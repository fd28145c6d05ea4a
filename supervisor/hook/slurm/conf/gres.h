/* Generic resources (GRES): lists of them, and gres.conf. Only slurmd loads gres.conf, so a trial
 * of slurmctld cannot find the mistakes in it. */
#pragma once

#include <stdint.h>

#include "hook/slurm/conf/conf.h"

/* Zero-initialise it. No item has a count of 0. */
struct gres_list {
	struct gres {
		char *name; /* such as "gpu" */
		char *type; /* such as "a100", or "" */
		int64_t count;
	} *items;
	size_t count;
};

#define AUTO_GRES_LIST __attribute__((cleanup(gres_list_free)))

/* Reads a list as a NodeName line or scontrol has it: "gpu:a100:2(S:0),nic". text may be NULL. */
struct gres_list gres_list_parse(const char *text);
/* Removes the items whose names are not in slurm.conf's GresTypes. */
void gres_list_drop_unlisted(struct gres_list *list, const struct conf *slurm);
void gres_list_free(struct gres_list *list);
bool gres_equal(const struct gres_list *a, const struct gres_list *b);
/* The total count of the GRES with this name, over all its types. */
int64_t gres_count(const struct gres_list *list, const char *name);
/* Adds each name that `names` does not have yet. */
void gres_names(const struct gres_list *list, struct list *names);
/* Whether `after` has fewer of some GRES, or of some type of it, than `before`. */
bool gres_is_cut(const struct gres_list *before, const struct gres_list *after);
/* Whether two lists from gres.conf give a node the same of what its NodeName line declares. slurmd
 * ignores any more than that, and any type that the line does not name. */
bool gres_same_supply(const struct gres_list *declared, const struct gres_list *a,
		      const struct gres_list *b);

/* Finds the mistakes in gres.conf that would be fatal to any slurmd. */
int gres_check(const struct conf *gres, struct buffer *error);
/* The line whose AutoDetect holds for a node, or NULL. */
const struct conf_line *gres_detection_line(const struct conf *gres, const char *node);
/* The GRES that gres.conf gives a node. *detected says whether AutoDetect may add more. */
struct gres_list gres_of_node(const struct conf *gres, const char *node, bool *detected);
/* Whether gres.conf gives a node a device file, by name or by AutoDetect. */
bool gres_has_devices(const struct conf *gres, const char *node);
/* Whether gres.conf says which cores a node's GPUs are near, by name or by AutoDetect. */
bool gres_has_gpu_cores(const struct conf *gres, const char *node);
/* Fails if this container lacks one of the node's device files. slurmd would wait 20 s and exit. */
int gres_check_devices(const struct conf *gres, const char *node, struct buffer *error);

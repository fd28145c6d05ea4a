/* The controller's reservations, and changing them, on the live slurm.conf. `error` is as for
 * slurm_query(). Each int function returns 0 or -1. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/list.h"

struct reservation {
	char *name;
	char *comment; /* empty if it has none */
	int64_t start_s, end_s;
	struct list nodes; /* sorted */
	char *licenses;	   /* only read, never set */
};

/* Zero-initialise it. */
struct reservations {
	struct reservation *items;
	size_t count;
};

int reservations_query(struct reservations *reservations, struct buffer *error);
/* The same of any controller, and with one query less, which leaves each comment NULL. */
int reservations_query_plain(struct reservations *reservations, const char *conf_path,
			     struct buffer *error);
const struct reservation *reservations_find(const struct reservations *reservations,
					    const char *name);
void reservations_free(struct reservations *reservations);

/* Adds the nodes that a job can reach, sorted: those in any partition, except FUTURE ones. */
int reservations_usable_nodes(struct list *nodes, struct buffer *error);
/* Creates a maintenance reservation for root. Jobs that already run on its nodes keep running. */
int reservations_create(const struct reservation *wanted, struct buffer *error);
/* Sets the nodes, the end and, unless start_s is 0, the start. */
int reservations_update(const struct reservation *wanted, struct buffer *error);
/* Slurm refuses while a job runs in the reservation. */
int reservations_delete(const char *name, struct buffer *error);

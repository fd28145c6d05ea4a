/* The sockets that another process has open, from /proc. */
#pragma once

#include <sys/types.h>

#include "hook/slurm/client/endpoint.h"

/* Zero-initialise it. */
struct process_sockets {
	struct list inodes; /* of all of them, sorted */
	bool listens;
	struct endpoint listener; /* at which this container reaches its first TCP listener */
	size_t clients;		  /* connections to that port that the client keeps open */
};

/* Only the process's own user may look. */
void process_sockets_read(struct process_sockets *sockets, pid_t pid);

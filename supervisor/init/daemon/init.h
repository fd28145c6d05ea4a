/* The running container: its services, its watches, and whether it is stopping. */
#pragma once

#include "init/watch/watches.h"
#include "lib/protocol/forward.h"

struct scanner {
	char *directory;
	pid_t pid;
	int output_write_fd;
	struct output output;
	int64_t start_at_ms;
	int64_t rescan_at_ms;
};

struct init {
	const char *role;
	struct list only; /* empty unless it is a sidecar */
	struct services services;
	struct watches watches;
	struct scanner scanner;
	struct list notices; /* already logged */
	bool declared;
	bool booted; /* it has been ready once */
	bool stopping;
	int exit_code;
};

/* `slurm-init run`. Returns the exit code once the last process is gone. It empties
 * `built_in`, the role's own declarations. */
int init_run(const char *role, const char *only, struct spec *built_in);
/* Begins the orderly stop. */
void init_stop(struct init *init, int exit_code);

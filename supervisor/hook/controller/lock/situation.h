/* What the service slurm-lock finds out in each of its turns. */
#pragma once

#include "hook/controller/lock/permission.h"
#include "hook/slurm/client/endpoint.h"

/* A record on the volume, and for how long it has been the same. */
struct watched_record {
	struct buffer record;
	int64_t unchanged_ms;
	bool has_changed; /* ever, while this process has watched it */
};

enum daemon_state {
	DAEMON_STOPPED, /* by an admin, or it is waiting for another service */
	DAEMON_DOWN,	/* until its next start */
	DAEMON_ASKING,	/* for permission to start */
	DAEMON_STARTING,
	DAEMON_READY,
	DAEMON_FROZEN,
};

/* Zero-initialise it. */
struct situation {
	/* From the live config. */
	char *live_links; /* where they led when it was read */
	struct conf conf;
	char files[DIGEST_SIZE];
	struct controllers controllers;
	int rank;
	int64_t slurmctld_timeout_s, timeout_ms;

	/* From the store. Each stamp is NULL if there is no such generation. */
	char *live_stamp, *latest_stamp, *fallback_stamp;
	bool is_checked, is_reverted; /* the live generation's notes */

	/* This container's slurmctld. */
	enum daemon_state daemon;
	pid_t pid;
	bool exited_cleanly; /* in its last run, and without being asked to by the init */

	/* The records of the other controllers, by rank. */
	struct watched_record others[MOST_CONTROLLERS];
};

void situation_read_config(struct situation *situation);
void situation_read_store(struct situation *situation);
void situation_read_daemon(struct situation *situation);
/* `passed_ms` is the time since the last call. */
void situation_read_others(struct situation *situation, const char *own_path, int64_t passed_ms);
void watched_record_update(struct watched_record *watched, const struct buffer *record,
			   int64_t passed_ms);

bool situation_has_backups(const struct situation *situation);
bool situation_daemon_runs(const struct situation *situation);
/* The record of the controller of this rank if that is alive, and else NULL. */
const struct buffer *situation_other(const struct situation *situation, size_t rank);

/* One service under s6: carries out what its lifecycle decides, and hears back. */
#pragma once

#include "init/service/lifecycle.h"
#include "init/service/output.h"
#include "lib/base/child.h"
#include "lib/base/poller.h"
#include "lib/protocol/launch.h"
#include "lib/spec/spec.h"

/* How the last start, restart or reload that was asked for came out. */
enum answer {
	ANSWER_YES,
	ANSWER_PENDING,
	ANSWER_REFUSED, /* the service itself said no; `reason` has its words */
	ANSWER_FAILED,	/* something else got in the way */
};

struct service {
	struct service_spec *spec; /* owned */
	char *directory;
	int events_fd;
	struct buffer pending_events;
	struct output output;
	struct lifecycle life;
	pid_t pid;
	pid_t launcher;
	enum ending ending;
	bool ending_told; /* by the launcher, and s6 has yet to count the service down */
	int exit_status;
	bool held;
	bool was_ready;	 /* in this run */
	bool ever_ready; /* in any run */
	bool reloading;
	int signal_owed; /* a reload that this run has not answered, for the next one */
	enum answer answer;
	char *reason;	   /* what last went wrong, until it is put right */
	unsigned verdicts; /* counts each time that it got ready or crashed */
	bool from_boot;	   /* declared when the container started, and not changed since */
	bool holds_up;	   /* something that depends on it has yet to stop */
	bool off;	   /* its onlyWith watch has no files */
	int64_t declared_ms;
	struct child call; /* to the container that runs it, if it is remote */
	bool calling;
	bool retired; /* no longer declared: stop it, then free it */
};

struct services {
	struct service **items;
	size_t count;
};

/* Takes over spec, also on failure, when it returns NULL with errno set. */
struct service *service_new(struct service_spec *spec, const char *scan_directory);
/* Takes over spec. Returns true if it differs in a way that needs a restart. */
bool service_redeclare(struct service *service, struct service_spec *spec);
/* Removes its directory too. */
void service_free(struct service *service);

const char *service_name(const struct service *service);
struct service *services_find(const struct services *services, const char *name);
/* Ready, or a oneshot that is done, and not about to be restarted. */
bool service_is_up(const struct service *service);
/* Whether its last run ended in a way that a retry cannot cure. */
bool service_failed_for_good(const struct service *service);

/* Whether it is critical, and was killed or failed when it was asked to stop. */
bool service_stopped_badly(const struct service *service);

void service_poll(struct service *service, struct poller *poller);
/* Returns whether the watches may have an answer to take up. */
bool service_advance(struct service *service, struct surroundings around, int64_t now_ms);

/* Has a daemon that tells of its reloads do one when it next gets ready. */
void service_owe_reload(struct service *service, int signal_number);
/* Each sets `answer`. */
void service_start(struct service *service, bool again);
void service_reload(struct service *service, int signal_number);
void service_stop(struct service *service);

/* One service under s6: does what its lifecycle decides, and reads the events that follow. */
#pragma once

#include "init/service/lifecycle.h"
#include "init/service/output.h"
#include "lib/base/child.h"
#include "lib/base/poller.h"
#include "lib/protocol/launch.h"
#include "lib/spec/spec.h"

/* The result of the last start, restart or reload that was asked for, from best to worst. */
enum answer {
	ANSWER_YES,
	ANSWER_FAILED, /* for a reason other than a refusal */
	ANSWER_PENDING,
	ANSWER_REFUSED, /* the service rejected its config; `reason` has its output */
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
	bool ending_reported; /* by the launcher, before s6 has reported the service down */
	int exit_status;
	int own_exit_code; /* of a run that ended by itself, until the next is ready; else -1 */
	bool held;	   /* s6 leaves the next start to the init */
	bool was_ready;	   /* in this run */
	bool ever_ready;   /* in any run */
	bool reloading;
	int queued_signal; /* an unanswered reload, to send again when it is next ready */
	enum answer answer;
	bool refuses_for_now; /* its last refusal was LAUNCH_EXIT_NOT_NOW */
	char *reason;	      /* what last went wrong, until it is put right */
	unsigned news;	      /* counts each time that it got ready or crashed */
	bool from_boot;	      /* declared when the container started, and not changed since */
	bool still_needed;    /* something that depends on it has yet to stop */
	bool off;	      /* its onlyWith watch has no files */
	int64_t declared_ms;
	struct child call; /* to the container that runs it if it is remote; else its `keepWhile` */
	bool calling;	   /* the same, or `keepWhile` has kept the container */
	bool retired;	   /* no longer declared: stop it, then free it */
};

struct services {
	struct service **items;
	size_t count;
	struct dict by_name;
};

/* Takes over spec, also on failure, when it returns NULL with errno set. */
struct service *service_new(struct service_spec *spec, const char *scan_directory);
/* Takes over spec. Returns true if it differs in a way that needs a restart. */
bool service_redeclare(struct service *service, struct service_spec *spec);
/* Removes its directory too. */
void service_free(struct service *service);

const char *service_name(const struct service *service);
struct service *services_find(const struct services *services, const char *name);
void services_add(struct services *services, struct service *service);
/* Frees the service too. */
void services_remove(struct services *services, size_t index);
/* Ready, or a oneshot that is done, and not about to be restarted. */
bool service_is_up(const struct service *service);
/* Why it cannot do its work although it runs, which the caller frees, or NULL. */
char *service_trouble(const struct service *service);
/* Whether its last run ended in a way that a retry cannot cure. */
bool service_failed_for_good(const struct service *service);

/* Whether it is critical, and was killed or failed when it was asked to stop. */
bool service_stopped_badly(const struct service *service);

void service_poll(struct service *service, struct poller *poller);
/* Returns whether the watches may have a new answer to read. */
bool service_advance(struct service *service, struct clearance allowed, int64_t now_ms);

/* Queues a reload signal for when the service is next ready. Only for sd_notify services. */
void service_queue_reload(struct service *service, int signal_number);
/* Each sets `answer`. */
void service_start(struct service *service, bool again);
void service_reload(struct service *service, int signal_number);
void service_stop(struct service *service);

/* Running Slurm's command-line clients. Only the files of this directory name one. */
#pragma once

#include <stdint.h>

#include "hook/slurm/client/endpoint.h"
#include "lib/base/child.h"

struct json_object;

/* A client that runs in the background. */
struct slurm_query {
	const char *program; /* not owned */
	struct child child;
	int stderr_fd;
};

/* From now on, no client is awaited past this time. */
void slurm_query_set_deadline(int64_t deadline_ms);
/* How long the next client may take. It is at least 1. */
int64_t slurm_query_time_left_ms(void);
/* From now on, each client gets this library preloaded and this "NAME=value". NULL ends that. */
void slurm_query_set_preload(const char *library, const char *variable);

/* Runs a client on the slurm.conf at conf_path or, with NULL, on the one that it finds by itself.
 * Times are printed as seconds since the epoch. `output` gets its stdout. If it fails, `error` gets
 * one line that says why. Either may be NULL. */
enum slurm_result slurm_query(const char *conf_path, const char *const *argv, struct buffer *output,
			      struct buffer *error);
/* The same in two steps, so that several clients can run at once, on a slurm.conf that is given as
 * text. `variable`, unless NULL, is one more "NAME=value" for the environment. */
void slurm_query_start(struct slurm_query *query, const char *conf_text, const char *const *argv,
		       const char *variable, int64_t timeout_ms);
/* The same, on a slurm.conf as slurm_query() takes it. */
void slurm_query_start_on_path(struct slurm_query *query, const char *conf_path,
			       const char *const *argv);
enum slurm_result slurm_query_finish(struct slurm_query *query, struct buffer *output,
				     struct buffer *error);
/* For a client whose stderr is the answer, also when it succeeds. Returns as child_code() does. */
int slurm_query_messages(const char *conf_path, const char *const *argv, struct buffer *messages);

/* Gives `read` each record of `scontrol --json show KIND [NAME]`, where KIND is also the name of
 * the array that is printed, such as "nodes". A record is freed once it has been read. */
enum slurm_result slurm_query_records(const char *conf_path, const char *kind, const char *name,
				      void (*read)(struct json_object *record, void *context),
				      void *context, struct buffer *error);
/* The same, on such a document. Returns false if it is not one. */
bool slurm_query_parse_records(const char *json, const char *kind,
			       void (*read)(struct json_object *record, void *context),
			       void *context);
/* A record's text at a JSON pointer such as "/nodes/configured", or "". The record owns it. */
const char *slurm_query_text(struct json_object *record, const char *pointer);
/* The same for a number, plain or in Slurm's {"set", "infinite", "number"}. It is 0 if unset. */
int64_t slurm_query_number(struct json_object *record, const char *pointer);

/* `scontrol update KIND=NAME SETTING...`. The settings end with NULL. Returns 0 or -1. */
int slurm_query_update(const char *conf_path, const char *kind, const char *name,
		       const char *const *settings, struct buffer *error);

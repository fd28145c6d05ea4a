/* Asking the running cluster, through Slurm's own clients. */
#pragma once

#include <stdint.h>

#include "hook/slurm/conf/conf.h"

#define ASK_TIMED_OUT "no answer in time"

enum ask_result {
	ASK_ANSWERED,
	ASK_NOBODY, /* nothing listens, so no controller is running there */
	ASK_FAILED,
};

/* Whether anything takes a connection there. A client would spend 9 s finding out. */
enum ask_result ask_port(const char *host, const char *port);
/* The primary's name or address. The caller frees it. */
char *ask_controller_address(const struct conf *conf);
enum ask_result ask_controller_port(const struct conf *conf);
/* Reads the slurm.conf that clients here use or, with none yet, as much as says where the
 * controller is. False if nothing does. */
bool ask_find_controller(struct conf *conf);
/* Whether auth/slurm is in use, with which no client can ask before slurmd or sackd runs. */
bool ask_needs_daemon(void);
/* From now on, no answer is awaited past this time. */
void ask_until(int64_t deadline_ms);
/* Runs a client with that slurm.conf, or with NULL the one that it finds. `answer` gets its output,
 * or why it failed. */
enum ask_result ask(const char *conf_path, const char *const *argv, struct buffer *answer);
/* `scontrol show config`, with the slurm.conf that it finds. */
enum ask_result ask_config(struct buffer *answer);
/* As ask(), after ask_controller_port(). */
enum ask_result ask_controller(const struct conf *conf, const char *conf_path,
			       const char *const *argv, struct buffer *answer);

/* The value after " KEY=" in a line of `scontrol -o show`, up to the next space, or "". The caller
 * frees it. */
char *ask_field(const char *line, const char *key);
/* The value of "KEY = value" in `scontrol show config` and its like, or NULL. The caller frees it.
 */
char *ask_setting(const char *answer, const char *key);

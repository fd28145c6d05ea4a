/* The declarations of one role: its services and its watches. docs/reference/declarations.md has
 * the keys. */
#pragma once

#include "lib/yaml/decode.h"

enum service_type { SERVICE_UNTYPED, SERVICE_ONESHOT, SERVICE_LONGRUN };

struct ready_spec {
	bool notify;
	int64_t fd;
	int64_t tcp;
	char *munge;
	struct list exec;
};

struct watchdog_spec {
	int64_t interval_ms;
	int64_t timeout_ms;
	int64_t failures;
	struct list exec, confirm;
};

struct service_spec {
	struct entry entry;
	enum service_type type;
	char *script;
	struct list command, args, before, keep_while, packages;
	char *user;
	struct entries env, limits;
	struct list directories;
	struct ready_spec ready;
	struct watchdog_spec watchdog;
	int64_t timeout_up_ms, timeout_down_ms;

	struct list depends, after, needs;
	char *only_with, *only_with_env, *part_of;
	struct list targets;
	bool enabled, optional, critical, main, stops_first;
	int64_t budget_ms;
	char *description;

	bool built_in;
	bool remote;	     /* another container runs it */
	char *awaited_files; /* set if it represents another container's watch: that watch's `to` */
	char *follows;	     /* the user's oneshot that runs first because it was written first */
	struct list dependents; /* the services that name it in `depends` */
};

struct file_spec {
	struct entry entry; /* the name is a glob */
	int64_t mode;
	char *user;
	bool secret;
	int64_t interval_ms;
};

enum persist { PERSIST_NEVER, PERSIST_IF_POSSIBLE, PERSIST_ALWAYS };

struct watch_spec {
	struct entry entry;
	struct list from, only;
	char *to;
	char *into;
	struct list settings;
	bool optional;
	int64_t mode;
	char *user;
	bool secret;
	struct list secret_words;
	struct entries files;
	enum persist persist;
	struct list check;
	struct list restart;
	struct entries signal; /* pairs of a service and the name of a signal */
	struct list run, verify, finally;
	struct entries env;
	int64_t timeout_ms, interval_ms, rescan_ms;
	bool enabled;
	bool declarations;
	struct list targets;
	char *description;

	bool built_in;
	struct list services; /* those that it restarts or signals */
	char *settings_json;  /* the values of `settings`, or NULL if the user gave none */
};

struct spec {
	struct entries services;
	struct entries watches;
	struct list roles;
	struct list notices; /* remarks on the declarations, for the log */
};

/* The built-in watch whose files are declarations. Every role has it. */
#define SPEC_INIT_WATCH "init"

#define AUTO_SPEC __attribute__((cleanup(spec_free)))

extern const struct table service_table, watch_table;

/* Loads the built-in declarations and, unless it is NULL, the user's directory over them. Keeps
 * what is enabled for the role; with no role, only `roles` is filled in. The caller calls
 * spec_free() whatever the result. */
int spec_load(struct spec *spec, const char *role, const char *user_directory,
	      struct buffer *error);
/* The last step of spec_load(): validates the entries, drops those that are off or for other roles,
 * and works out the implied order. `foreign` names what other roles have, and is added to. */
int spec_resolve(struct spec *spec, const char *role, struct dict *foreign, struct buffer *error);
void spec_free(struct spec *spec);

/* Frees an entry that was taken out of a spec. */
void service_spec_free(struct service_spec *service);
void watch_spec_free(struct watch_spec *watch);

/* Merges the watch's defaults with each of its rules that match a relative path. `entry` is that of
 * the rule that gives the interval. The strings stay the watch's. */
struct file_spec watch_spec_rule(const struct watch_spec *watch, const char *path);
/* Whether a file is secret, by a rule for its name or by `secretWords` in its content. */
bool watch_spec_holds_secret(const struct watch_spec *watch, const char *path,
			     const struct buffer *content);

/* What is known about each key of slurm.conf and its companion files. The rows are in key_table.c.
 * Only Slurm decides what is valid. */
#pragma once

#include <stdint.h>

#include "hook/slurm/conf/conf.h"

/* What a change to the key must pass. Every class but the first gets the rehearsal. */
enum key_class {
	KEY_HARMLESS, /* no value can hurt a job, a node or a client */
	KEY_STATE,    /* also any key with no row */
	KEY_NODE,     /* whether it works depends on what the nodes have */
	KEY_DELAYED,  /* it can hurt jobs some time after slurmctld has started */
	KEY_WIRING,   /* how daemons and clients reach and trust each other */
};

enum key_reader { READER_CONTROLLER = 1, READER_NODE = 2, READER_CLIENT = 4 };

/* The supported releases whose parser knows the key. */
enum key_releases { RELEASES_ALL, RELEASES_24_11, RELEASES_26_05, RELEASES_OLDER };

/* A guarded key cuts nodes, clients or jobs off when it changes under them. It takes a restart. */
enum key_guard {
	GUARD_NONE,
	GUARD_IDLE,  /* held while the cluster has jobs */
	GUARD_FORCE, /* held until forced */
};

/* Why a daemon that runs in the sandbox may have to go without the key. */
enum key_trial {
	TRIAL_KEEPS,
	TRIAL_DROPS_AUTH,      /* authentication and logs */
	TRIAL_DROPS_LOCATION,  /* where the controller listens and writes, and as which user */
	TRIAL_DROPS_SITE_CODE, /* it runs the site's programs or reaches its services */
	TRIAL_DROPS_DATABASE,  /* it needs slurmdbd or its cache */
	TRIAL_DROPS_POWER,     /* power saving, whose programs only the controller has */
};

/* Any string but the name may be NULL. */
struct key {
	const char *name;
	const char *old_name;  /* another spelling that Slurm takes for the same setting */
	const char *counts_as; /* the key that it is reserved with, in the tenant's block */
	const char *usual;     /* Slurm's default; for a plugin, without its kind */
	const char *plugin;    /* the kind of plugin that its value names, such as "select" */
	const char *advice;    /* what to do instead, if Slurm has dropped the key */
	enum key_class class;
	unsigned readers; /* a set of key_reader */
	enum key_releases releases;
	enum key_guard guard;
	enum key_trial trial;
	bool repeats;	    /* a second line adds to the first instead of replacing it */
	bool opens_record;  /* the rest of its line holds its own attributes */
	bool short_name;    /* the plugin may be named without its kind */
	bool no_whole_name; /* and must be */
	bool reserved;	    /* by default, the tenant's block may not set it */
	bool secret;	    /* its value is never shown or recorded */
};

/* The keys of a file, or the attributes of one kind of record in slurm.conf. A companion file has
 * one section, which also holds the attributes of its records. */
struct key_section {
	const char *file;
	const char *record; /* such as "NodeName", or NULL */
	const struct key *keys;
	size_t count;
};

/* First come slurm.conf's cluster-wide keys, then its records, then the companion files. The last
 * section has no file. */
extern const struct key_section key_sections[];

/* The rows of option_table.c. The last has no key. */
extern const struct key_options {
	const char *key;
	const char *names; /* separated by spaces */
} key_options[];

/* The row of a key, by either spelling and in any letter case, or NULL. `record` is the kind of
 * line that the key is on, or NULL. */
const struct key *keys_find_in(const char *file, const char *record, const char *name);
/* The same for a cluster-wide key of slurm.conf. */
const struct key *keys_find(const char *name);
/* Whether Slurm reads this file of /etc/slurm, beside slurm.conf, as Key=Value lines. */
bool keys_is_companion(const char *file);
/* The key that an older name or a related key counts as. Any other key is returned unchanged. */
const char *keys_canonical(const char *name);
const char *keys_class_name(enum key_class class);

/* The line that sets a cluster-wide key under either spelling, or NULL. */
const struct conf_line *keys_line(const struct conf *conf, const char *name);
/* The value on that line, or else the table's default, or else NULL. */
const char *keys_value(const struct conf *conf, const char *name);
/* The value of an attribute for the record on `line`, which is a line of `conf`. It comes from
 * that line, or else from the DEFAULT lines above it. NULL if none of them sets it. */
const char *keys_attribute(const struct conf *conf, const struct conf_line *line, const char *name);

/* A guarded key's value as Slurm takes it. The caller frees it. */
char *keys_effective(const char *name, const char *value);
/* Whether any guarded key has another value in `after` than in `before`. */
bool keys_guarded_differ(const struct conf *before, const struct conf *after);
/* A limit's value. It is 0 for NULL, and very large for UNLIMITED and INFINITE. */
int64_t keys_number(const char *value);

/* Adds the replacement for a removed key, or else the key that a typo was meant to be. */
void keys_advise(const char *file, const char *record, const char *name, struct buffer *message);
/* Adds only the replacement, if Slurm has dropped this key. Returns whether it has. */
bool keys_advise_removed(const char *name, struct buffer *message);

/* Adds the table as tab-separated text, with a first line that names the columns. */
void keys_print(struct buffer *text);

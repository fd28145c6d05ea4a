/* The settings that differ between two sets of Slurm's files. Comments, spacing, the letter case
 * and old spellings of keys, and the file that a line is included from make no difference. */
#pragma once

#include "hook/slurm/conf/keys.h"

/* What `before` and `after` hold in place of a value that must not be shown. */
#define DIFF_HIDDEN "(hidden)"

/* One of these:
 *  - a key, with `record` NULL. The values of a key that repeats are joined by spaces.
 *  - an attribute of a record that both sides have.
 *  - a whole record that one side lacks, with `key` NULL. Its value is its attributes.
 *  - a whole file, with `record` and `key` NULL: one that is not made of keys, one that comes or
 *    goes, or one whose records changed order. Both values are then NULL. */
struct difference {
	char *file;
	char *record; /* such as "PartitionName=batch" */
	char *key;
	char *before, *after;  /* NULL where it is not set; never a secret */
	const struct key *row; /* of the key or the record; NULL if there is none */
	enum key_class class;
};

/* Zero-initialise it. */
struct diff {
	struct difference *items;
	size_t count;
};

#define AUTO_DIFF __attribute__((cleanup(diff_free)))

/* Adds the differences between two versions of a file, sorted by record and key. */
void diff_confs(struct diff *diff, const char *file, const struct conf *before,
		const struct conf *after);
/* Adds those of every file but slurm.conf that a daemon loads from these two directories. */
void diff_other_files(struct diff *diff, const char *before, const char *after);
/* Whether a TLS certificate or key differs between these two directories. */
bool diff_certificates(const char *before, const char *after);
/* A name for messages, such as "MinJobAge", "PartitionName=batch MaxTime" or "cgroup.conf
 * ConstrainCores". The caller frees it. */
char *diff_name(const struct difference *difference);
void diff_free(struct diff *diff);

/* A staged copy of a watch's files, laid out as protocol/check.h says. Errors go to `error`. */
#pragma once

#include "lib/stage/snapshot.h"

/* Makes a new generation in which `layer` has the snapshot's files, and every other layer those
 * that it has in `current`, which may be NULL. `base` is the base watch of `layer`. */
int generation_stage(const char *directory, const char *current, const struct watch_spec *base,
		     const struct watch_spec *layer, const struct snapshot *snapshot,
		     struct buffer *error);
/* Fails if a check might lack the space to rewrite and try the generation. */
int generation_check_space(const char *directory, struct buffer *error);
/* Gives the files that go live their owners and modes. */
int generation_seal(const char *directory, const struct watch_spec *base, struct buffer *error);
/* Fails if something of the user's is where the watch's link has to go. */
int generation_check_destination(const struct watch_spec *base, struct buffer *error);
int generation_swap(const char *directory, const struct watch_spec *base, struct buffer *error);
/* Removes the link, if it is ours. */
void generation_withdraw(const struct watch_spec *base);

/* If the generation lacks the layer, this gives the digest of an empty set of files. */
void generation_digest(const char *directory, const char *layer, char digest[DIGEST_SIZE]);
bool generation_has_files(const char *directory);
bool generation_same_files(const char *directory, const char *other);
/* Adds the paths at which the snapshot differs from the layer in this generation. */
void generation_changes(const char *directory, const char *layer, const struct fileset *fresh,
			struct list *paths);
/* The caller frees these. */
char *generation_files(const char *directory);
char *generation_source(const char *directory, const char *layer);

/* The variables for a watch's commands. Either generation may be NULL. */
void generation_environment(const char *candidate, const char *current,
			    const struct watch_spec *base, const char *layer, const char *role,
			    struct list *settings);
/* Rewrites a command's output so that it names files as the user knows them. */
void generation_tidy_output(const char *directory, struct buffer *output);

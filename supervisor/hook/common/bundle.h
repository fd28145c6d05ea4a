/* A bundle is the files that a configless controller sends a container, as a record in which each
 * `file` is followed by its `text`. It never holds a key. */
#pragma once

#include "hook/slurm/conf/conf.h"
#include "lib/base/fileset.h"

/* Whether services/slurm.yaml marks a file of this name as secret. */
bool bundle_is_secret(const char *name);
/* Adds the files of a directory that Slurm would send this role. Only compute and login get any. */
void bundle_read(struct buffer *bundle, const char *directory, const char *role);
/* Adds the bundle that is among the other keys of a record. */
void bundle_extract(const struct buffer *record, struct buffer *bundle);
/* Adds the part of a compute node's bundle that a login container gets. */
void bundle_for_clients(const struct buffer *bundle, struct buffer *part);
/* An empty bundle has an empty digest. */
void bundle_digest(const struct buffer *bundle, char digest[DIGEST_SIZE]);
void bundle_read_conf(const struct buffer *bundle, struct conf *conf);
/* Replaces each file of the directory in one step, and removes those that Slurm would. A name that
 * could lead out of the directory is EINVAL. Returns -1 with errno set. */
int bundle_unpack(const struct buffer *bundle, const char *directory);
/* The digest of the mounted files that a generation's `files` were made from, without the secret
 * ones. Containers that mount the same files get the same. */
void bundle_source_digest(const char *files, char digest[DIGEST_SIZE]);

/* The seal of a cluster on auth/slurm. Only root and SlurmUser can read its keys, so a MAC under
 * one of them proves what a munge credential of theirs does. */
#pragma once

#include "lib/base/fileset.h"

#define KEY_SEAL_SCHEME "Slurm-Key "

/* As seal_make() and seal_open(). `purpose` is covered by the MAC, and not sent. */
char *key_seal_make(const char *purpose, const char *digest, struct buffer *error);
int key_seal_open(const char *purpose, const char *seal, char digest[DIGEST_SIZE],
		  struct buffer *error);

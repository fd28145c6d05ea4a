/* A bundle that many replies send at once, without a copy or a digest for each. */
#pragma once

#include <sha2.h>

#include "lib/base/fileset.h"

struct shared_bundle {
	struct buffer files;
	char digest[DIGEST_SIZE];
	SHA2_CTX hashed; /* has had the files */
	unsigned users;
};

/* One config, as each role gets it. Zero-initialise it. */
struct role_bundles {
	struct shared_bundle *compute, *login;
};

/* Replaces them with those for a compute node's bundle. An empty one leaves both NULL. */
void role_bundles_set(struct role_bundles *bundles, const struct buffer *bundle);
/* NULL if the role gets no files. */
struct shared_bundle *role_bundles_get(const struct role_bundles *bundles, const char *role);
/* Frees it when its last user has gone. It may be NULL. */
void shared_bundle_release(void *shared);

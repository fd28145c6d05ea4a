/* Proving that a message comes from root or SlurmUser on a host with the cluster's key. A seal is
 * the value of an HTTP header: a scheme, and a credential that covers the message's digest. The
 * schemes are munge and the keys of auth/slurm, and no other file knows them. */
#pragma once

#include <sha2.h>
#include <sys/types.h>

#include "lib/base/fileset.h"

#define SEAL_REQUEST_HEADER "Authorization"
#define SEAL_REPLY_HEADER "Authentication-Info"

enum seal_direction { SEAL_OF_REQUEST, SEAL_OF_REPLY };

/* A seal is accepted only once, and for this long. */
enum { SEAL_LIFETIME_S = 900 };

/* A reply's digest also covers its request's seal, so that it answers no other request. `begun` has
 * had what comes before `body`, or is NULL. `request_seal` is NULL for a request. */
void seal_digest(const SHA2_CTX *begun, const struct buffer *body, const char *request_seal,
		 char digest[DIGEST_SIZE]);
/* Says how seals are made from now on. By default that is through the usual munged, which a NULL
 * socket stands for. A seal of either scheme can be opened at any time. */
void seal_choose(bool by_key, const char *munge_socket);
bool seal_is_by_key(const char *seal);
/* The caller frees it. It is NULL on failure. */
char *seal_make(enum seal_direction direction, const char *digest, struct buffer *error);
/* Gives the digest that a genuine seal covers. `seal` may be NULL. */
int seal_open(enum seal_direction direction, const char *seal, uid_t slurm_user,
	      char digest[DIGEST_SIZE], struct buffer *error);

/* The keys of auth/slurm. The only user of Nettle. */
#pragma once

#include <stdint.h>

#include "lib/base/fileset.h"

enum { KEYRING_MAC_SIZE = 33 }; /* 128 bits in hex, and a NUL */

/* The first key signs, and all of them verify. Zero-initialise it. */
struct keyring {
	struct ring_key {
		char *id; /* NULL for a slurm.key, which has none */
		struct buffer bytes;
		int64_t expires_s; /* or 0 */
	} *items;
	size_t count;
};

#define AUTO_KEYRING __attribute__((cleanup(keyring_free)))

/* Reads the directory's slurm.jwks or else its slurm.key, as Slurm would. With neither, the ring
 * stays empty. No message quotes a key. */
int keyring_read(struct keyring *ring, const char *directory, struct buffer *error);
/* Writes a slurm.jwks with the keys of both, which signs with the first key of `first`. */
void keyring_render(const struct keyring *first, const struct keyring *second, struct buffer *text);
/* Adds the keys of such a text, each once. */
int keyring_parse(struct keyring *ring, const struct buffer *text, struct buffer *error);
/* A name for the whole ring, which reveals nothing of the keys. */
void keyring_name(const struct keyring *ring, char name[KEYRING_MAC_SIZE]);
void keyring_mac(const struct ring_key *key, const char *text, char mac[KEYRING_MAC_SIZE]);
/* Encrypts a text for those who have the ring's first key. The caller frees the result. */
char *keyring_encrypt(const struct keyring *ring, const struct buffer *text);
/* Returns false if it was encrypted for another key, or has been altered. */
bool keyring_decrypt(const struct keyring *ring, const char *encrypted, struct buffer *text);
void keyring_free(struct keyring *ring);

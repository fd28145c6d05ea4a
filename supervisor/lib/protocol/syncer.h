/* What the syncer and the controller's service slurm-syncer agree on. docs/development/syncer.md
 * describes the messages, which are records. */
#pragma once

#include "lib/base/buffer.h"

#define SYNCER_PATH "/v1"
#define SYNCER_KEY_FILE "syncer.key"
#define SYNCER_MAC_HEADER "Slurm-Init-Mac"
/* The key with which each node's section of a message begins. */
#define SYNCER_NODE "node"

/* Every reason that the syncer gives for a drain starts with this. It is short, since `sinfo -R`
 * shows only 20 characters. */
#define REASON_SYNCER "syncer: "
#define REASON_OUTDATED REASON_SYNCER "outdated pod"

enum {
	SYNCER_MESSAGE_LIMIT = 8 << 20,
	SYNCER_HOLD_MS = 30000, /* a request is answered after this long even if there is no news */
	SYNCER_MAC_SIZE = 65,
};

/* Reads SYNCER_KEY_FILE in a directory, without the white space that an editor adds. */
int syncer_read_key(const char *directory, struct buffer *key, struct buffer *error);
/* `request_mac` is NULL for a request. A reply's MAC covers it, and so answers no other request. */
void syncer_mac(const struct buffer *key, const char *request_mac, const struct buffer *body,
		char mac[SYNCER_MAC_SIZE]);
/* `given` may be NULL. */
bool syncer_mac_matches(const struct buffer *key, const char *request_mac,
			const struct buffer *body, const char *given);

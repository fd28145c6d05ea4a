/* Authenticating the messages between the syncer and the controller. */
#include "lib/protocol/syncer.h"

#include <string.h>

#include "lib/base/files.h"
#include "lib/base/mac.h"
#include "lib/base/text.h"

enum { SHORTEST_KEY = 32 };

int syncer_read_key(const char *directory, struct buffer *key, struct buffer *error)
{
	if (file_read_in(directory, SYNCER_KEY_FILE, key) < 0)
		return buffer_line(error, "cannot read " SYNCER_KEY_FILE ": %m");
	buffer_trim_end(key);
	if (key->length < SHORTEST_KEY)
		return buffer_line(error,
				   SYNCER_KEY_FILE " is too short; it needs %d bytes or more",
				   SHORTEST_KEY);
	return 0;
}

void syncer_mac(const struct buffer *key, const char *request_mac, const struct buffer *body,
		char mac[SYNCER_MAC_SIZE])
{
	const char *context_text = text_or(request_mac, "request");
	AUTO_BUFFER struct buffer covered = {0};

	buffer_append(&covered, context_text, strlen(context_text) + 1);
	buffer_append(&covered, buffer_text(body), body->length);
	mac_compute_hex(key, covered.data, covered.length, mac, SYNCER_MAC_SIZE);
}

bool syncer_mac_matches(const struct buffer *key, const char *request_mac,
			const struct buffer *body, const char *given)
{
	char mac[SYNCER_MAC_SIZE];

	syncer_mac(key, request_mac, body, mac);
	return given != NULL && mac_equal(given, mac);
}

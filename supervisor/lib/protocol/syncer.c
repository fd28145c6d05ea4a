/* Authenticating the messages between the syncer and the controller. */
#include "lib/protocol/syncer.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <string.h>

#include "lib/base/files.h"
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
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct hmac_sha256_ctx context;

	hmac_sha256_set_key(&context, key->length, (const uint8_t *)buffer_text(key));
	hmac_sha256_update(&context, strlen(context_text) + 1, (const uint8_t *)context_text);
	hmac_sha256_update(&context, body->length, (const uint8_t *)buffer_text(body));
	hmac_sha256_digest(&context, sizeof(digest), digest);
	base16_encode_update(mac, sizeof(digest), digest);
	mac[SYNCER_MAC_SIZE - 1] = '\0';
}

bool syncer_mac_matches(const struct buffer *key, const char *request_mac,
			const struct buffer *body, const char *given)
{
	char mac[SYNCER_MAC_SIZE];

	syncer_mac(key, request_mac, body, mac);
	return given != NULL && strlen(given) == strlen(mac) && memeql_sec(given, mac, strlen(mac));
}

/* Message authentication with HMAC-SHA256. */
#include "lib/base/mac.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <string.h>

void mac_compute(const struct buffer *key, const void *bytes, size_t length, uint8_t mac[MAC_BYTES])
{
	struct hmac_sha256_ctx context;

	hmac_sha256_set_key(&context, key->length, (const uint8_t *)buffer_text(key));
	hmac_sha256_update(&context, length, bytes);
	hmac_sha256_digest(&context, MAC_BYTES, mac);
}

void mac_compute_hex(const struct buffer *key, const void *bytes, size_t length, char *hex,
		     size_t size)
{
	uint8_t mac[MAC_BYTES];

	mac_compute(key, bytes, length, mac);
	base16_encode_update(hex, size / 2, mac);
	hex[size - 1] = '\0';
}

bool mac_equal(const char *a, const char *b)
{
	return strlen(a) == strlen(b) && memeql_sec(a, b, strlen(a));
}

/* Message authentication with HMAC-SHA256. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

enum { MAC_BYTES = 32 };

void mac_compute(const struct buffer *key, const void *bytes, size_t length,
		 uint8_t mac[MAC_BYTES]);
/* As much of the MAC in hex as fills `size` with a NUL, which is 2 * MAC_BYTES + 1 at most. */
void mac_compute_hex(const struct buffer *key, const void *bytes, size_t length, char *hex,
		     size_t size);
/* Compares two MACs in hex, in a time that does not show where they differ. */
bool mac_equal(const char *a, const char *b);

/* A slurm.jwks: what is accepted can be written and read again, and signs with the same key. */
#include "fuzz.h"

#include "hook/common/keyring.h"

static void fuzz(const struct buffer *input)
{
	AUTO_KEYRING struct keyring ring = {0};
	AUTO_KEYRING struct keyring again = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_BUFFER struct buffer text = {0};

	if (!accepted(keyring_parse(&ring, input, &error), &error) || ring.count == 0)
		return;
	REQUIRE(!keyring_decrypt(&ring, buffer_text(input), &text));
	buffer_free(&text);
	keyring_render(&ring, &(struct keyring){0}, &text);
	REQUIRE(keyring_parse(&again, &text, &error) == 0);
	REQUIRE(buffer_equal(&ring.items->bytes, &again.items->bytes));
}

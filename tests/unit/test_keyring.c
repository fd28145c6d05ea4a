/* The keys of auth/slurm. */
#include "unit.h"

#include "hook/common/keyring.h"

#define FIRST "0123456789abcdef0123456789abcdef"
#define SECOND "fedcba9876543210fedcba9876543210"
/* FIRST, in base64. */
#define ENCODED "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY"
#define MEMBERS "\"alg\": \"HS256\", \"kty\": \"oct\", \"kid\": \"one\", \"k\": \"" ENCODED "\""
#define ENTRY "{" MEMBERS "}"

static void read_key(struct keyring *ring, const char *key)
{
	put("keys/slurm.key", key);
	assert_int_equal(keyring_read(ring, "keys", NULL), 0);
}

static void a_jwks_wins_over_a_key_however_it_was_saved(void **state UNUSED)
{
	AUTO_KEYRING struct keyring ring = {0};

	put("keys/slurm.jwks", "\xef\xbb\xbf{\r\n  \"keys\": [" ENTRY "]\r\n}\r\n");
	read_key(&ring, SECOND);
	assert_int_equal(ring.count, 1);
	assert_text(&ring.items->bytes, FIRST);
}

static void an_error_quotes_no_key(void **state UNUSED)
{
	AUTO_KEYRING struct keyring ring = {0};
	AUTO_BUFFER struct buffer error = {0};

	put("keys/slurm.jwks", "{\"keys\": [" ENTRY ", " ENCODED "]}");
	assert_int_equal(keyring_read(&ring, "keys", &error), -1);
	assert_contains(error.data, "slurm.jwks");
	assert_null(strstr(error.data, ENCODED));
}

static void an_expiry_that_is_no_number_is_refused(void **state UNUSED)
{
	AUTO_KEYRING struct keyring ring = {0};
	AUTO_BUFFER struct buffer error = {0};

	put("keys/slurm.jwks", "{\"keys\": [{\"exp\": \"2030-01-01\", " MEMBERS "}]}");
	assert_int_equal(keyring_read(&ring, "keys", &error), -1);
	assert_contains(error.data, "seconds since 1970");
}

static void rendered_keys_come_back_with_the_signing_one_first(void **state UNUSED)
{
	AUTO_KEYRING struct keyring old = {0};
	AUTO_KEYRING struct keyring new = {0};
	AUTO_KEYRING struct keyring both = {0};
	AUTO_BUFFER struct buffer text = {0};

	read_key(&old, FIRST);
	read_key(&new, SECOND);
	keyring_render(&new, &old, &text);
	assert_int_equal(keyring_parse(&both, &text, NULL), 0);
	assert_int_equal(both.count, 2);
	assert_text(&both.items[0].bytes, SECOND);
	assert_text(&both.items[1].bytes, FIRST);
}

static void only_the_same_key_decrypts_an_unaltered_text(void **state UNUSED)
{
	AUTO_KEYRING struct keyring ring = {0};
	AUTO_KEYRING struct keyring other = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer back = {0};
	AUTO_FREE char *encrypted = NULL;

	read_key(&ring, FIRST);
	read_key(&other, SECOND);
	buffer_add(&text, "the old key");
	encrypted = keyring_encrypt(&ring, &text);
	assert_true(keyring_decrypt(&ring, encrypted, &back));
	assert_text(&back, "the old key");
	assert_false(keyring_decrypt(&other, encrypted, &back));
	*encrypted = *encrypted == 'a' ? 'b' : 'a';
	assert_false(keyring_decrypt(&ring, encrypted, &back));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(a_jwks_wins_over_a_key_however_it_was_saved),
		TEST_IN_SCRATCH(an_error_quotes_no_key),
		TEST_IN_SCRATCH(an_expiry_that_is_no_number_is_refused),
		TEST_IN_SCRATCH(rendered_keys_come_back_with_the_signing_one_first),
		TEST_IN_SCRATCH(only_the_same_key_decrypts_an_unaltered_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

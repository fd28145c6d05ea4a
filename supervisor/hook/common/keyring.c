/* The keys of auth/slurm. */
#include "hook/common/keyring.h"

#include <json-c/json.h>
#include <nettle/base64.h>
#include <nettle/chacha-poly1305.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/mac.h"
#include "lib/base/text.h"

#define OWN_ID_PREFIX "slurm-init-"

enum {
	SHORTEST_KEY = 16,
	LONGEST_KEY = 16384,
	MOST_KEYS = 1024,
	NONCE = CHACHA_POLY1305_NONCE_SIZE
};

void keyring_mac(const struct ring_key *key, const char *text, char mac[KEYRING_MAC_SIZE])
{
	mac_compute_hex(&key->bytes, text, strlen(text), mac, KEYRING_MAC_SIZE);
}

/* The caller frees it. */
static char *encode(const struct buffer *bytes)
{
	char *text = memory_zeroed(BASE64_ENCODE_LENGTH(bytes->length) + 1);
	struct base64_encode_ctx context;
	size_t length;

	base64url_encode_init(&context);
	length = base64_encode_update(&context, text, bytes->length, (const uint8_t *)bytes->data);
	text = memory_resize(text, length + BASE64_ENCODE_FINAL_LENGTH + 1, 1);
	text[length + base64_encode_final(&context, text + length)] = '\0';
	text[strcspn(text, "=")] = '\0';
	return text;
}

/* Slurm takes both alphabets, with or without padding. */
static bool decode(const char *text, struct buffer *bytes)
{
	struct base64_decode_ctx context;

	base64url_decode_init(&context);
	for (; *text != '\0' && *text != '='; text++) {
		uint8_t byte;
		int count = base64_decode_single(&context, &byte,
						 (char)(*text == '+'   ? '-'
							: *text == '/' ? '_'
								       : *text));

		if (count < 0)
			return false;
		buffer_append(bytes, &byte, (size_t)count);
	}
	return true;
}

/* An id that every container works out for itself, whatever the user has called the key. */
static char *own_id(const struct ring_key *key)
{
	char mac[KEYRING_MAC_SIZE];

	keyring_mac(key, "slurm-init key id", mac);
	return string_format(OWN_ID_PREFIX "%.16s", mac);
}

static const struct ring_key *find_id(const struct keyring *ring, const char *id)
{
	for (size_t i = 0; id != NULL && i < ring->count; i++)
		if (text_equal(ring->items[i].id, id))
			return &ring->items[i];
	return NULL;
}

static int check_length(const char *what, const struct buffer *bytes, struct buffer *error)
{
	if (bytes->length >= SHORTEST_KEY && bytes->length <= LONGEST_KEY)
		return 0;
	return buffer_line(error, "%s is too %s; a key has from %d to %d bytes", what,
			   bytes->length < SHORTEST_KEY ? "short" : "long", SHORTEST_KEY,
			   LONGEST_KEY);
}

static bool is_utf8(const char *text)
{
	struct json_object *clean = json_new_text(text);
	bool same = text_equal(json_object_get_string(clean), text);

	json_object_put(clean);
	return same;
}

static int parse_key(struct keyring *ring, struct json_object *json, size_t number,
		     struct buffer *error)
{
	AUTO_FREE char *what = string_format("slurm.jwks: key %zu", number);
	const char *id = json_get_text(json, "kid", "");
	AUTO_BUFFER struct buffer bytes = {0};
	struct ring_key *key = NULL;
	int64_t expires_s;

	if (*id == '\0' || !is_utf8(id) || find_id(ring, id) != NULL)
		return buffer_line(error, "%s needs a \"kid\" of its own, in UTF-8", what);
	if (strcasecmp(json_get_text(json, "kty", ""), "oct") != 0 ||
	    strcasecmp(json_get_text(json, "alg", ""), "HS256") != 0)
		return buffer_line(error, "%s needs \"kty\": \"oct\" and \"alg\": \"HS256\"", what);
	if (!decode(json_get_text(json, "k", "?"), &bytes))
		return buffer_line(error, "%s needs a \"k\" in base64", what);
	if (!text_number(json_get_text(json, "exp", "0"), &expires_s))
		return buffer_line(error, "%s needs its \"exp\" in seconds since 1970", what);
	if (check_length(what, &bytes, error) < 0)
		return -1;
	for (size_t i = 0; i < ring->count; i++)
		if (buffer_equal(&ring->items[i].bytes, &bytes) &&
		    (ring->items[i].id == NULL || text_starts(id, OWN_ID_PREFIX)))
			key = &ring->items[i];
	if (key == NULL) {
		key = ARRAY_PUSH(ring->items, ring->count);
		buffer_copy(&key->bytes, &bytes);
		key->expires_s = expires_s;
	}
	if (!text_starts(id, OWN_ID_PREFIX))
		key->id = string_copy(id);
	return 0;
}

/* The key that is marked as the default is read first. */
int keyring_parse(struct keyring *ring, const struct buffer *text, struct buffer *error)
{
	struct json_object *json = json_tokener_parse(buffer_text(text));
	struct json_object *keys = json_object_object_get(json, "keys");
	size_t count = json_length(keys), defaults = 0;
	int result = 0;

	if (count == 0 || count > MOST_KEYS)
		result = buffer_line(error, "slurm.jwks must be JSON with a list named keys");
	for (size_t i = 0; result == 0 && i < 2 * count; i++) {
		struct json_object *key = json_object_array_get_idx(keys, i % count);
		bool is_default = strcasecmp(json_get_text(key, "use", ""), "default") == 0;

		if (is_default && i < count && ++defaults > 1)
			result = buffer_line(error,
					     "slurm.jwks has two keys with \"use\": \"default\"");
		else if (is_default == (i < count))
			result = parse_key(ring, key, i % count + 1, error);
	}
	json_object_put(json);
	return result;
}

/* Every byte of a slurm.key counts, a last newline too. */
int keyring_read(struct keyring *ring, const char *directory, struct buffer *error)
{
	AUTO_BUFFER struct buffer content = {0};

	if (file_read_in(directory, "slurm.jwks", &content) == 0) {
		text_normalise(&content);
		return keyring_parse(ring, &content, error);
	}
	if (file_read_in(directory, "slurm.key", &content) < 0)
		return 0;
	buffer_copy(&ARRAY_PUSH(ring->items, ring->count)->bytes, &content);
	return check_length("slurm.key", &content, error);
}

/* Of two keys with one id, the first keeps it. */
static void render_key(struct json_object *keys, const struct ring_key *key, const char *id)
{
	AUTO_FREE char *encoded = encode(&key->bytes);
	AUTO_FREE char *own = own_id(key);
	struct json_object *json;

	for (size_t i = 0; i < json_length(keys); i++)
		if (text_equal(json_get_text(json_object_array_get_idx(keys, i), "kid", NULL),
			       text_or(id, own)))
			return;
	json = json_tokener_parse("{\"kty\": \"oct\", \"alg\": \"HS256\"}");
	json_put_text(json, "kid", text_or(id, own));
	json_put_text(json, "k", encoded);
	if (key->expires_s != 0)
		json_object_object_add(json, "exp", json_object_new_int64(key->expires_s));
	json_object_array_add(keys, json);
}

/* Each key is listed under our id too. If the user has given a new key the id of an old one, that
 * id means another key in each container for a while, and nobody signs with it meanwhile. */
void keyring_render(const struct keyring *first, const struct keyring *second, struct buffer *text)
{
	const struct keyring *const rings[] = {first, second};
	const struct ring_key *signer = first->items, *namesake = find_id(second, signer->id);
	struct json_object *json = json_object_new_object(), *keys = json_object_new_array();

	render_key(keys, signer,
		   namesake == NULL || buffer_equal(&namesake->bytes, &signer->bytes) ? signer->id
										      : NULL);
	for (size_t i = 0; i < COUNT_OF(rings); i++) {
		for (size_t j = 0; j < rings[i]->count; j++) {
			render_key(keys, &rings[i]->items[j], rings[i]->items[j].id);
			render_key(keys, &rings[i]->items[j], NULL);
		}
	}
	json_object_object_add(json, "keys", keys);
	json_write(json, text);
	json_object_put(json);
}

void keyring_name(const struct keyring *ring, char name[KEYRING_MAC_SIZE])
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, "slurm-init key ring");
	for (size_t i = 0; i < ring->count; i++) {
		AUTO_FREE char *id = own_id(&ring->items[i]);

		buffer_printf(&text, " %s=%s", id, text_or(ring->items[i].id, ""));
	}
	keyring_mac(ring->items, text.data, name);
}

static void begin_cipher(struct chacha_poly1305_ctx *context, const struct keyring *ring,
			 const char *nonce)
{
	static const char purpose[] = "slurm-init old keys";
	uint8_t key[MAC_BYTES];

	mac_compute(&ring->items->bytes, purpose, sizeof(purpose), key);
	chacha_poly1305_set_key(context, key);
	chacha_poly1305_set_nonce(context, (const uint8_t *)nonce);
}

char *keyring_encrypt(const struct keyring *ring, const struct buffer *text)
{
	uint8_t nonce[NONCE], tag[CHACHA_POLY1305_DIGEST_SIZE];
	AUTO_BUFFER struct buffer message = {0};
	struct chacha_poly1305_ctx context;

	arc4random_buf(nonce, sizeof(nonce));
	buffer_append(&message, nonce, sizeof(nonce));
	buffer_append(&message, text->data, text->length);
	begin_cipher(&context, ring, message.data);
	chacha_poly1305_encrypt(&context, text->length, (uint8_t *)message.data + NONCE,
				(const uint8_t *)text->data);
	chacha_poly1305_digest(&context, sizeof(tag), tag);
	buffer_append(&message, tag, sizeof(tag));
	return encode(&message);
}

bool keyring_decrypt(const struct keyring *ring, const char *encrypted, struct buffer *text)
{
	uint8_t tag[CHACHA_POLY1305_DIGEST_SIZE];
	AUTO_BUFFER struct buffer message = {0};
	struct chacha_poly1305_ctx context;
	uint8_t *body;
	size_t length;

	if (!decode(encrypted, &message) || message.length <= NONCE + sizeof(tag))
		return false;
	body = (uint8_t *)message.data + NONCE;
	length = message.length - NONCE - sizeof(tag);
	begin_cipher(&context, ring, message.data);
	chacha_poly1305_decrypt(&context, length, body, body);
	chacha_poly1305_digest(&context, sizeof(tag), tag);
	if (!memeql_sec(tag, body + length, sizeof(tag)))
		return false;
	buffer_append(text, body, length);
	return true;
}

void keyring_free(struct keyring *ring)
{
	for (size_t i = 0; i < ring->count; i++) {
		free(ring->items[i].id);
		buffer_free(&ring->items[i].bytes);
	}
	free(ring->items);
	*ring = (struct keyring){0};
}

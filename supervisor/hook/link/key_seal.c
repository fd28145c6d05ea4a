/* A seal is "TIME NONCE DIGEST MAC...", with a MAC under each of the sender's keys. So two
 * containers can talk while they have any one key in common. */
#include "hook/link/key_seal.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hook/common/keyring.h"
#include "hook/common/slurm_key.h"
#include "hook/link/seal.h"
#include "lib/base/dict.h"
#include "lib/base/mac.h"
#include "lib/base/text.h"

enum { TIME, NONCE, DIGEST, FIRST_MAC };
enum { MOST_MACS = 32 };

static char *covered_text(const char *purpose, char *const *words)
{
	return string_format("%s%s %s %s", purpose, words[TIME], words[NONCE], words[DIGEST]);
}

static int read_keys(struct keyring *ring, struct buffer *error)
{
	if (keyring_read(ring, SLURM_KEY_DIRECTORY, error) == 0 && ring->count > 0)
		return 0;
	return buffer_line(error, "there is no key of auth/slurm here");
}

char *key_seal_make(const char *purpose, const char *digest, struct buffer *error)
{
	AUTO_KEYRING struct keyring ring = {0};
	AUTO_LIST struct list words = {0};
	AUTO_FREE char *covered = NULL;
	AUTO_FREE char *joined = NULL;
	char mac[KEYRING_MAC_SIZE];

	if (read_keys(&ring, error) < 0)
		return NULL;
	list_adopt(&words, string_format("%jd", (intmax_t)time(NULL)));
	list_adopt(&words, string_format("%08x%08x%08x", arc4random(), arc4random(), arc4random()));
	list_add(&words, digest);
	covered = covered_text(purpose, words.items);
	for (size_t i = 0; i < MIN(ring.count, MOST_MACS); i++) {
		keyring_mac(&ring.items[i], covered, mac);
		list_add(&words, mac);
	}
	joined = list_join(&words, " ");
	return string_format(KEY_SEAL_SCHEME "%s", joined);
}

static bool is_genuine(const struct keyring *ring, const char *purpose, const struct list *words)
{
	AUTO_FREE char *covered = covered_text(purpose, words->items);
	char mac[KEYRING_MAC_SIZE];

	for (size_t i = 0; i < ring->count; i++) {
		keyring_mac(&ring->items[i], covered, mac);
		for (size_t j = FIRST_MAC; j < words->count; j++)
			if (mac_equal(mac, words->items[j]))
				return true;
	}
	return false;
}

/* A nonce is remembered for as long as its seal can be valid, by a clock that is early or late. */
static bool is_replayed(const char *nonce)
{
	static struct dict recent, older;
	static time_t recent_since_s;

	if (time(NULL) > recent_since_s + (time_t)2 * SEAL_LIFETIME_S) {
		dict_free(&older);
		older = recent;
		recent = (struct dict){0};
		recent_since_s = time(NULL);
	}
	if (dict_get(&recent, nonce) != NULL || dict_get(&older, nonce) != NULL)
		return true;
	dict_put(&recent, nonce, "");
	return false;
}

int key_seal_open(const char *purpose, const char *seal, char digest[DIGEST_SIZE],
		  struct buffer *error)
{
	AUTO_LIST struct list words = list_of(seal + strlen(KEY_SEAL_SCHEME), " ");
	AUTO_KEYRING struct keyring ring = {0};
	int64_t made_s;

	if (read_keys(&ring, error) < 0)
		return -1;
	if (words.count <= FIRST_MAC || !text_number(words.items[TIME], &made_s) ||
	    strlen(words.items[DIGEST]) != DIGEST_SIZE - 1 || !is_genuine(&ring, purpose, &words))
		return buffer_line(error, "it was sealed with another slurm.key");
	if (llabs(time(NULL) - made_s) > SEAL_LIFETIME_S)
		return buffer_line(error, "its seal is too old, or the clocks are far apart");
	if (is_replayed(words.items[NONCE]))
		return buffer_line(error, "its seal has been used before");
	memcpy(digest, words.items[DIGEST], DIGEST_SIZE);
	return 0;
}

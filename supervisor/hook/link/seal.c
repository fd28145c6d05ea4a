/* Sealing messages, and the scheme that uses munge credentials. */
#include "hook/link/seal.h"

#include <munge.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/slurm_key.h"
#include "hook/link/key_seal.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define SCHEME "Munge "

/* These keep Slurm's own credentials from passing for ours, and a request for a reply. */
static const char *const purposes[] = {
	[SEAL_OF_REQUEST] = "slurm-init request ",
	[SEAL_OF_REPLY] = "slurm-init reply ",
};

static struct {
	bool by_key;
	const char *munge_socket;
} chosen;

void seal_choose(bool by_key, const char *munge_socket)
{
	chosen.by_key = by_key;
	chosen.munge_socket = munge_socket;
}

bool seal_is_by_key(const char *seal)
{
	return seal != NULL && text_starts(seal, KEY_SEAL_SCHEME);
}

static munge_ctx_t open_context(void)
{
	munge_ctx_t context = munge_ctx_create();

	if (chosen.munge_socket != NULL)
		munge_ctx_set(context, MUNGE_OPT_SOCKET, chosen.munge_socket);
	return context;
}

void seal_digest(const SHA2_CTX *begun, const struct buffer *body, const char *request_seal,
		 char digest[DIGEST_SIZE])
{
	SHA2_CTX context;

	if (begun != NULL)
		context = *begun;
	else
		SHA256Init(&context);
	SHA256Update(&context, (const uint8_t *)buffer_text(body), body->length);
	if (request_seal != NULL)
		SHA256Update(&context, (const uint8_t *)request_seal, strlen(request_seal));
	SHA256End(&context, digest);
}

char *seal_make(enum seal_direction direction, const char *digest, struct buffer *error)
{
	AUTO_FREE char *payload = string_format("%s%s", purposes[direction], digest);
	AUTO_FREE char *credential = NULL;
	munge_ctx_t context;
	munge_err_t result;

	if (chosen.by_key)
		return key_seal_make(purposes[direction], digest, error);
	context = open_context();
	result = munge_ctx_set(context, MUNGE_OPT_TTL, SEAL_LIFETIME_S);
	if (result == EMUNGE_SUCCESS)
		result = munge_encode(&credential, context, payload, (int)strlen(payload));
	munge_ctx_destroy(context);
	if (result == EMUNGE_SUCCESS)
		return string_format(SCHEME "%s", credential);
	buffer_line(error, "munged gives no credential: %s", munge_strerror(result));
	return NULL;
}

int seal_open(enum seal_direction direction, const char *seal, uid_t slurm_user,
	      char digest[DIGEST_SIZE], struct buffer *error)
{
	size_t purpose_length = strlen(purposes[direction]);
	AUTO_FREE void *payload = NULL;
	munge_ctx_t context;
	munge_err_t result;
	int length = 0;
	uid_t uid;

	if (seal_is_by_key(seal))
		return key_seal_open(purposes[direction], seal, digest, error);
	if (seal == NULL || !text_starts(seal, SCHEME))
		return buffer_line(error, "it has no munge credential");
	/* libmunge would keep the whole service waiting for a munged that is turned off. */
	if (file_exists(SLURM_KEY_FILE) && !file_exists("/etc/munge/munge.key"))
		return buffer_line(error,
				   "it has a munge credential, and there is no munge key here");
	context = open_context();
	result = munge_decode(seal + strlen(SCHEME), context, &payload, &length, &uid, NULL);
	munge_ctx_destroy(context);
	if (result != EMUNGE_SUCCESS)
		return buffer_line(error, "its munge credential is refused: %s",
				   munge_strerror(result));
	if (uid != 0 && uid != slurm_user)
		return buffer_line(
			error, "it comes from uid %u, which is neither root nor SlurmUser", uid);
	if ((size_t)length != purpose_length + DIGEST_SIZE - 1 ||
	    memcmp(payload, purposes[direction], purpose_length) != 0)
		return buffer_line(error, "its munge credential was made for something else");
	memcpy(digest, (const char *)payload + purpose_length, DIGEST_SIZE - 1);
	digest[DIGEST_SIZE - 1] = '\0';
	return 0;
}

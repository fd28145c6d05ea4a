/* A bundle that many replies send at once. */
#include "hook/link/shared_bundle.h"

#include <stdlib.h>

#include "hook/common/bundle.h"
#include "lib/base/text.h"

static struct shared_bundle *share(const struct buffer *files)
{
	struct shared_bundle *shared;

	if (files->length == 0)
		return NULL;
	shared = memory_zeroed(sizeof(*shared));
	buffer_append(&shared->files, files->data, files->length);
	bundle_digest(files, shared->digest);
	SHA256Init(&shared->hashed);
	SHA256Update(&shared->hashed, (const uint8_t *)files->data, files->length);
	shared->users = 1;
	return shared;
}

void role_bundles_set(struct role_bundles *bundles, const struct buffer *bundle)
{
	AUTO_BUFFER struct buffer part = {0};

	shared_bundle_release(bundles->compute);
	shared_bundle_release(bundles->login);
	bundle_for_clients(bundle, &part);
	*bundles = (struct role_bundles){share(bundle), share(&part)};
}

struct shared_bundle *role_bundles_get(const struct role_bundles *bundles, const char *role)
{
	if (text_equal(role, "compute"))
		return bundles->compute;
	return text_equal(role, "login") ? bundles->login : NULL;
}

void shared_bundle_release(void *shared)
{
	struct shared_bundle *bundle = shared;

	if (bundle == NULL || --bundle->users > 0)
		return;
	buffer_free(&bundle->files);
	free(bundle);
}

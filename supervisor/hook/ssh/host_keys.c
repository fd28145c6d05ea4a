/* sshd's host keys, when none is mounted. */
#include "hook/ssh/host_keys.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/volume.h"

enum { KEYGEN_TIMEOUT_MS = 30000 };

/* Replicas may share the volume. Each makes its key in a directory of its own, and the first to
 * link() it into place wins. */
static int make_key(const char *directory, const char *type, const char *path, struct buffer *error)
{
	AUTO_FREE char *scratch = path_join(directory, "draft.XXXXXX");
	AUTO_FREE char *draft = mkdtemp(scratch) != NULL ? path_join(scratch, "key") : NULL;
	const char *argv[] = {"ssh-keygen", "-q", "-t", type,  "-N", "",
			      "-C",	    "",	  "-f", draft, NULL};
	AUTO_BUFFER struct buffer output = {0};
	int result = 0;

	if (draft == NULL)
		return buffer_line(error, "cannot write to %s: %m", directory);
	if (child_run(argv, NULL, KEYGEN_TIMEOUT_MS, &output) != 0)
		result = buffer_line(error, "cannot make a host key: %s", buffer_text(&output));
	else if (file_sync(draft) < 0 || (link(draft, path) < 0 && errno != EEXIST))
		result = buffer_line(error, "cannot keep the host key as %s: %m", path);
	tree_remove(scratch);
	return result;
}

int host_keys_provide(struct list *paths, struct buffer *notes, struct buffer *error)
{
	static const char *const types[] = {"ed25519", "ecdsa"};
	AUTO_FREE char *directory = volume_path("ssh");
	AUTO_BUFFER struct buffer ignored = {0};

	if (volume_prepare(&ignored) < 0 || directory_make(directory, 0700) < 0) {
		free(directory);
		directory = path_join(paths_runtime(), "ssh");
		directory_make(directory, 0700);
		buffer_line(notes,
			    "the host keys change at each start; to keep them, mount a volume at "
			    "/var/lib/slurm or keys at /config/ssh");
	}
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		AUTO_FREE char *path = string_format("%s/ssh_host_%s_key", directory, types[i]);

		if (!file_exists(path) && make_key(directory, types[i], path, error) < 0)
			return -1;
		/* Kubernetes' fsGroup makes the key group-readable, and sshd then refuses it. */
		chmod(path, 0600);
		list_add(paths, path);
	}
	return 0;
}

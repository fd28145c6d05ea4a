/* What the service slurm-link adds to a container's status. */
#include "lib/protocol/status.h"

#include <fcntl.h>
#include <json-c/json.h>

#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

static void merge(struct json_object *into, struct json_object *overlay)
{
	if (!json_object_is_type(overlay, json_type_object))
		return;
	json_object_object_foreach(overlay, key, value) {
		struct json_object *old = json_object_object_get(into, key);

		if (json_object_is_type(old, json_type_object))
			merge(old, value);
		else
			json_object_object_add(into, key, json_object_get(value));
	}
}

struct json_object *status_parse(const char *reply)
{
	AUTO_FREE char *path = path_join(paths_runtime(), STATUS_OVERLAY_NAME);
	struct json_object *status = json_tokener_parse(reply), *overlay;

	if (!text_equal(json_text_at(status, "/services/" LINK_SERVICE "/state"), "ready"))
		return status;
	overlay = json_object_from_file(path);
	merge(status, overlay);
	json_object_put(overlay);
	return status;
}

/* A FIFO with no reader cannot be opened, so a file that a killed service has left is ignored. */
struct json_object *status_of_cluster(void)
{
	AUTO_CLOSE int wake =
		open(LINK_DIRECTORY "/" LINK_WAKE_NAME, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	return wake >= 0 ? json_object_from_file(LINK_CLUSTER_FILE) : NULL;
}

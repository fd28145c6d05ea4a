/* The controller's side of `kubectl slurm-sync`: waits until the kubelet has delivered what the API
 * server has, and then for the verdict on it. The pod and its ConfigMaps come on stdin, as
 * `kubectl get -o json` prints them, so this container needs no token. */
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/control.h"

enum {
	POLL_MS = 20,
	DELIVERY_TIMEOUT_MS = 5000, /* then the caller nudges the kubelet again */
	HOLD_TIMEOUT_MS = 3000,	    /* for a hold that passes by itself, as just after a start */
	HOLD_POLL_MS = 500,
};

static struct json_object *at(struct json_object *json, const char *pointer)
{
	struct json_object *found = NULL;

	return json != NULL && json_pointer_get(json, pointer, &found) == 0 ? found : NULL;
}

static const char *text_at(struct json_object *json, const char *pointer)
{
	return json_object_get_string(at(json, pointer));
}

static size_t length_of(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* The first item that has this text there, and is of this kind unless that is NULL. */
static struct json_object *find(struct json_object *array, const char *kind, const char *pointer,
				const char *text)
{
	for (size_t i = 0; text != NULL && i < length_of(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);

		if (text_equal(text_at(item, pointer), text) &&
		    (kind == NULL || text_equal(text_at(item, "/kind"), kind)))
			return item;
	}
	return NULL;
}

/* One that is optional and absent is an empty volume. Binary keys are only counted. */
static bool is_delivered(const char *mount, struct json_object *map)
{
	AUTO_FREE char *committed = path_join(mount, "..data");
	struct json_object *data = at(map, "/data"), *binary = at(map, "/binaryData");
	size_t count = binary != NULL ? (size_t)json_object_object_length(binary) : 0;
	AUTO_LIST struct list names = {0};

	directory_list(committed, &names);
	if (data == NULL)
		return names.count == count;
	json_object_object_foreach(data, key, value) {
		AUTO_BUFFER struct buffer content = {0};

		if (file_read_in(committed, key, &content) < 0 ||
		    !text_equal(buffer_text(&content), json_object_get_string(value)))
			return false;
		count++;
	}
	return names.count == count;
}

/* Adds the name of each mount's watch. A volume that picks its keys cannot be compared. */
static int await_delivery(struct json_object *items, struct list *watches, struct buffer *error)
{
	struct json_object *pod = find(items, NULL, "/kind", "Pod");
	struct json_object *container =
		find(at(pod, "/spec/containers"), NULL, "/name", "slurmctld");
	struct json_object *mounts = at(container, "/volumeMounts");
	int64_t deadline_ms = clock_now_ms() + DELIVERY_TIMEOUT_MS;

	if (container == NULL)
		return buffer_line(error,
				   "expected the controller's pod and its ConfigMaps as JSON");
	for (size_t i = 0; i < length_of(mounts); i++) {
		struct json_object *mount = json_object_array_get_idx(mounts, i);
		struct json_object *volume =
			find(at(pod, "/spec/volumes"), NULL, "/name", text_at(mount, "/name"));
		const char *name = text_at(volume, "/configMap/name");
		const char *path = text_at(mount, "/mountPath");

		if (path == NULL || !text_starts(path, "/config/"))
			continue;
		list_adopt(watches, string_copy_part(path + strlen("/config/"),
						     strcspn(path + strlen("/config/"), "./")));
		while (name != NULL && at(volume, "/configMap/items") == NULL &&
		       at(mount, "/subPath") == NULL &&
		       !is_delivered(path, find(items, "ConfigMap", "/metadata/name", name))) {
			if (clock_now_ms() >= deadline_ms)
				return buffer_line(error, "the kubelet has not delivered %s yet",
						   name);
			clock_sleep(POLL_MS);
		}
	}
	return 0;
}

/* A change that waits only because the operator has said so is no failure. */
static int judge(const char *name, struct json_object *watch, struct buffer *report)
{
	const char *state = json_get_text(watch, "state", "");
	const char *reason = json_get_text(watch, "reason", "");

	buffer_line(report, "%s: %s%s%s", name, state, *reason != '\0' ? ": " : "", reason);
	if (text_equal(state, "rejected"))
		return EXIT_REFUSED;
	if (text_equal(state, "held"))
		return VERDICT_HOLD;
	return text_equal(state, "applied") || at(watch, "/deferred") != NULL ? EXIT_SUCCESS
									      : EXIT_FAILURE;
}

static int gather_verdicts(const struct list *watches, struct buffer *report)
{
	AUTO_BUFFER struct buffer ignored = {0};
	struct json_object *status;
	int worst = EXIT_SUCCESS;

	control_ask("settle", 0, &ignored);
	status = init_client_status();
	if (at(status, "/watch") == NULL || at(status, "/stopping") != NULL) {
		buffer_line(report, "the controller's init is starting or stopping");
		json_object_put(status);
		return EXIT_FAILURE;
	}
	FOR_EACH(const char, name, watches) {
		struct json_object *watch = json_object_object_get(at(status, "/watch"), name);
		int code = watch != NULL ? judge(name, watch, report) : EXIT_SUCCESS;

		worst = worst == EXIT_REFUSED || code == EXIT_REFUSED ? EXIT_REFUSED
								      : MAX(worst, code);
	}
	json_object_put(status);
	return worst;
}

/* Exits with EXIT_REFUSED for a verdict against, and with 1 if it is worth asking again. */
int kube_await_configmaps(char **argv)
{
	struct json_object *list = json_object_from_fd(STDIN_FILENO);
	AUTO_LIST struct list watches = {0};
	AUTO_BUFFER struct buffer report = {0};
	int code = await_delivery(at(list, "/items"), &watches, &report);
	int64_t deadline_ms = clock_now_ms() + HOLD_TIMEOUT_MS;

	(void)argv;
	json_object_put(list);
	if (code < 0) {
		puts(report.data);
		return EXIT_FAILURE;
	}
	list_add(&watches, "slurm-roster");
	list_sort_unique(&watches);
	while ((code = gather_verdicts(&watches, &report)) == VERDICT_HOLD &&
	       clock_now_ms() < deadline_ms) {
		buffer_free(&report);
		clock_sleep(HOLD_POLL_MS);
	}
	puts(buffer_text(&report));
	return code == VERDICT_HOLD ? EXIT_REFUSED : code;
}

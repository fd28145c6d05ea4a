/* The controller's side of `kubectl slurm-sync`: waits until the kubelet has delivered what the API
 * server has, and then for the verdict on it. The pod and its ConfigMaps come on stdin, as
 * `kubectl get -o json` prints them, so this container needs no token. */
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "hook/common/scratch.h"
#include "hook/common/standby.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/fileset.h"
#include "lib/base/json.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/control.h"
#include "lib/protocol/forward.h"

#define CONFIG "/config/"

enum {
	POLL_MS = 20,
	DELIVERY_TIMEOUT_MS = 5000, /* then the caller nudges the kubelet again */
	HOLD_TIMEOUT_MS = 3000,	    /* for a hold that passes by itself, as just after a start */
	HOLD_POLL_MS = 500,
};

/* The first item that has this text there, and is of this kind unless that is NULL. */
static struct json_object *find(struct json_object *array, const char *kind, const char *pointer,
				const char *text)
{
	for (size_t i = 0; text != NULL && i < json_length(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);

		if (text_equal(json_text_at(item, pointer), text) &&
		    (kind == NULL || text_equal(json_text_at(item, "/kind"), kind)))
			return item;
	}
	return NULL;
}

/* One that is optional and absent is an empty volume. Binary keys are only counted. */
static bool is_delivered(const char *mount, struct json_object *map)
{
	AUTO_FREE char *committed = path_join(mount, "..data");
	struct json_object *data = json_at(map, "/data"), *binary = json_at(map, "/binaryData");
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

/* A volume that the controller has under /config. */
struct mount {
	const char *path;
	const char *map_name; /* NULL unless it is a whole ConfigMap */
	struct json_object *map;
};

/* The caller frees the array, which points into `items`. It is NULL if they lack the pod. */
static struct mount *list_mounts(struct json_object *items, size_t *count)
{
	struct json_object *pod = find(items, NULL, "/kind", "Pod");
	struct json_object *container =
		find(json_at(pod, "/spec/containers"), NULL, "/name", "slurmctld");
	struct json_object *listed = json_at(container, "/volumeMounts");
	struct mount *mounts = NULL;

	for (size_t i = 0; i < json_length(listed); i++) {
		struct json_object *mount = json_object_array_get_idx(listed, i);
		struct json_object *volume = find(json_at(pod, "/spec/volumes"), NULL, "/name",
						  json_text_at(mount, "/name"));
		const char *path = json_text_at(mount, "/mountPath");
		const char *name = json_at(volume, "/configMap/items") == NULL &&
						   json_at(mount, "/subPath") == NULL
					   ? json_text_at(volume, "/configMap/name")
					   : NULL;

		if (path != NULL && text_starts(path, CONFIG))
			*ARRAY_PUSH(mounts, *count) = (struct mount){
				path, name, find(items, "ConfigMap", "/metadata/name", name)};
	}
	if (mounts == NULL)
		puts("expected the controller's pod and its ConfigMaps as JSON");
	return mounts;
}

/* The objects on stdin, which may be several documents, and lists. */
static struct json_object *read_items(void)
{
	struct json_object *items = json_object_new_array(), *document;
	struct json_tokener *tokener = json_tokener_new();
	AUTO_BUFFER struct buffer text = {0};

	file_read_fd(STDIN_FILENO, &text);
	for (size_t done = 0; (document = json_tokener_parse_ex(tokener, buffer_text(&text) + done,
								(int)(text.length - done))) != NULL;
	     done += json_tokener_get_parse_end(tokener)) {
		struct json_object *list = json_at(document, "/items");

		for (size_t i = 0; i < (list != NULL ? json_length(list) : 1); i++)
			json_object_array_add(
				items,
				json_object_get(list != NULL ? json_object_array_get_idx(list, i)
							     : document));
		json_object_put(document);
	}
	json_tokener_free(tokener);
	return items;
}

/* Adds the name of each mount's watch. A volume that picks its keys cannot be compared. */
static bool await_delivery(struct json_object *items, struct list *watches)
{
	int64_t deadline_ms = clock_now_ms() + DELIVERY_TIMEOUT_MS;
	size_t count = 0;
	AUTO_FREE struct mount *mounts = list_mounts(items, &count);

	for (size_t i = 0; i < count; i++) {
		const char *below = mounts[i].path + strlen(CONFIG);

		list_adopt(watches, string_copy_part(below, strcspn(below, "./")));
		while (mounts[i].map_name != NULL && !is_delivered(mounts[i].path, mounts[i].map)) {
			if (clock_now_ms() >= deadline_ms) {
				printf("the kubelet has not delivered %s yet\n",
				       mounts[i].map_name);
				return false;
			}
			clock_sleep(POLL_MS);
		}
	}
	return mounts != NULL;
}

/* A change that waits only because the operator has said so is no failure. */
static int judge(const char *name, struct json_object *watch, struct buffer *report)
{
	const char *state = json_get_text(watch, "state", "");
	const char *reason = json_get_text(watch, "reason", "");
	const char *warnings = verdict_warnings(json_get_text(watch, "note", NULL));

	buffer_line(report, "%s: %s%s%s", name, state, *reason != '\0' ? ": " : "", reason);
	if (text_equal(state, "applied") && warnings != NULL)
		buffer_line(report, "%s", warnings);
	if (text_equal(state, "rejected"))
		return EXIT_REFUSED;
	if (text_equal(state, "held"))
		return VERDICT_HOLD;
	return text_equal(state, "applied") || json_at(watch, "/deferred") != NULL ? EXIT_SUCCESS
										   : EXIT_FAILURE;
}

static int gather_verdicts(const struct list *watches, struct buffer *report)
{
	AUTO_BUFFER struct buffer ignored = {0};
	struct json_object *status;
	int worst = EXIT_SUCCESS;

	control_ask("settle", 0, &ignored);
	status = init_client_status();
	if (json_at(status, "/watch") == NULL || json_at(status, "/stopping") != NULL) {
		buffer_line(report, "the controller's init is starting or stopping");
		json_object_put(status);
		return EXIT_FAILURE;
	}
	FOR_EACH(const char, name, watches) {
		struct json_object *watch = json_object_object_get(json_at(status, "/watch"), name);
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
	struct json_object *list = read_items();
	AUTO_LIST struct list watches = {0};
	AUTO_BUFFER struct buffer report = {0};
	bool delivered = standby_holds_lock() && await_delivery(list, &watches);
	int64_t deadline_ms = clock_now_ms() + HOLD_TIMEOUT_MS;
	int code;

	(void)argv;
	json_object_put(list);
	if (!delivered)
		return EXIT_FAILURE;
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

/* Any volume but a whole ConfigMap stays as it is mounted. */
static int write_mount(const struct mount *mount, const char *root)
{
	AUTO_FREE char *directory = path_join(root, mount->path + strlen(CONFIG));
	AUTO_FREE char *parent = path_parent(directory);
	struct json_object *data = json_at(mount->map, "/data");
	AUTO_FILESET struct fileset set = {0};

	if (mount->map_name == NULL || json_at(mount->map, "/binaryData") != NULL)
		return directory_make(parent, 0700) < 0 ? -1 : symlink(mount->path, directory);
	if (json_object_is_type(data, json_type_object)) {
		json_object_object_foreach(data, key, value)
			if (strchr(key, '/') == NULL)
				buffer_add(&fileset_add(&set, key)->content,
					   value != NULL ? json_object_get_string(value) : "");
	}
	return directory_make(directory, 0700) < 0 ? -1 : fileset_write(&set, directory);
}

/* For --dry-run: `slurm-init plan` on the ConfigMaps. Of two with the same name, the first counts.
 */
int kube_plan_configmaps(char **argv)
{
	struct json_object *items = read_items();
	AUTO_FREE char *hook = paths_installed(HOOK_PROGRAM);
	size_t count = 0;
	AUTO_FREE struct mount *mounts = list_mounts(items, &count);
	char *root = mounts != NULL && standby_holds_lock() ? scratch_make() : NULL;
	int code = root != NULL ? EXIT_SUCCESS : EXIT_FAILURE;

	(void)argv;
	for (size_t i = 0; code == EXIT_SUCCESS && i < count; i++) {
		if (write_mount(&mounts[i], root) == 0)
			continue;
		printf("cannot copy %s to %s: %m\n", mounts[i].path, root);
		code = EXIT_FAILURE;
	}
	if (code == EXIT_SUCCESS)
		code = program_run((char *const *)(const char *[]){hook, "plan", "--", root, NULL});
	if (root != NULL)
		scratch_remove(root);
	json_object_put(items);
	return code;
}

/* The container's state as JSON. */
#include "init/daemon/status.h"

#include <json-c/json.h>
#include <stdlib.h>

#include "init/daemon/order.h"
#include "lib/base/json.h"

enum { SHORT_DIGEST = 8 };

static struct json_object *describe_service(const struct init *init, const struct service *service)
{
	struct json_object *json = json_object_new_object();
	AUTO_FREE char *obstacle = order_obstacle(init, service);

	json_put_text(
		json, "state",
		lifecycle_state_name(service->spec->remote && service->life.state == STATE_STARTING
					     ? STATE_WAITING
					     : service->life.state));
	json_object_object_add(json, "pid",
			       service->pid > 0 ? json_object_new_int(service->pid) : NULL);
	json_object_object_add(json, "restarts", json_object_new_int64(service->life.restarts));
	if (service->spec->remote)
		json_object_object_add(json, "remote", json_object_new_boolean(true));
	json_put_text(json, "reason", obstacle != NULL ? obstacle : service->reason);
	return json;
}

static void put_digest(struct json_object *json, const char *key, const char *digest)
{
	json_object_object_add(json, key,
			       *digest != '\0' ? json_object_new_string_len(digest, SHORT_DIGEST)
					       : NULL);
}

static struct json_object *describe_time(const struct timespec *time)
{
	AUTO_FREE char *text =
		string_format("%jd.%03ld", (intmax_t)time->tv_sec, time->tv_nsec / 1000000);

	return json_object_new_double_s(strtod(text, NULL), text);
}

static struct json_object *describe_watch(const struct watch *watch)
{
	struct json_object *json = json_object_new_object();

	json_put_text(json, "state", watch_state_name(watch->state));
	put_digest(json, "wanted", watch->wanted);
	put_digest(json, "applied", watch->applied);
	json_object_object_add(json, "applies", json_object_new_int64(watch->applies));
	json_object_object_add(json, "appliedAt",
			       watch->applies > 0 ? describe_time(&watch->applied_at) : NULL);
	json_put_text(json, "reason", watch->reason);
	json_put_text(json, "note", watch->note);
	return json;
}

void status_write(const struct init *init, struct buffer *out)
{
	struct json_object *json = json_object_new_object();
	struct json_object *services = json_object_new_object(),
			   *watches = json_object_new_object();
	AUTO_FREE char *unready = order_unready(init);

	for (size_t i = 0; i < init->services.count; i++) {
		const struct service *service = init->services.items[i];

		if (!service->off || lifecycle_is_running(&service->life))
			json_object_object_add(services, service_name(service),
					       describe_service(init, service));
	}
	for (size_t i = 0; i < init->watches.count; i++)
		json_object_object_add(watches, watch_name(init->watches.items[i]),
				       describe_watch(init->watches.items[i]));
	json_put_text(json, "role", init->role);
	json_object_object_add(json, "ready", json_object_new_boolean(unready == NULL));
	json_put_text(json, "reason", unready);
	if (init->stopping)
		json_object_object_add(json, "stopping", json_object_new_boolean(true));
	json_object_object_add(json, "services", services);
	json_object_object_add(json, "watch", watches);
	json_write(json, out);
	json_object_put(json);
}

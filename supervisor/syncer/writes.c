/* All that the syncer changes in Kubernetes. */
#include "syncer/writes.h"

#include <json-c/json.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "syncer/api.h"
#include "syncer/host_settings.h"
#include "syncer/options.h"

enum {
	BATCH_MS = 250,	 /* the watches stand still for this long at most, and for one write more */
	ECHO_MS = 10000, /* for a write to come back through the watch */
	FIRST_RETRY_MS = 500,
	LONGEST_RETRY_MS = 30000,
};

/* In the order of their urgency. */
enum write { WRITE_PROTECTION, WRITE_MARKS, WRITE_EVICTION, WRITE_NOTHING };

struct marks {
	char *texts[MARK_COUNT];
};

static void free_marks(struct marks *marks)
{
	for (size_t i = 0; i < MARK_COUNT; i++)
		free(marks->texts[i]);
}

#define AUTO_MARKS __attribute__((cleanup(free_marks)))

/* What is not known stays as it is. A pod that has become idle gets its template's values back. */
static struct marks find_wanted(const struct decision *decision, bool knows_jobs)
{
	const struct pod *pod = decision->pod;
	struct marks wanted;

	for (size_t i = 0; i < MARK_HOST; i++) {
		const char *text = pod->marks[i];

		if (knows_jobs && plan_has_jobs(decision))
			text = mark_places[i].when_busy;
		else if (knows_jobs && pod->marks[MARK_BUSY] != NULL)
			text = decision->workload != NULL ? decision->workload->marks[i] : NULL;
		wanted.texts[i] = string_copy(text);
	}
	wanted.texts[MARK_HOST] = decision->host != NULL
					  ? host_settings_format(decision->host, pod->group)
					  : string_copy(pod->marks[MARK_HOST]);
	return wanted;
}

static enum write choose(const struct decision *decision, bool knows_jobs, bool is_confirmed)
{
	AUTO_MARKS struct marks wanted = find_wanted(decision, knows_jobs);

	if (decision->fate == FATE_TERMINATING)
		return WRITE_NOTHING;
	if (wanted.texts[MARK_BUSY] != NULL && decision->pod->marks[MARK_BUSY] == NULL)
		return WRITE_PROTECTION;
	for (size_t i = 0; i < MARK_COUNT; i++)
		if (!text_equal(wanted.texts[i], decision->pod->marks[i]))
			return WRITE_MARKS;
	return is_confirmed && plan_may_evict(decision) ? WRITE_EVICTION : WRITE_NOTHING;
}

/* The member of that name, which is added as an empty object if need be. */
static struct json_object *enter(struct json_object *object, const char *key)
{
	if (json_object_object_get(object, key) == NULL)
		json_object_object_add(object, key, json_object_new_object());
	return json_object_object_get(object, key);
}

/* Both writes name the uid, so that they cannot reach a later pod of the same name. */
static void patch(struct http_call *call, const char *path, const struct decision *decision,
		  bool knows_jobs)
{
	AUTO_MARKS struct marks wanted = find_wanted(decision, knows_jobs);
	struct json_object *body = json_object_new_object(), *metadata = enter(body, "metadata");

	json_put_text(metadata, "uid", decision->pod->object.uid);
	for (size_t i = 0; i < MARK_COUNT; i++)
		if (!text_equal(wanted.texts[i], decision->pod->marks[i]))
			json_object_object_add(
				enter(metadata, mark_places[i].map), mark_places[i].key,
				wanted.texts[i] != NULL ? json_new_text(wanted.texts[i]) : NULL);
	api_send(call, "PATCH", path, "application/merge-patch+json", body);
}

static void evict(struct http_call *call, const char *pod_path, const struct decision *decision)
{
	AUTO_FREE char *path = string_format("%s/eviction", pod_path);
	const struct object *pod = &decision->pod->object;
	struct json_object *body = json_object_new_object();

	json_put_text(body, "apiVersion", "policy/v1");
	json_put_text(body, "kind", "Eviction");
	json_put_text(enter(body, "metadata"), "name", pod->name);
	json_put_text(enter(enter(body, "deleteOptions"), "preconditions"), "uid", pod->uid);
	api_send(call, "POST", path, "application/json", body);
	if (call->status == HTTP_CREATED && options.logs_actions)
		log_info("evicted %s, which has no job: %s", pod->name,
			 plan_drain_reason(decision));
}

static void make(const struct decision *decision, enum write write, bool knows_jobs)
{
	struct object *pod = &decision->pod->object;
	AUTO_FREE char *path =
		string_format("/api/v1/namespaces/%s/pods/%s", api_namespace(), pod->name);
	AUTO_HTTP_CALL struct http_call call = {0};
	AUTO_FREE char *why = NULL;
	struct json_object *reply;

	if (write == WRITE_EVICTION)
		evict(&call, path, decision);
	else
		patch(&call, path, decision, knows_jobs);
	if (call.status == HTTP_OK || call.status == HTTP_CREATED ||
	    call.status == HTTP_NOT_FOUND) {
		reply = json_tokener_parse(buffer_text(&call.reply));
		string_replace(&pod->awaited_version,
			       json_text_at(reply, "/metadata/resourceVersion"));
		json_object_put(reply);
		pod->quiet_until_ms = clock_now_ms() + ECHO_MS;
		pod->failed_writes = 0;
		return;
	}
	why = api_explain(&call);
	if (pod->failed_writes == 0)
		log_warn("cannot %s %s, and will keep trying: %s",
			 write == WRITE_EVICTION ? "evict" : "label", pod->name, why);
	pod->quiet_until_ms = clock_now_ms() +
			      clock_backoff(pod->failed_writes++, FIRST_RETRY_MS, LONGEST_RETRY_MS);
}

int64_t writes_make(const struct plan *plan, bool knows_jobs, bool is_confirmed)
{
	AUTO_FREE enum write *writes = memory_zeroed((plan->count + 1) * sizeof(*writes));
	int64_t end_ms, again_ms = NEVER;

	for (size_t i = 0; i < plan->count; i++)
		writes[i] = choose(&plan->items[i], knows_jobs, is_confirmed);
	end_ms = clock_now_ms() + BATCH_MS;
	for (enum write write = WRITE_PROTECTION; write < WRITE_NOTHING; write++)
		for (size_t i = 0; i < plan->count; i++) {
			const struct object *pod = &plan->items[i].pod->object;

			if (writes[i] != write)
				continue;
			if (clock_now_ms() >= pod->quiet_until_ms && clock_now_ms() < end_ms)
				make(&plan->items[i], write, knows_jobs);
			again_ms = MIN(again_ms, pod->quiet_until_ms);
		}
	return again_ms;
}

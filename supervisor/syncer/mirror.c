/* Keeping a set of objects up to date with the API server. */
#include "syncer/mirror.h"

#include <json-c/json.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "syncer/api.h"

enum {
	PAGE_SIZE = 25, /* a parsed object takes some 100 kB */
	LIST_TIMEOUT_MS = 60000,
	WATCH_S = 900,
	FIRST_RETRY_MS = 500,
	LONGEST_RETRY_MS = 15000,
};

static void take_event(void *context, const char *line)
{
	struct mirror *mirror = context;
	struct json_object *event = json_tokener_parse(line), *object = json_at(event, "/object");
	const char *type = json_text_at(event, "/type");

	if (text_equal(type, "ADDED") || text_equal(type, "MODIFIED"))
		objects_put(mirror->objects, object);
	else if (text_equal(type, "DELETED"))
		objects_remove(mirror->objects, json_text_at(object, "/metadata/name"));
	else if (!text_equal(type, "BOOKMARK"))
		mirror->is_expired = true;
	mirror->has_news |= !text_equal(type, "BOOKMARK");
	string_replace(&mirror->version, json_text_at(object, "/metadata/resourceVersion"));
	json_object_put(event);
}

static void start_watch(struct mirror *mirror)
{
	AUTO_FREE char *path = string_format(
		"%swatch=1&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=%s",
		mirror->path, WATCH_S, text_or(mirror->version, ""));

	api_start(&mirror->call,
		  (struct http_request){"GET", path, .timeout_ms = WATCH_S * 1000 + LIST_TIMEOUT_MS,
					.on_line = take_event, .context = mirror});
}

/* The token for the next page is in base64 for URLs. */
static void start_page(struct mirror *mirror)
{
	AUTO_FREE char *path = string_format("%slimit=%d&continue=%s", mirror->path, PAGE_SIZE,
					     text_or(mirror->next_page, ""));

	if (mirror->next_page == NULL)
		FOR_EACH(struct object, object, mirror->objects)
			object->is_listed = false;
	api_start(&mirror->call, (struct http_request){"GET", path, .timeout_ms = LIST_TIMEOUT_MS});
}

static void end_list(struct mirror *mirror)
{
	for (size_t i = mirror->objects->count; i-- > 0;)
		if (!mirror->objects->items[i]->is_listed)
			objects_remove(mirror->objects, mirror->objects->items[i]->name);
	if (mirror->trouble != NULL)
		log_info("the %s can be read again", mirror->plural);
	string_replace(&mirror->trouble, NULL);
	mirror->is_current = mirror->has_news = true;
}

static bool take_page(struct mirror *mirror)
{
	struct json_object *page = json_tokener_parse(buffer_text(&mirror->call.reply));
	struct json_object *items = json_at(page, "/items");
	const char *next = text_or(json_text_at(page, "/metadata/continue"), "");

	if (page == NULL)
		return false;
	for (size_t i = 0; i < json_length(items); i++)
		objects_put(mirror->objects, json_object_array_get_idx(items, i));
	string_replace(&mirror->version, json_text_at(page, "/metadata/resourceVersion"));
	string_replace(&mirror->next_page, *next != '\0' ? next : NULL);
	json_object_put(page);
	if (mirror->next_page == NULL)
		end_list(mirror);
	return true;
}

/* Events may have been missed, so the next request lists the objects again. */
static void start_over(struct mirror *mirror)
{
	AUTO_FREE char *why = mirror->is_expired ? NULL : api_explain(&mirror->call);

	if (why != NULL && !text_equal(why, mirror->trouble))
		log_warn("cannot read the %s, so no pod is changed: %s", mirror->plural, why);
	string_replace(&mirror->trouble, why);
	string_replace(&mirror->next_page, NULL);
	mirror->is_current = mirror->is_expired = false;
	mirror->has_news = true;
	mirror->retry_at_ms = clock_now_ms() +
			      clock_backoff(mirror->failures++, FIRST_RETRY_MS, LONGEST_RETRY_MS);
}

static void end_call(struct mirror *mirror)
{
	bool was_watch = mirror->is_current;

	if (was_watch && clock_now_ms() > mirror->began_ms + LONGEST_RETRY_MS)
		mirror->failures = 0;
	/* A proxy that ends each watch at once must not cause a flood of requests. */
	if (was_watch)
		mirror->retry_at_ms = mirror->began_ms + FIRST_RETRY_MS;
	if (mirror->is_expired || mirror->call.status != HTTP_OK ||
	    (!was_watch && !take_page(mirror)))
		start_over(mirror);
	http_free(&mirror->call);
}

int64_t mirror_advance(struct mirror *mirror)
{
	if (mirror->call.state == HTTP_ENDED || mirror->is_expired)
		end_call(mirror);
	if (mirror->call.state == HTTP_RUNNING)
		return NEVER;
	if (clock_now_ms() < mirror->retry_at_ms)
		return mirror->retry_at_ms;
	mirror->began_ms = clock_now_ms();
	if (mirror->is_current)
		start_watch(mirror);
	else
		start_page(mirror);
	return NEVER;
}

/* The connection to the controller. */
#include "syncer/controller.h"

#include <string.h>
#include <time.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "syncer/options.h"

#define KEY_DIRECTORY "/config/syncer"

enum { ANSWER_MS = 60000, FIRST_RETRY_MS = 250, LONGEST_RETRY_MS = 4000, REASON_LIMIT = 300 };

static int64_t now_in_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

/* Goes on to the next controller, and waits once all have failed. */
static void fail(struct controller *controller, const char *why)
{
	buffer_printf(&controller->findings, "%s%s: %.*s",
		      controller->findings.length > 0 ? "; " : "",
		      options.controllers.items[controller->index],
		      (int)MIN(strcspn(why, "\n"), REASON_LIMIT), why);
	controller->is_current = controller->is_confirmed = false;
	controller->has_news = true;
	controller->index = (controller->index + 1) % options.controllers.count;
	if (++controller->failures % options.controllers.count != 0)
		return;
	if (!text_equal(controller->findings.data, controller->trouble))
		log_warn("no controller answers, so each pod stays as it is: %s",
			 controller->findings.data);
	string_replace(&controller->trouble, controller->findings.data);
	buffer_free(&controller->findings);
	controller->retry_at_ms = clock_now_ms() + clock_backoff(controller->failures,
								 FIRST_RETRY_MS, LONGEST_RETRY_MS);
}

/* The key is read each time, since its Secret may be replaced. */
static void send_request(struct controller *controller)
{
	AUTO_FREE char *url = string_format("http://%s" SYNCER_PATH,
					    options.controllers.items[controller->index]);
	AUTO_BUFFER struct buffer key = {0};
	AUTO_BUFFER struct buffer body = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_FREE char *header = NULL;

	if (syncer_read_key(KEY_DIRECTORY, &key, &error) < 0) {
		fail(controller, error.data);
		return;
	}
	record_put_number(&body, "sent", now_in_microseconds());
	record_put(&body, "seen", controller->is_confirmed ? controller->seen : NULL);
	buffer_append(&body, buffer_text(&controller->orders), controller->orders.length);
	syncer_mac(&key, NULL, &body, controller->mac);
	header = string_format(SYNCER_MAC_HEADER ": %s", controller->mac);
	http_start(&controller->call,
		   &(struct http_request){"POST", url, header, "application/octet-stream", &body,
					  .timeout_ms = SYNCER_HOLD_MS + ANSWER_MS});
}

static void take_reply(struct controller *controller)
{
	const struct http_call *call = &controller->call;
	AUTO_BUFFER struct buffer key = {0};

	if (call->status != HTTP_OK) {
		fail(controller, buffer_text(&call->reply));
		return;
	}
	if (syncer_read_key(KEY_DIRECTORY, &key, NULL) < 0 ||
	    !syncer_mac_matches(&key, controller->mac, &call->reply,
				http_header(call, SYNCER_MAC_HEADER))) {
		fail(controller, "its reply was not made with this " SYNCER_KEY_FILE);
		return;
	}
	if (controller->trouble != NULL)
		log_info("%s answers", options.controllers.items[controller->index]);
	report_read(controller->report, &call->reply);
	string_replace(&controller->seen, record_get(&call->reply, "digest"));
	string_replace(&controller->trouble, NULL);
	buffer_free(&controller->findings);
	controller->is_current = controller->is_confirmed = controller->has_news = true;
	controller->failures = 0;
}

void controller_order(struct controller *controller, const struct buffer *orders)
{
	AUTO_BUFFER struct buffer fresh = {0};

	record_put(&fresh, "orders", "");
	buffer_append(&fresh, buffer_text(orders), orders->length);
	if (buffer_equal(&fresh, &controller->orders))
		return;
	buffer_copy(&controller->orders, &fresh);
	controller->is_confirmed = false;
	http_free(&controller->call);
}

int64_t controller_advance(struct controller *controller)
{
	if (controller->call.state == HTTP_ENDED) {
		take_reply(controller);
		http_free(&controller->call);
	}
	if (controller->call.state == HTTP_IDLE && clock_now_ms() >= controller->retry_at_ms)
		send_request(controller);
	return controller->call.state == HTTP_RUNNING ? NEVER : controller->retry_at_ms;
}

/* The controller's end: one loop over the containers' polls, the calls of the check and of
 * slurm-roster, and the children that ask Slurm. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hook/common/bundle.h"
#include "hook/common/gate_files.h"
#include "hook/common/link_client.h"
#include "hook/common/slurm_key.h"
#include "hook/common/standby.h"
#include "hook/link/ends.h"
#include "hook/link/http_server.h"
#include "hook/link/local.h"
#include "hook/link/offer.h"
#include "hook/link/protocol.h"
#include "hook/link/survey.h"
#include "hook/link/visitors.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

enum {
	YOUNG_MS = 4000, /* a container tries to connect at least this often */
	CHILD_TIMEOUT_MS = 40000,
	FIRST_LOOK_MS = 30, /* so that slurmctld can finish its reconfigure first */
	LONGEST_LOOK_MS = 2000,
	/* Surveys take at most a quarter of the time, unless they are as quick as this. */
	SURVEY_PAUSE_FACTOR = 3,
	QUICK_SURVEY_MS = 100,
	STATUS_PAUSE_MS = 100,
	STATUS_MEMBERS_PER_MS = 4, /* a large table is written less often */
};

struct controller {
	struct members members;
	struct local local;
	int64_t started_ms;
	bool stands_by;		  /* another controller is in control */
	struct visitors visitors; /* who have come here meanwhile */
	bool has_news;		  /* for every member */
	int64_t refresh_at_ms, status_at_ms;

	struct offer offer;
	struct local_call *offering; /* the call that it answers, or NULL */

	struct child look; /* for the config that slurmctld runs */
	int64_t look_at_ms;
	unsigned failed_looks;
	char *looked_at; /* where the gate's and the live link led then */

	struct child survey;
	int64_t survey_began_ms, survey_at_ms;
	struct buffer asks; /* for the next one */
};

/* With `always`, even if there is no news. */
static void tell(struct controller *controller, struct member *member, bool always)
{
	AUTO_BUFFER struct buffer notice = {0};
	struct shared_bundle *bundle;

	if (member->poll == NULL ||
	    (!members_write_notice(&controller->members, member, &notice, &bundle) && !always))
		return;
	http_server_reply(member->poll, bundle, &notice, false);
	member->poll = NULL;
	member->replied_ms = clock_now_ms();
}

static void dismiss(struct exchange *exchange, const char *why)
{
	AUTO_BUFFER struct buffer reply = {0};

	record_put(&reply, "dismissed", why);
	http_server_reply(exchange, NULL, &reply, true);
}

/* The container then tries the next controller. */
static void send_away(struct exchange *exchange)
{
	AUTO_BUFFER struct buffer reply = {0};

	record_put(&reply, "dismissed", "it is not in control");
	record_put(&reply, LINK_STANDBY, "");
	http_server_reply(exchange, NULL, &reply, true);
}

static void note_ask(struct controller *controller, struct member *member)
{
	int64_t ask = record_get_number(&member->report, "ask");

	if (ask == member->surveyed)
		return;
	buffer_free(&member->view);
	member->surveyed = ask;
	if (ask == 0)
		return;
	record_put(&controller->asks, LINK_NODE, member->name);
	record_put_number(&controller->asks, "ask", ask);
	record_put_number(&controller->asks, "jobs", record_get_number(&member->report, "jobs"));
}

static void *on_request(void *context, struct exchange *exchange, const struct buffer *body,
			const char *address)
{
	struct controller *controller = context;
	const struct member *known =
		dict_get(&controller->members.by_name, record_text(body, "name"));
	bool is_new_boot = known != NULL && !text_equal(record_get(body, "boot"),
							record_get(&known->report, "boot"));
	struct member *member = NULL;

	if (controller->stands_by) {
		visitors_note(&controller->visitors, record_text(body, "name"), clock_now_ms());
		send_away(exchange);
		return NULL;
	}
	if (text_equal(record_get(body, "kind"), "poll")) {
		member = members_take_report(&controller->members, body, address);
	} else if (text_equal(record_get(body, "kind"), "no-munge") && known != NULL &&
		   !is_new_boot) {
		record_put(&controller->asks, LINK_NODE, known->name);
		record_put(&controller->asks, "no-munge", "");
	}
	if (member == NULL) {
		dismiss(exchange, "it is not a poll that the controller can take");
		return NULL;
	}
	if (is_new_boot)
		fprintf(stderr, "%s has a new container, at %s\n", member->name, address);
	if (member->poll != NULL)
		dismiss(member->poll,
			is_new_boot ? "another container has the same name" : "superseded");
	member->poll = exchange;
	member->replied_ms = clock_now_ms();
	note_ask(controller, member);
	if (controller->offering != NULL)
		offer_consider(&controller->offer, &controller->members, member, clock_now_ms());
	tell(controller, member, false);
	controller->refresh_at_ms = MIN(controller->refresh_at_ms, clock_now_ms() + LINK_HOLD_MS);
	return member->poll != NULL ? member : NULL;
}

static void on_closed(void *context, void *owner)
{
	struct member *member = owner;

	(void)context;
	member->poll = NULL;
	member->closed_ms = clock_now_ms();
}

static void tell_all(struct controller *controller, int64_t now_ms)
{
	if (!controller->has_news && now_ms < controller->refresh_at_ms)
		return;
	controller->refresh_at_ms = NEVER;
	FOR_EACH(struct member, member, &controller->members) {
		bool is_due = now_ms >= member->replied_ms + LINK_HOLD_MS;

		if (controller->has_news || is_due)
			tell(controller, member, is_due);
		if (member->poll != NULL)
			controller->refresh_at_ms =
				MIN(controller->refresh_at_ms, member->replied_ms + LINK_HOLD_MS);
	}
	controller->has_news = false;
}

static void write_status(struct controller *controller)
{
	struct json_object *json = members_describe(&controller->members, clock_now_ms());
	AUTO_BUFFER struct buffer text = {0};

	json_write(json, &text);
	json_object_put(json);
	file_replace(LINK_CLUSTER_FILE, &text, 0644);
	controller->members.changed = false;
	controller->status_at_ms = clock_now_ms() + STATUS_PAUSE_MS +
				   (int64_t)controller->members.count / STATUS_MEMBERS_PER_MS;
}

/* An offer gets a ticket, and is left for advance_offer(). */
static void serve_call(struct controller *controller, struct local_call *call)
{
	const char *kind = record_get(&call->request, "kind");
	struct members *members = &controller->members;
	AUTO_BUFFER struct buffer reply = {0};

	if (text_equal(kind, "offer")) {
		call->ticket = 1;
		return;
	}
	if (text_equal(kind, "pending")) {
		controller->has_news |=
			members_note_pending(members, record_text(&call->request, "source"));
	} else if (text_equal(kind, "count")) {
		record_put_number(
			&reply, "contacts",
			(int64_t)(controller->stands_by
					  ? visitors_count(&controller->visitors, clock_now_ms())
					  : members_count_present(members, clock_now_ms())));
	} else if (text_equal(kind, "keys")) {
		members_write_keys(members, clock_now_ms(), &reply);
	} else if (text_equal(kind, "nodes")) {
		members->shared_ms = clock_now_ms();
		controller->has_news |= members_take_nodes(members, &call->request);
		members_advance(members, clock_now_ms());
		members_write_compute(members, clock_now_ms(), &reply);
		if (members->changed)
			write_status(controller);
	}
	local_reply(call, &reply);
}

/* Returns whether an offer has ended, so that the next may begin. */
static bool advance_offer(struct controller *controller, int64_t now_ms)
{
	struct members *members = &controller->members;
	AUTO_BUFFER struct buffer reply = {0};

	FOR_EACH(struct local_call, call, &controller->local) {
		if (controller->offering != NULL || call->ticket == 0)
			continue;
		controller->offering = call;
		offer_begin(&controller->offer, members, &call->request, now_ms);
		FOR_EACH(struct member, member, members)
			if (offer_consider(&controller->offer, members, member, now_ms))
				tell(controller, member, false);
	}
	if (controller->offering == NULL || !offer_is_complete(&controller->offer, members, now_ms))
		return false;
	record_put(&reply, "young", now_ms < controller->started_ms + YOUNG_MS ? "" : NULL);
	offer_end(&controller->offer, members, &reply);
	local_reply(controller->offering, &reply);
	controller->offering = NULL;
	return true;
}

static char *describe_links(void)
{
	AUTO_FREE char *gate = link_read(GATE_LATEST);
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);

	return string_format("%s %s", text_or(gate, ""), text_or(live, ""));
}

/* What was found is dropped if the links have moved meanwhile. */
static void take_running_config(struct controller *controller, const struct buffer *record)
{
	struct members *members = &controller->members;
	AUTO_FREE char *links = describe_links();
	AUTO_BUFFER struct buffer bundle = {0};

	if (record_get(record, "uid") != NULL)
		http_server_trust((uid_t)record_get_number(record, "uid"));
	bundle_extract(record, &bundle);
	if (controller->stands_by)
		return;
	if (bundle.length == 0 || !text_equal(links, controller->looked_at)) {
		string_replace(&controller->looked_at, NULL);
		controller->look_at_ms =
			clock_now_ms() +
			clock_backoff(controller->failed_looks++, FIRST_LOOK_MS, LONGEST_LOOK_MS);
		return;
	}
	controller->failed_looks = 0;
	role_bundles_set(&members->live, &bundle);
	if (record_get(record, "source") != NULL)
		members_note_live(members, record_get(record, "source"));
	controller->has_news = members->changed = true;
}

/* The table of a controller that is not in control is empty. */
static void follow_lock(struct controller *controller, int64_t now_ms)
{
	if (controller->stands_by == !standby_holds_lock())
		return;
	controller->stands_by = !controller->stands_by;
	controller->started_ms = now_ms;
	string_replace(&controller->looked_at, NULL);
	FOR_EACH(struct member, member, &controller->members)
		if (member->poll != NULL)
			send_away(member->poll);
	members_free(&controller->members);
	controller->members.changed = true;
}

static void follow_key(struct controller *controller)
{
	AUTO_BUFFER struct buffer key = {0};

	slurm_key_announce(&key);
	controller->has_news |= !buffer_equal(&key, &controller->members.key);
	buffer_copy(&controller->members.key, &key);
}

/* Any user may wake the service, which costs a few small reads every FIRST_LOOK_MS at most. */
static void advance_look(struct controller *controller, int64_t now_ms)
{
	AUTO_BUFFER struct buffer record = {0};
	AUTO_FREE char *links = NULL;

	if (local_collect(&controller->look, &record))
		take_running_config(controller, &record);
	if (controller->local.woken)
		controller->look_at_ms = MIN(controller->look_at_ms, now_ms + FIRST_LOOK_MS);
	if (controller->look.pid != 0 || now_ms < controller->look_at_ms)
		return;
	controller->local.woken = false;
	controller->look_at_ms = NEVER;
	follow_lock(controller, now_ms);
	follow_key(controller);
	links = describe_links();
	if (text_equal(links, controller->looked_at))
		return;
	string_replace(&controller->looked_at, links);
	if (local_fork(&controller->look, CHILD_TIMEOUT_MS)) {
		buffer_free(&record);
		survey_running_config(controller->stands_by, &record);
		local_finish(&record);
	}
}

static void take_views(struct controller *controller, const struct buffer *record)
{
	int64_t took_ms = clock_now_ms() - controller->survey_began_ms;
	AUTO_BUFFER struct buffer view = {0};

	controller->survey_at_ms =
		clock_now_ms() +
		SURVEY_PAUSE_FACTOR * MIN(took_ms - QUICK_SURVEY_MS, LONGEST_LOOK_MS);
	for (size_t offset = 0; record_next_section(record, LINK_NODE, &offset, &view);) {
		struct member *member =
			dict_get(&controller->members.by_name, record_get(&view, LINK_NODE));

		if (member == NULL ||
		    member->surveyed != record_get_number(&view, "viewed") +
						record_get_number(&view, "view-failed"))
			continue;
		buffer_copy(&member->view, &view);
		tell(controller, member, false);
	}
}

/* One survey answers every node that has asked since the last. */
static void advance_survey(struct controller *controller, int64_t now_ms)
{
	AUTO_BUFFER struct buffer record = {0};

	if (local_collect(&controller->survey, &record))
		take_views(controller, &record);
	if (controller->survey.pid != 0 || controller->asks.length == 0 ||
	    now_ms < controller->survey_at_ms)
		return;
	controller->survey_began_ms = now_ms;
	if (local_fork(&controller->survey, CHILD_TIMEOUT_MS)) {
		buffer_free(&record);
		survey_nodes(&controller->asks, &record);
		local_finish(&record);
	}
	buffer_free(&controller->asks);
}

static void turn(struct controller *controller)
{
	struct poller poller = POLLER_EMPTY;
	int64_t now_ms;

	http_server_advance();
	for (struct local_call *call; (call = local_next_call(&controller->local)) != NULL;)
		serve_call(controller, call);
	now_ms = clock_now_ms();
	advance_look(controller, now_ms);
	advance_survey(controller, now_ms);
	while (advance_offer(controller, now_ms))
		continue;
	tell_all(controller, now_ms);
	poller_wake_at(&poller, members_advance(&controller->members, now_ms));
	if (controller->members.changed && now_ms >= controller->status_at_ms)
		write_status(controller);
	poller_wake_at(&poller, controller->members.changed ? controller->status_at_ms : NEVER);
	poller_wake_at(&poller, controller->offering != NULL ? controller->offer.end_ms : NEVER);
	poller_wake_at(&poller, controller->look.pid == 0 ? controller->look_at_ms : NEVER);
	poller_wake_at(&poller, controller->survey.pid == 0 && controller->asks.length > 0
					? controller->survey_at_ms
					: NEVER);
	poller_wake_at(&poller, controller->refresh_at_ms);
	http_server_poll(&poller);
	local_poll(&controller->local, &poller);
	poller_wait(&poller);
}

void controller_run(uint16_t port, struct buffer *error)
{
	static struct controller controller;
	static struct child *children[] = {&controller.look, &controller.survey, NULL};
	const struct http_handlers handlers = {&controller, on_request, on_closed};

	controller.look = controller.survey = CHILD_NONE;
	controller.started_ms = clock_now_ms();
	controller.stands_by = !standby_holds_lock();
	controller.offer.release = daemon_info_release();
	controller.offer.last_id = (int64_t)time(NULL) << 24;
	if (http_server_start(port, &handlers, error) < 0)
		return;
	write_status(&controller);
	/* slurmctld's gate wakes the service as SlurmUser. */
	if (local_open(&controller.local, 0622, children, error) < 0)
		return;
	for (;;)
		turn(&controller);
}

/* A container's end: one loop that keeps a poll open at the controller, checks what is offered, and
 * has a child find out, and correct, what the daemon here runs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/bundle.h"
#include "hook/common/fetched.h"
#include "hook/common/link_client.h"
#include "hook/common/self.h"
#include "hook/link/conversation.h"
#include "hook/link/ends.h"
#include "hook/link/http_client.h"
#include "hook/link/local.h"
#include "hook/link/protocol.h"
#include "hook/link/seal.h"
#include "hook/link/standing.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

#define BOOT_FILE SELF_DIRECTORY "boot"

enum {
	CHILD_TIMEOUT_MS = 90000,
	FIRST_RETRY_MS = 40,
	LONGEST_RETRY_MS = 2000,
	/* A controller that has refused connections for this long probably has no slurm-link. */
	ABSENT_AFTER_MS = 600000,
	ABSENT_RETRY_MS = 30000,
	QUIET_FAILURE_MS = 3000,
	DISMISSED_RETRY_MS = 10000,
	FIRST_LOOK_MS = 20,
	LONGEST_LOOK_MS = 2000,
	SPARE_AGE_MS = 60000,
};

struct node {
	const char *role;
	char *boot, *port;
	const char *release;
	struct local local;
	struct conversation conversation;

	struct child look, check;
	struct buffer standing; /* the last look's record */
	int64_t look_at_ms;
	unsigned unsettled_looks;
	bool has_news; /* for the next look */

	/* A newer poll takes the place of the one that is open, which the controller then
	 * dismisses. Breaking it off would look like the end of this container. */
	struct transfer polls[2], *poll;
	struct buffer sent; /* the open poll, without its serial */
	int64_t serial, send_at_ms, defer_until_ms;
	bool connected, was_connected, cut_off;
	bool passed; /* the controller's config, when it was offered */
	int64_t since_ms, failing_since_ms;
	unsigned failures;
	size_t turn; /* counts the controllers that it has given up on */
	char *logged_failure;

	/* A request that is sealed beforehand, for when munged is no longer there to seal it. */
	struct buffer spare;
	char *spare_seal;
	int64_t spare_ms;
	struct transfer spare_transfer;
};

static void publish_notice(struct node *node)
{
	const struct conversation *conversation = &node->conversation;
	AUTO_BUFFER struct buffer record = {0};

	record_put_number(&record, "connected", node->connected);
	record_put_number(&record, "pid", getpid());
	record_put_number(&record, "since", node->since_ms);
	record_put_number(&record, "written", clock_now_ms());
	record_put(&record, "lost", node->was_connected ? node->logged_failure : NULL);
	record_put_number(&record, "cut-off", node->cut_off);
	record_put_number(&record, "passed", node->passed);
	buffer_append(&record, conversation->notice.data, conversation->notice.length);
	if (conversation->announced.files.length > 0)
		state_file_write(IN_RUN_DIR, SELF_ANNOUNCED_FILE, &conversation->announced.files,
				 NULL);
	state_file_write(IN_RUN_DIR, SELF_NOTICE_FILE, &record, NULL);
	node->look_at_ms = 0;
	node->unsettled_looks = 0;
	node->has_news = true;
}

static struct local_call *first_ask(const struct node *node)
{
	FOR_EACH(struct local_call, call, &node->local)
		if (call->ticket != 0)
			return call;
	return NULL;
}

/* Containers that have lost the controller together do not all come back at once. */
static int64_t pause_after_failure(const struct node *node, enum transfer_state how)
{
	int64_t pause_ms =
		how == TRANSFER_REFUSED && clock_now_ms() > node->failing_since_ms + ABSENT_AFTER_MS
			? ABSENT_RETRY_MS
			: clock_backoff(node->failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);

	return pause_ms / 2 + (int64_t)arc4random_uniform((uint32_t)pause_ms / 2);
}

/* The controller whose turn it is to be tried. The caller frees it. */
static char *choose_controller(const struct node *node, size_t *count)
{
	AUTO_LIST struct list hosts = {0};

	record_get_list(&node->standing, "controller", &hosts);
	*count = hosts.count;
	return string_copy(hosts.count > 0 ? hosts.items[node->turn % hosts.count] : "");
}

static void note_failure(struct node *node, enum transfer_state how, const char *why)
{
	size_t count;
	AUTO_FREE char *host = choose_controller(node, &count);
	bool cut_off =
		node->was_connected && (how != TRANSFER_REFUSED || (count > 1 && node->cut_off));
	bool is_news = node->connected;

	if (node->failures == 0)
		node->failing_since_ms = clock_now_ms();
	node->send_at_ms = clock_now_ms() + pause_after_failure(node, how);
	node->failures++;
	node->turn++;
	node->connected = false;
	if (clock_now_ms() >= node->failing_since_ms + QUIET_FAILURE_MS &&
	    (node->logged_failure == NULL || cut_off != node->cut_off)) {
		fprintf(stderr, "no connection to the controller %s: %s; trying again\n", host,
			why);
		string_replace(&node->logged_failure, why);
		node->cut_off = cut_off;
		is_news = true;
	}
	if (is_news)
		publish_notice(node);
	for (struct local_call *call; (call = first_ask(node)) != NULL;)
		local_reply(call, NULL);
	http_client_free(&node->polls[0]);
	http_client_free(&node->polls[1]);
}

static bool same_value(const struct buffer *a, const struct buffer *b, const char *key)
{
	return text_equal(record_get(a, key), record_get(b, key));
}

static void take_notice(struct node *node, const struct buffer *reply)
{
	static const char *const watched[] = {"config",	      "source", "pending",  "slurm-state",
					      "slurm-reason", "key",	"key-stage"};
	struct conversation *conversation = &node->conversation;
	struct local_call *call = first_ask(node);
	bool is_news = !node->connected,
	     is_new_config = !same_value(reply, &conversation->notice, "config");

	if (!node->connected || is_new_config)
		node->since_ms = clock_now_ms();
	for (size_t i = 0; i < COUNT_OF(watched); i++)
		is_news |= !same_value(reply, &conversation->notice, watched[i]);
	conversation_take(conversation, reply);
	if (is_new_config)
		node->passed = conversation_has_passed_config(conversation);
	if (node->logged_failure != NULL)
		fputs("connected to the controller\n", stderr);
	string_replace(&node->logged_failure, NULL);
	node->spare_ms = node->connected ? node->spare_ms : 0;
	node->connected = node->was_connected = true;
	node->cut_off = false;
	node->failures = 0;
	node->defer_until_ms = clock_now_ms() + LINK_REPOLL_MS;
	if (is_news)
		publish_notice(node);
	if (call != NULL && call->ticket == record_get_number(reply, "viewed") +
						    record_get_number(reply, "view-failed"))
		local_reply(call, reply);
}

static void take_reply(struct node *node, struct transfer *transfer)
{
	AUTO_BUFFER struct buffer reply = transfer->reply;
	enum transfer_state state = transfer->state;

	transfer->reply = (struct buffer){0};
	http_client_free(transfer);
	if (transfer != node->poll)
		return;
	if (state != TRANSFER_ANSWERED) {
		note_failure(node, state, buffer_text(&reply));
	} else if (record_get(&reply, LINK_NOTICE) != NULL) {
		take_notice(node, &reply);
	} else if (record_get(&reply, LINK_STANDBY) != NULL) {
		note_failure(node, TRANSFER_REFUSED, record_text(&reply, "dismissed"));
	} else {
		note_failure(node, state, record_text(&reply, "dismissed"));
		node->send_at_ms = clock_now_ms() + DISMISSED_RETRY_MS;
	}
}

static void write_identity(const struct node *node, const char *kind, struct buffer *request)
{
	record_put(request, "kind", kind);
	record_put(request, "name", record_get(&node->standing, "name"));
	record_put(request, "boot", node->boot);
}

static void send_sealed(const struct node *node, struct transfer *transfer,
			const struct buffer *request, const char *seal)
{
	AUTO_FREE char *host = choose_controller(node, &(size_t){0});
	struct endpoint controller = endpoint_make(host, node->port, node->port);
	AUTO_FREE char *server = endpoint_format(&controller);

	http_client_send(transfer, server, (uid_t)record_get_number(&node->standing, "uid"),
			 request, seal);
}

static void renew_spare(struct node *node)
{
	if (!text_equal(node->role, "compute") || !node->connected ||
	    (node->spare_ms != 0 && clock_now_ms() < node->spare_ms + SPARE_AGE_MS))
		return;
	buffer_free(&node->spare);
	write_identity(node, "no-munge", &node->spare);
	free(node->spare_seal);
	node->spare_seal = http_client_seal(&node->spare, NULL);
	node->spare_ms = clock_now_ms();
}

static void write_report(const struct node *node, struct buffer *report)
{
	static const char *const keys[] = {"host",   "mounted", "group", "switches", "state",
					   "reason", "applied", "key",	 "key-stage"};
	const struct local_call *call = first_ask(node);

	write_identity(node, "poll", report);
	record_put(report, "role", node->role);
	record_put(report, "slurm", node->release);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		record_put(report, keys[i], record_get(&node->standing, keys[i]));
	conversation_write(&node->conversation, report);
	if (call != NULL) {
		record_put_number(report, "ask", call->ticket);
		record_put_number(report, "jobs", record_get_number(&call->request, "jobs"));
	}
}

/* A check or a look usually ends soon after the notice that has caused it, and then one poll can
 * both acknowledge the notice and give the result. Returns when to call again. */
static int64_t advance_poll(struct node *node, int64_t now_ms)
{
	bool is_busy = node->check.pid != 0 || node->look.pid != 0 || node->has_news;
	AUTO_BUFFER struct buffer report = {0};
	AUTO_BUFFER struct buffer why = {0};
	AUTO_FREE char *seal = NULL;

	if (record_get(&node->standing, "controller") == NULL)
		return NEVER;
	if (is_busy && first_ask(node) == NULL && now_ms < node->defer_until_ms)
		return node->defer_until_ms;
	write_report(node, &report);
	/* The first reply after a failure shows that the connection is back. */
	if (!node->connected)
		record_put(&report, "hello", "");
	if (node->poll->state == TRANSFER_RUNNING && buffer_equal(&report, &node->sent))
		return NEVER;
	if (now_ms < node->send_at_ms)
		return node->send_at_ms;
	buffer_copy(&node->sent, &report);
	node->serial = MAX(node->serial + 1, now_ms);
	record_put_number(&report, "serial", node->serial);
	if ((seal = http_client_seal(&report, &why)) == NULL) {
		note_failure(node, TRANSFER_FAILED, why.data);
		return node->send_at_ms;
	}
	node->poll = &node->polls[node->poll == node->polls];
	send_sealed(node, node->poll, &report, seal);
	renew_spare(node);
	return now_ms;
}

static void serve_call(struct node *node, struct local_call *call)
{
	const char *kind = record_get(&call->request, "kind");

	if (text_equal(kind, "view") && node->connected &&
	    same_value(&call->request, &node->standing, "name")) {
		call->ticket = node->serial = MAX(node->serial + 1, clock_now_ms());
		return;
	}
	if (text_equal(kind, "no-munge") && node->spare_seal != NULL) {
		send_sealed(node, &node->spare_transfer, &node->spare, node->spare_seal);
		string_replace(&node->spare_seal, NULL);
		node->spare_ms = 0;
	}
	local_reply(call, NULL);
}

static _Noreturn void check_offer(const struct node *node, const struct buffer *files)
{
	struct buffer running = {0}, why = {0}, record = {0};

	bundle_read(&running, file_exists(LIVE_CONF) ? LIVE_CONF_DIR : FETCHED_CONF_DIR,
		    node->role);
	if (fetched_check(files,
			  running.length > 0 ? &running : &node->conversation.announced.files,
			  &why) < 0)
		record_put(&record, "refusal", why.data);
	local_finish(&record);
}

static void advance_check(struct node *node)
{
	AUTO_BUFFER struct buffer record = {0};
	const struct buffer *files;

	if (local_collect(&node->check, &record))
		conversation_answer(&node->conversation, record_get(&record, "refusal"));
	if (node->check.pid == 0 &&
	    (files = conversation_next_offer(&node->conversation)) != NULL &&
	    local_fork(&node->check, CHILD_TIMEOUT_MS))
		check_offer(node, files);
}

static void take_standing(struct node *node, struct buffer *record, int64_t now_ms)
{
	const char *again = record_get(record, "again");
	AUTO_LIST struct list lines = {0};

	record_get_list(record, "log", &lines);
	FOR_EACH(const char, line, &lines)
		fprintf(stderr, "%s\n", line);
	if (record->length == 0 || record_get(record, "unsettled") != NULL) {
		int64_t wait_ms =
			clock_backoff(node->unsettled_looks++, FIRST_LOOK_MS, LONGEST_LOOK_MS);

		node->look_at_ms = MIN(node->look_at_ms, now_ms + wait_ms);
	}
	if (again != NULL)
		node->look_at_ms = MIN(node->look_at_ms, record_get_number(record, "again"));
	if (record->length == 0)
		return;
	buffer_free(&node->standing);
	node->standing = *record;
	*record = (struct buffer){0};
	seal_choose(record_get_number(&node->standing, "by-key") != 0, NULL);
}

static void advance_look(struct node *node, int64_t now_ms)
{
	AUTO_BUFFER struct buffer record = {0};

	if (local_collect(&node->look, &record))
		take_standing(node, &record, now_ms);
	if (node->local.woken) {
		node->local.woken = false;
		node->look_at_ms = 0;
		node->unsettled_looks = 0;
	}
	if (node->look.pid != 0 || now_ms < node->look_at_ms)
		return;
	node->look_at_ms = NEVER;
	if (local_fork(&node->look, CHILD_TIMEOUT_MS)) {
		standing_find(node->role, node->has_news, &record);
		local_finish(&record);
	}
	node->has_news = false;
}

static void turn(struct node *node)
{
	struct poller poller = POLLER_EMPTY;

	for (struct transfer *ended; (ended = http_client_advance()) != NULL;)
		take_reply(node, ended);
	for (struct local_call *call; (call = local_next_call(&node->local)) != NULL;)
		serve_call(node, call);
	advance_check(node);
	advance_look(node, clock_now_ms());
	poller_wake_at(&poller, advance_poll(node, clock_now_ms()));
	poller_wake_at(&poller, node->look.pid == 0 ? node->look_at_ms : NEVER);
	http_client_poll(&poller);
	local_poll(&node->local, &poller);
	poller_wait(&poller);
}

/* The run directory is emptied when a container starts, and not when this service does. */
static char *identify_boot(void)
{
	AUTO_BUFFER struct buffer boot = {0};

	if (!state_file_read(IN_RUN_DIR, BOOT_FILE, &boot)) {
		buffer_printf(&boot, "%08x%08x", arc4random(), arc4random());
		state_file_write(IN_RUN_DIR, BOOT_FILE, &boot, NULL);
	}
	return buffer_take(&boot);
}

void node_run(const char *role, uint16_t port, struct buffer *error)
{
	static struct node node;
	static struct child *children[] = {&node.look, &node.check, NULL};

	setenv(ENV_ROLE, role, 1);
	node.role = role;
	node.port = string_format("%u", port);
	node.boot = identify_boot();
	node.release = daemon_info_release();
	node.look = node.check = CHILD_NONE;
	node.poll = node.polls;
	publish_notice(&node);
	if (local_open(&node.local, 0600, children, error) < 0)
		return;
	for (;;)
		turn(&node);
}

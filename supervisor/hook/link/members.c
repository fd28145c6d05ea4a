/* The controller's table of containers and nodes. */
#include "hook/link/members.h"

#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/link_client.h"
#include "hook/link/protocol.h"
#include "lib/base/clock.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

enum {
	MEMBER_LIMIT = 65536,
	NAME_LIMIT = 255,
	PENDING_LIMIT = 16,
	SEEN_LENGTH = 16,
	SHORT_DIGEST = 8,
	/* How long a silent container is listed if Slurm has no node of its name. */
	LINGER_CLOSED_MS = 60000,
	LINGER_CUT_OFF_MS = 3600000,
};

struct member *members_take_report(struct members *members, const struct buffer *report,
				   const char *address)
{
	const char *name = record_text(report, "name");
	struct member *member = dict_get(&members->by_name, name);

	if (*name == '\0' || strlen(name) > NAME_LIMIT || !text_is_made_of(name, "._-+") ||
	    !text_is_name(record_text(report, "role"), NAME_LIMIT) ||
	    (member == NULL && members->count == MEMBER_LIMIT))
		return NULL;
	if (member == NULL) {
		member = *ARRAY_PUSH(members->items, members->count) =
			memory_zeroed(sizeof(*member));
		member->name = string_copy(name);
		dict_put(&members->by_name, name, member);
	} else if (!text_equal(record_text(report, "boot"), record_text(&member->report, "boot"))) {
		memset(&member->offer, 0, sizeof(member->offer));
	} else if (record_get_number(report, "serial") <=
		   record_get_number(&member->report, "serial")) {
		return NULL;
	}
	buffer_copy(&member->report, report);
	string_replace(&member->address, address);
	member->closed_ms = 0;
	members->changed = true;
	return member;
}

bool member_is_present(const struct member *member, int64_t now_ms)
{
	return member->poll != NULL ||
	       (member->closed_ms == 0 && now_ms < member->replied_ms + LINK_SILENCE_MS);
}

static bool has_files(const struct member *member, const char *digest)
{
	return text_equal(record_get(&member->report, "config"), digest) ||
	       text_equal(record_get(&member->report, "offered"), digest);
}

static void write_slurm_view(const struct members *members, const struct member *member,
			     struct buffer *notice)
{
	const struct slurm_view *node = dict_get(&members->nodes_by_name, member->name);

	if (members->shared_nodes.length == 0 ||
	    !text_equal(record_get(&member->report, "role"), "compute"))
		return;
	record_put(notice, "slurm-state", node != NULL ? node->state : LINK_NOT_REGISTERED);
	record_put(notice, "slurm-reason", node != NULL ? node->reason : NULL);
}

bool members_write_notice(const struct members *members, const struct member *member,
			  struct buffer *notice, struct shared_bundle **bundle)
{
	const struct buffer *report = &member->report;
	struct shared_bundle *live = role_bundles_get(&members->live, record_get(report, "role"));
	struct shared_bundle *offered =
		role_bundles_get(&members->offered, record_get(report, "role"));
	bool has_view =
		member->view.length > 0 && member->surveyed == record_get_number(report, "ask");
	AUTO_FREE char *pending =
		record_get_number(report, "mounted") ? list_join(&members->pending, " ") : NULL;
	AUTO_BUFFER struct buffer facts = {0};
	char digest[DIGEST_SIZE];

	record_put(&facts, "config", live != NULL ? live->digest : NULL);
	record_put(&facts, "source", members->source);
	record_put(&facts, "pending", pending);
	write_slurm_view(members, member, &facts);
	buffer_append(&facts, members->key.data, members->key.length);
	if (member->offer.id != 0) {
		record_put_number(&facts, "offer", member->offer.id);
		record_put(&facts, "offered", member->offer.digest);
	}
	SHA256Data((const uint8_t *)facts.data, facts.length, digest);
	digest[SEEN_LENGTH] = '\0';
	record_put(notice, LINK_NOTICE, digest);
	buffer_append(notice, facts.data, facts.length);
	buffer_append(notice, member->view.data, has_view ? member->view.length : 0);
	*bundle = NULL;
	if (live != NULL && !has_files(member, live->digest))
		*bundle = live;
	else if (offered != NULL && member->offer.awaited && !has_files(member, offered->digest))
		*bundle = offered;
	return *bundle != NULL || has_view || record_get(report, "hello") != NULL ||
	       !text_equal(record_get(report, "seen"), digest);
}

static void free_nodes(struct members *members)
{
	for (size_t i = 0; i < members->node_count; i++) {
		free(members->nodes[i].name);
		free(members->nodes[i].state);
		free(members->nodes[i].reason);
	}
	free(members->nodes);
	members->nodes = NULL;
	members->node_count = 0;
	dict_free(&members->nodes_by_name);
	buffer_free(&members->shared_nodes);
}

bool members_take_nodes(struct members *members, const struct buffer *request)
{
	AUTO_BUFFER struct buffer node = {0};

	if (buffer_equal(request, &members->shared_nodes))
		return false;
	free_nodes(members);
	buffer_append(&members->shared_nodes, request->data, request->length);
	for (size_t offset = 0; record_next_section(request, LINK_NODE, &offset, &node);)
		*ARRAY_PUSH(members->nodes, members->node_count) = (struct slurm_view){
			string_copy(record_get(&node, LINK_NODE)),
			string_copy(record_text(&node, "state")),
			string_copy(record_get(&node, "reason")),
		};
	for (size_t i = 0; i < members->node_count; i++)
		dict_put(&members->nodes_by_name, members->nodes[i].name, &members->nodes[i]);
	members->changed = true;
	return true;
}

void members_write_compute(const struct members *members, int64_t now_ms, struct buffer *reply)
{
	FOR_EACH(const struct member, member, members) {
		if (!text_equal(record_get(&member->report, "role"), "compute"))
			continue;
		record_put(reply, LINK_NODE, member->name);
		record_put_number(reply, "present", member_is_present(member, now_ms));
		record_put(reply, "address", member->address);
		record_put(reply, "host", record_get(&member->report, "host"));
		record_put(reply, "group", record_get(&member->report, "group"));
		record_put(reply, "switches", record_get(&member->report, "switches"));
	}
}

/* One that is gone matters only if Slurm still counts on it. */
void members_write_keys(const struct members *members, int64_t now_ms, struct buffer *reply)
{
	record_put(reply, "has-nodes", members->shared_nodes.length > 0 ? "" : NULL);
	for (size_t i = 0; i < members->node_count; i++) {
		const struct member *member = dict_get(&members->by_name, members->nodes[i].name);

		if (text_equal(members->nodes[i].state, LINK_IN_SERVICE) &&
		    (member == NULL || !member_is_present(member, now_ms)))
			record_put(reply, LINK_NODE, members->nodes[i].name);
	}
	FOR_EACH(const struct member, member, members) {
		if (!member_is_present(member, now_ms))
			continue;
		record_put(reply, LINK_NODE, member->name);
		record_put(reply, "role", record_get(&member->report, "role"));
		record_put(reply, "key", record_get(&member->report, "key"));
		record_put(reply, "key-stage", record_get(&member->report, "key-stage"));
	}
}

size_t members_count_present(const struct members *members, int64_t now_ms)
{
	size_t count = 0;

	FOR_EACH(const struct member, member, members)
		count += member_is_present(member, now_ms);
	return count;
}

static void member_free(struct member *member)
{
	free(member->name);
	free(member->address);
	buffer_free(&member->report);
	buffer_free(&member->view);
	free(member);
}

static int64_t forget_at(const struct members *members, const struct member *member)
{
	if (dict_get(&members->nodes_by_name, member->name) != NULL)
		return NEVER;
	/* Slurm has dropped it, or it has never registered. */
	if (members->shared_ms > MAX(member->closed_ms, member->replied_ms) &&
	    text_equal(record_get(&member->report, "role"), "compute"))
		return 0;
	return member->closed_ms != 0 ? member->closed_ms + LINGER_CLOSED_MS
				      : member->replied_ms + LINGER_CUT_OFF_MS;
}

int64_t members_advance(struct members *members, int64_t now_ms)
{
	int64_t next_ms = NEVER;
	size_t kept = 0;

	FOR_EACH(struct member, member, members) {
		bool silent = !member_is_present(member, now_ms);
		int64_t due_ms = silent			? forget_at(members, member)
				 : member->poll == NULL ? member->replied_ms + LINK_SILENCE_MS
							: NEVER;

		members->changed |= silent != member->was_silent || now_ms >= due_ms;
		member->was_silent = silent;
		if (now_ms >= due_ms) {
			dict_put(&members->by_name, member->name, NULL);
			member_free(member);
			continue;
		}
		members->items[kept++] = member;
		next_ms = MIN(next_ms, due_ms);
	}
	members->count = kept;
	return next_ms;
}

/* A container judges itself by the last notice that it has had, which may not be the latest. */
static const char *state_of(const struct members *members, const struct member *member,
			    int64_t now_ms, const char **reason)
{
	const struct buffer *report = &member->report;
	const struct shared_bundle *live =
		role_bundles_get(&members->live, record_get(report, "role"));
	const char *state = record_get(report, "state");

	*reason = record_get(report, "reason");
	if (!member_is_present(member, now_ms)) {
		*reason = member->closed_ms != 0 ? "its connection has ended"
						 : "it has stopped answering";
		return "silent";
	}
	if (live != NULL && !text_equal(record_get(report, "config"), live->digest)) {
		*reason = NULL;
		return "behind";
	}
	if (text_equal(state, "refused"))
		return "refused";
	return text_equal(state, "current") &&
			       text_equal(record_text(report, "applied"), members->source)
		       ? "current"
		       : "behind";
}

static void put_or_null(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key,
			       text != NULL && *text != '\0' ? json_new_text(text) : NULL);
}

/* Either of `member` and `node` may be NULL. */
static struct json_object *describe(const struct members *members, const struct member *member,
				    const struct slurm_view *node, int64_t now_ms)
{
	const struct buffer *report = member != NULL ? &member->report : &(struct buffer){0};
	const char *reason = "it has not connected to " LINK_SERVICE;
	const char *state = member != NULL ? state_of(members, member, now_ms, &reason) : "unasked";
	AUTO_FREE char *applied = string_copy_part(record_text(report, "applied"), SHORT_DIGEST);
	struct json_object *json = json_object_new_object();

	put_or_null(json, "role", text_or(record_get(report, "role"), "compute"));
	put_or_null(json, "state", state);
	put_or_null(json, "applied", applied);
	put_or_null(json, "slurm", record_get(report, "slurm"));
	put_or_null(json, "reason", reason);
	json_object_object_add(
		json, "mounted",
		member != NULL ? json_object_new_boolean(record_get_number(report, "mounted") != 0)
			       : NULL);
	put_or_null(json, "boot", record_get(report, "boot"));
	put_or_null(json, "slurmState", node != NULL ? node->state : NULL);
	put_or_null(json, "slurmReason", node != NULL ? node->reason : NULL);
	return json;
}

struct json_object *members_describe(const struct members *members, int64_t now_ms)
{
	struct json_object *json = json_object_new_object(), *nodes = json_object_new_object();
	AUTO_LIST struct list names = {0};

	FOR_EACH(const struct member, member, members)
		list_add(&names, member->name);
	for (size_t i = 0; i < members->node_count; i++)
		list_add(&names, members->nodes[i].name);
	list_sort_unique(&names);
	FOR_EACH(const char, name, &names)
		json_object_object_add(nodes, name,
				       describe(members, dict_get(&members->by_name, name),
						dict_get(&members->nodes_by_name, name), now_ms));
	json_object_object_add(json, "nodes", nodes);
	return json;
}

bool members_note_pending(struct members *members, const char *source)
{
	if (text_equal(source, members->source) || list_has(&members->pending, source))
		return false;
	if (members->pending.count == PENDING_LIMIT)
		list_remove(&members->pending, 0);
	list_add(&members->pending, source);
	return true;
}

void members_note_live(struct members *members, const char *source)
{
	snprintf(members->source, DIGEST_SIZE, "%s", source);
	for (size_t i = members->pending.count; i-- > 0;)
		if (text_equal(members->pending.items[i], source))
			list_remove(&members->pending, i);
}

void members_free(struct members *members)
{
	FOR_EACH(struct member, member, members)
		member_free(member);
	free((void *)members->items);
	dict_free(&members->by_name);
	free_nodes(members);
	list_free(&members->pending);
	buffer_free(&members->key);
	role_bundles_set(&members->live, &(struct buffer){0});
	role_bundles_set(&members->offered, &(struct buffer){0});
	*members = (struct members){0};
}

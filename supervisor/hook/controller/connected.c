/* What the compute containers have told slurm-link. */
#include "hook/controller/connected.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/drain_reason.h"
#include "hook/common/identity.h"
#include "hook/common/link_client.h"
#include "hook/common/node_settings.h"
#include "hook/slurm/client/daemon_info.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

/* On the volume: a section for each node whose InstanceId, which is its `tag`, is out of date. */
#define DECLARED_FILE "declared"

static size_t add_sections(struct connected *connected, const struct buffer *record)
{
	struct buffer section = {0};

	for (size_t offset = 0; record_next_section(record, LINK_NODE, &offset, &section);) {
		*ARRAY_PUSH(connected->sections, connected->count) = section;
		section = (struct buffer){0};
	}
	return connected->count;
}

void connected_read(struct connected *connected, const struct node_infos *nodes)
{
	AUTO_BUFFER struct buffer members = {0};
	AUTO_BUFFER struct buffer stored = {0};
	size_t member_count;

	if (link_share_nodes(nodes, &members) < 0)
		buffer_free(&members);
	state_file_read(ON_VOLUME, DECLARED_FILE, &stored);
	member_count = add_sections(connected, &members);
	add_sections(connected, &stored);
	for (size_t i = 0; i < connected->count; i++)
		dict_put(i < member_count ? &connected->members : &connected->stored,
			 record_get(&connected->sections[i], LINK_NODE), &connected->sections[i]);
}

static bool is_present(const struct buffer *member)
{
	return member != NULL && record_get_number(member, "present") != 0;
}

void connected_read_tag(struct connected *connected, const struct node_info *node,
			struct node_tag *tag)
{
	const struct buffer *declared = dict_get(&connected->members, node->name);
	const struct buffer *stored = dict_get(&connected->stored, node->name);
	const char *group, *switches;

	node_tag_read(tag, node->instance_id);
	if (!is_present(declared))
		declared =
			stored != NULL && text_equal(record_get(stored, "tag"), node->instance_id)
				? stored
				: NULL;
	if (declared == NULL)
		return;
	group = node_is_group(record_text(declared, "group")) ? record_text(declared, "group") : "";
	switches = node_is_switch_path(record_text(declared, "switches"))
			   ? record_text(declared, "switches")
			   : "";
	if (text_equal(group, tag->group) && text_equal(switches, tag->switch_path))
		return;
	string_replace(&tag->group, group);
	string_replace(&tag->switch_path, switches);
	record_put(&connected->to_store, LINK_NODE, node->name);
	record_put(&connected->to_store, "tag", node->instance_id);
	record_put(&connected->to_store, "group", group);
	record_put(&connected->to_store, "switches", switches);
}

void connected_store(const struct connected *connected)
{
	if (connected->to_store.length > 0)
		state_file_write(ON_VOLUME, DECLARED_FILE, &connected->to_store, NULL);
	else
		state_file_remove(ON_VOLUME, DECLARED_FILE);
}

static bool is_numeric(const char *address)
{
	struct in6_addr ignored;

	return inet_pton(AF_INET, address, &ignored) == 1 ||
	       inet_pton(AF_INET6, address, &ignored) == 1;
}

/* slurmctld resolves a name only once, so it goes on using the address that the node last had. */
static const char *last_address(const struct connected *connected, const struct node_info *node)
{
	const struct buffer *member = dict_get(&connected->members, node->name);

	if (is_numeric(node->address))
		return node->address;
	return member != NULL ? record_get(member, "address") : NULL;
}

/* The short name of the host whose slurmd answers there, which the caller frees, or NULL. */
static char *who_answers(const struct conf *conf, const char *address, int64_t port)
{
	AUTO_FREE char *number = string_format("%jd", (intmax_t)port);
	const struct endpoint slurmd = endpoint_make(address, number, number);
	AUTO_BUFFER struct buffer listing = {0};
	struct slurm_query query;
	char *host;

	daemon_info_start_slurmd(&query, conf, &slurmd, identity_host());
	slurm_query_finish(&query, &listing, NULL);
	host = daemon_info_get(&listing, "Hostname");
	if (host != NULL)
		host[strcspn(host, ".")] = '\0';
	return host;
}

/* Containers behind one NAT share an address, so only the slurmd's own word is proof. */
static bool is_displaced(const struct connected *connected, const struct node_info *node,
			 const struct buffer *newcomer, const struct conf *conf)
{
	const struct buffer *member = dict_get(&connected->members, node->name);
	const char *address = last_address(connected, node), *other = record_text(newcomer, "host");
	AUTO_FREE char *own =
		member != NULL ? string_copy(record_text(member, "host"))
			       : string_copy_part(node->hostname, strcspn(node->hostname, "."));
	AUTO_FREE char *at_address = NULL;
	AUTO_FREE char *at_name = NULL;

	if (text_equal(own, other))
		return false;
	at_address = who_answers(conf, address, node->port);
	if (!text_equal(at_address, other))
		return false;
	at_name = address != node->address ? who_answers(conf, node->address, node->port) : NULL;
	return !text_equal(at_name, own);
}

void connected_end_displaced(const struct connected *connected, const struct node_infos *nodes,
			     const struct conf *conf)
{
	AUTO_DICT struct dict occupants = {0};

	for (size_t i = 0; i < connected->count; i++)
		if (is_present(&connected->sections[i]))
			dict_put(&occupants, record_text(&connected->sections[i], "address"),
				 &connected->sections[i]);
	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_info *node = &nodes->items[i];
		const char *address = last_address(connected, node);
		const struct buffer *newcomer =
			address != NULL ? dict_get(&occupants, address) : NULL;
		AUTO_FREE char *reason = NULL;

		if (newcomer == NULL ||
		    node_info_is(node, NODE_DOWN | NODE_POWERED_DOWN | NODE_BOOTING) ||
		    is_present(dict_get(&connected->members, node->name)) ||
		    !is_displaced(connected, node, newcomer, conf))
			continue;
		reason = drain_reason_is_foreign(node) ? drain_reason_given(node)
						       : string_copy(REASON_STOPPED);
		if (node_info_set_state(LIVE_CONF, node->name, "DOWN", reason, NULL) == 0)
			fprintf(stderr, "%s is down: it is gone, and %s has its address %s now\n",
				node->name, record_get(newcomer, LINK_NODE), address);
	}
}

void connected_free(struct connected *connected)
{
	for (size_t i = 0; i < connected->count; i++)
		buffer_free(&connected->sections[i]);
	free(connected->sections);
	dict_free(&connected->members);
	dict_free(&connected->stored);
	buffer_free(&connected->to_store);
}

/* slurm-link's messages: any poll leaves the table valid JSON, and a reply writes only plain names.
 */
#include "fuzz.h"

#include <json-c/json.h>

#include "hook/common/bundle.h"
#include "hook/common/named_scripts.h"
#include "hook/link/conversation.h"
#include "hook/link/offer.h"
#include "hook/slurm/client/jobs.h"
#include "lib/base/json.h"
#include "lib/base/record.h"

static void require_json(const struct members *members)
{
	struct json_object *table = members_describe(members, 0), *again;
	AUTO_BUFFER struct buffer text = {0};

	json_write(table, &text);
	again = json_tokener_parse(text.data);
	REQUIRE(again != NULL);
	json_object_put(again);
	json_object_put(table);
}

/* The input serves as the poll, and as each request from the controller's own container. */
static void as_controller(const struct buffer *input)
{
	struct members members = {0};
	struct offer offer = {.release = "24.11.5"};
	struct member *member = members_take_report(&members, input, "192.0.2.1");
	struct conversation conversation = {0};
	AUTO_BUFFER struct buffer notice = {0};
	AUTO_BUFFER struct buffer reply = {0};
	struct shared_bundle *bundle;

	members_take_nodes(&members, input);
	offer_begin(&offer, &members, input, 0);
	if (member != NULL) {
		REQUIRE(strpbrk(member->name, " \t\r\n=,#\\\"[/") == NULL);
		offer_consider(&offer, &members, member, 0);
		members_write_notice(&members, member, &notice, &bundle);
		REQUIRE(conversation_take(&conversation, &notice));
	}
	offer_end(&offer, &members, &reply);
	members_write_compute(&members, 0, &reply);
	require_json(&members);
	members_advance(&members, INT32_MAX);
	require_json(&members);
	conversation_free(&conversation);
	members_free(&members);
}

static void require_contained(const struct buffer *bundle)
{
	AUTO_LIST struct list paths = {0};

	tree_remove("outer");
	bundle_unpack(bundle, "outer/inner");
	tree_list("outer", &paths);
	FOR_EACH(const char, path, &paths)
		REQUIRE(text_starts(path, "inner/") &&
			strchr(path + strlen("inner/"), '/') == NULL);
}

static void as_node(const struct buffer *input)
{
	struct conversation conversation = {0};
	AUTO_BUFFER struct buffer report = {0};
	AUTO_CONF struct conf conf = {0};
	AUTO_FILESET struct fileset scripts = {0};
	AUTO_JOBS struct jobs jobs = {0};

	conversation_take(&conversation, input);
	if (conversation_next_offer(&conversation) != NULL)
		conversation_answer(&conversation, input->data);
	conversation_write(&conversation, &report);
	conversation_free(&conversation);
	jobs_take_record(&jobs, input);
	bundle_read_conf(input, &conf);
	named_scripts_unpack(&conf, "prolog", &scripts);
	require_contained(input);
}

static void fuzz(const struct buffer *input)
{
	as_controller(input);
	as_node(input);
}

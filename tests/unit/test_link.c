/* The controller's table and its offers, against a container's end of the conversation. */
#include "unit.h"

#include <json-c/json.h>

#include "hook/common/bundle.h"
#include "hook/link/conversation.h"
#include "hook/link/offer.h"
#include "hook/link/protocol.h"
#include "hook/slurm/client/slurm_query.h"
#include "lib/base/record.h"

struct pair_of_ends {
	struct members members;
	struct offer offer;
	struct conversation conversation;
	struct member *member;
	int64_t serial, now_ms;
};

static void write_bundle(struct buffer *bundle, const char *text)
{
	record_put(bundle, "file", "gres.conf");
	record_put(bundle, "text", "Name=gpu");
	record_put(bundle, "file", "slurm.conf");
	record_put(bundle, "text", text);
}

static void go_live(struct pair_of_ends *ends, const char *text)
{
	AUTO_BUFFER struct buffer bundle = {0};

	write_bundle(&bundle, text);
	role_bundles_set(&ends->members.live, &bundle);
}

static void begin_offer(struct pair_of_ends *ends, const char *text, bool harmless)
{
	AUTO_BUFFER struct buffer request = {0};

	record_put_number(&request, "harmless", harmless);
	write_bundle(&request, text);
	offer_begin(&ends->offer, &ends->members, &request, ends->now_ms);
	offer_consider(&ends->offer, &ends->members, ends->member, ends->now_ms);
}

/* One poll. Returns the bytes of the files that its reply has, or -1 if the poll would be held. */
static int poll_once(struct pair_of_ends *ends, const char *release)
{
	AUTO_BUFFER struct buffer report = {0};
	AUTO_BUFFER struct buffer notice = {0};
	AUTO_BUFFER struct buffer reply = {0};
	struct shared_bundle *bundle;

	record_put(&report, "name", "c1");
	record_put(&report, "role", "compute");
	record_put(&report, "slurm", release);
	record_put(&report, "state", "current");
	record_put_number(&report, "serial", ++ends->serial);
	conversation_write(&ends->conversation, &report);
	ends->member = members_take_report(&ends->members, &report, "192.0.2.1");
	ends->member->replied_ms = ends->now_ms;
	assert_null(members_take_report(&ends->members, &report, "192.0.2.1"));
	if (!members_write_notice(&ends->members, ends->member, &notice, &bundle))
		return -1;
	if (bundle != NULL)
		buffer_append(&reply, bundle->files.data, bundle->files.length);
	buffer_append(&reply, notice.data, notice.length);
	assert_true(conversation_take(&ends->conversation, &reply));
	return bundle != NULL ? (int)bundle->files.length : 0;
}

static void assert_state(const struct pair_of_ends *ends, const char *state)
{
	struct json_object *table = members_describe(&ends->members, ends->now_ms);

	assert_string_equal(slurm_query_text(table, "/nodes/c1/state"), state);
	json_object_put(table);
}

static void assert_ends_with(struct pair_of_ends *ends, const char *key, const char *value)
{
	AUTO_BUFFER struct buffer reply = {0};

	assert_true(offer_is_complete(&ends->offer, &ends->members, ends->now_ms));
	offer_end(&ends->offer, &ends->members, &reply);
	assert_string_equal(or_null(record_get(&reply, key)), value);
}

static int connect_ends(void **state)
{
	struct pair_of_ends *ends = *state = memory_zeroed(sizeof(*ends));

	ends->offer.release = "24.11.5";
	go_live(ends, "old");
	assert_true(poll_once(ends, "24.11.5") > 0);
	assert_int_equal(poll_once(ends, "24.11.5"), -1);
	return 0;
}

static int free_ends(void **state)
{
	struct pair_of_ends *ends = *state;

	members_free(&ends->members);
	conversation_free(&ends->conversation);
	free(ends);
	return 0;
}

static void files_that_were_offered_are_not_sent_again(void **state)
{
	struct pair_of_ends *ends = *state;

	begin_offer(ends, "new", false);
	assert_true(poll_once(ends, "24.11.5") > 0);
	assert_non_null(conversation_next_offer(&ends->conversation));
	assert_null(conversation_next_offer(&ends->conversation));
	assert_false(offer_is_complete(&ends->offer, &ends->members, ends->now_ms));
	conversation_answer(&ends->conversation, NULL);
	assert_int_equal(poll_once(ends, "24.11.5"), -1);
	assert_ends_with(ends, "refusal", "(null)");
	assert_state(ends, "current");
	go_live(ends, "new");
	assert_state(ends, "behind");
	assert_int_equal(poll_once(ends, "24.11.5"), 0);
	assert_int_equal(poll_once(ends, "24.11.5"), -1);
	assert_state(ends, "current");
}

static void a_refusal_is_used_again_only_for_a_moment(void **state)
{
	struct pair_of_ends *ends = *state;

	begin_offer(ends, "new", false);
	poll_once(ends, "24.11.5");
	conversation_next_offer(&ends->conversation);
	conversation_answer(&ends->conversation, "no");
	poll_once(ends, "24.11.5");
	assert_ends_with(ends, "refusal", "no");
	begin_offer(ends, "new", false);
	assert_ends_with(ends, "refusal", "no");
	ends->now_ms += 3000;
	begin_offer(ends, "new", false);
	assert_int_equal(poll_once(ends, "24.11.5"), 0);
	assert_non_null(conversation_next_offer(&ends->conversation));
}

static void only_another_release_checks_a_harmless_change(void **state)
{
	struct pair_of_ends *ends = *state;

	begin_offer(ends, "new", true);
	assert_ends_with(ends, "silent", "(null)");
	poll_once(ends, "23.11.1");
	begin_offer(ends, "new", true);
	assert_true(poll_once(ends, "23.11.1") > 0);
}

static void a_container_that_does_not_poll_again_is_silent(void **state)
{
	struct pair_of_ends *ends = *state;

	begin_offer(ends, "new", false);
	poll_once(ends, "24.11.5");
	ends->now_ms += LINK_SILENCE_MS;
	assert_ends_with(ends, "silent", "c1");
	assert_state(ends, "silent");
}

static void a_bundle_has_no_key_and_replaces_what_slurm_would(void **state UNUSED)
{
	AUTO_BUFFER struct buffer bundle = {0};
	AUTO_BUFFER struct buffer outside = {0};
	AUTO_LIST struct list names = {0};

	put("from/slurm.conf", "Prolog=first.sh\nEpilog=slurm.key\n");
	put("from/first.sh", "true");
	put("from/slurm.key", "sesame");
	put("from/slurmdbd.conf", "StoragePass=sesame");
	put("to/gres.conf", "Name=gpu");
	bundle_read(&bundle, "from", "compute");
	assert_int_equal(bundle_unpack(&bundle, "to"), 0);
	directory_list("to", &names);
	assert_list(&names, "first.sh|slurm.conf");
	record_put(&outside, "file", "../outside");
	assert_int_equal(bundle_unpack(&outside, "to"), -1);
	assert_false(file_exists("outside"));
}

#define CONNECTED(function) cmocka_unit_test_setup_teardown(function, connect_ends, free_ends)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONNECTED(files_that_were_offered_are_not_sent_again),
		CONNECTED(a_refusal_is_used_again_only_for_a_moment),
		CONNECTED(only_another_release_checks_a_harmless_change),
		CONNECTED(a_container_that_does_not_poll_again_is_silent),
		TEST_IN_SCRATCH(a_bundle_has_no_key_and_replaces_what_slurm_would),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Offering a candidate to the containers, and gathering their answers. */
#include "hook/link/offer.h"

#include <string.h>

#include "hook/common/bundle.h"
#include "hook/common/link_client.h"
#include "hook/link/protocol.h"
#include "lib/base/text.h"

/* A held change is checked again every few seconds, so answers are used again for a while. */
enum { REFUSAL_LIFETIME_MS = 2000, ANSWER_LIFETIME_MS = 60000 };

void offer_begin(struct offer *offer, struct members *members, const struct buffer *request,
		 int64_t now_ms)
{
	AUTO_BUFFER struct buffer bundle = {0};

	bundle_extract(request, &bundle);
	role_bundles_set(&members->offered, &bundle);
	offer->round++;
	offer->harmless = record_get_number(request, "harmless") != 0;
	offer->fresh = record_get_number(request, "fresh") != 0;
	offer->held = record_get_number(request, "held") != 0;
	offer->end_ms = now_ms + LINK_ANSWER_MS;
}

static bool has_answered(const struct member *member)
{
	return member->offer.id != 0 &&
	       record_get_number(&member->report, "answered") == member->offer.id;
}

static bool answer_still_holds(const struct offer *offer, const struct member *member,
			       const char *digest, int64_t now_ms)
{
	bool may_lift_hold = record_get(&member->report, "refusal") != NULL && !offer->held;

	return !offer->fresh && has_answered(member) && text_equal(member->offer.digest, digest) &&
	       now_ms < member->offer.asked_ms +
				(may_lift_hold ? REFUSAL_LIFETIME_MS : ANSWER_LIFETIME_MS);
}

bool offer_consider(struct offer *offer, const struct members *members, struct member *member,
		    int64_t now_ms)
{
	const struct shared_bundle *bundle;

	if (member->offer.round == offer->round || !member_is_present(member, now_ms))
		return false;
	bundle = role_bundles_get(&members->offered, record_get(&member->report, "role"));
	member->offer.round = offer->round;
	member->offer.awaited = bundle != NULL &&
				!(offer->harmless &&
				  text_equal(record_get(&member->report, "slurm"), offer->release));
	if (!member->offer.awaited || answer_still_holds(offer, member, bundle->digest, now_ms))
		return false;
	member->offer.id = ++offer->last_id;
	member->offer.asked_ms = now_ms;
	memcpy(member->offer.digest, bundle->digest, DIGEST_SIZE);
	return true;
}

bool offer_is_complete(const struct offer *offer, const struct members *members, int64_t now_ms)
{
	for (size_t i = members->count; now_ms < offer->end_ms && i-- > 0;) {
		const struct member *member = members->items[i];

		if (member->offer.awaited && member_is_present(member, now_ms) &&
		    !has_answered(member))
			return false;
	}
	return true;
}

void offer_end(const struct offer *offer, struct members *members, struct buffer *reply)
{
	AUTO_BUFFER struct buffer refusals = {0};

	for (size_t i = 0; i < members->node_count; i++)
		if (text_equal(members->nodes[i].state, LINK_IN_SERVICE) &&
		    dict_get(&members->by_name, members->nodes[i].name) == NULL)
			record_put(reply, "unasked", members->nodes[i].name);
	FOR_EACH(struct member, member, members) {
		const struct slurm_view *node = dict_get(&members->nodes_by_name, member->name);
		bool answered = member->offer.awaited && has_answered(member);
		bool is_missed = member->offer.awaited ||
				 (member->offer.round != offer->round && node != NULL &&
				  text_equal(node->state, LINK_IN_SERVICE));

		record_put(reply, "member", member->name);
		if (answered && record_get(&member->report, "refusal") != NULL) {
			record_put(&refusals, LINK_NODE, member->name);
			record_put(&refusals, "role", record_get(&member->report, "role"));
			record_put(&refusals, "refusal", record_get(&member->report, "refusal"));
		} else if (!answered && is_missed) {
			record_put(reply, "silent", member->name);
			member->offer.id = 0;
		}
		member->offer.awaited = false;
	}
	buffer_append(reply, refusals.data, refusals.length);
	role_bundles_set(&members->offered, &(struct buffer){0});
}

/* Offering a candidate to the containers, and gathering their answers. It only decides. */
#pragma once

#include "hook/link/members.h"

/* Zero-initialise it. It serves one offer after another. */
struct offer {
	const char *release; /* of the controller's Slurm; not owned */
	unsigned round;
	int64_t last_id; /* start it at a number that an earlier process has not reached */
	bool harmless, fresh, held;
	int64_t end_ms;
};

/* Takes an "offer" request. */
void offer_begin(struct offer *offer, struct members *members, const struct buffer *request,
		 int64_t now_ms);
/* Returns whether the member has just been asked, and so has news. */
bool offer_consider(struct offer *offer, const struct members *members, struct member *member,
		    int64_t now_ms);
bool offer_is_complete(const struct offer *offer, const struct members *members, int64_t now_ms);
/* Writes the reply to the request. */
void offer_end(const struct offer *offer, struct members *members, struct buffer *reply);

/* What a container has been told by the controller, and what it says in its next poll. It only
 * decides; node.c sends and receives. */
#pragma once

#include "lib/base/fileset.h"

/* Zero-initialise it. */
struct conversation {
	struct buffer notice; /* the last one, without a view */
	struct known_bundle {
		struct buffer files;
		char digest[DIGEST_SIZE];
	} announced, offered;
	int64_t checked; /* the id of the last offer that a check was started for */
	char checked_digest[DIGEST_SIZE];
	int64_t answered;      /* and of the last that it has ended for */
	struct buffer refusal; /* which is empty if it has passed */
};

/* Takes a reply to a poll. Returns false if it has no notice. */
bool conversation_take(struct conversation *conversation, const struct buffer *reply);
/* Returns the files of an offer that no check has been started for, or NULL, and notes it. */
const struct buffer *conversation_next_offer(struct conversation *conversation);
/* `refusal` is NULL if the check has passed. */
void conversation_answer(struct conversation *conversation, const char *refusal);
/* Whether the last offer has passed here, and is now the controller's config. */
bool conversation_has_passed_config(const struct conversation *conversation);
/* Adds the keys of a poll that follow from all this. */
void conversation_write(const struct conversation *conversation, struct buffer *report);
void conversation_free(struct conversation *conversation);

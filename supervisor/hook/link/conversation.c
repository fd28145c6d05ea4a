/* What a container has been told by the controller, and what it says in its next poll. */
#include "hook/link/conversation.h"

#include <string.h>

#include "hook/common/bundle.h"
#include "hook/link/protocol.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

static const char *const notice_keys[] = {LINK_NOTICE,	 "config",	 "source", "pending",
					  "slurm-state", "slurm-reason", "offer",  "offered",
					  "key",	 "key-stage",	 "key-old"};

static void replace(struct known_bundle *known, const struct buffer *files)
{
	buffer_copy(&known->files, files);
	bundle_digest(files, known->digest);
}

bool conversation_take(struct conversation *conversation, const struct buffer *reply)
{
	const char *config = record_text(reply, "config");
	AUTO_BUFFER struct buffer files = {0};
	char digest[DIGEST_SIZE];

	if (record_get(reply, LINK_NOTICE) == NULL)
		return false;
	buffer_free(&conversation->notice);
	for (size_t i = 0; i < COUNT_OF(notice_keys); i++)
		record_put(&conversation->notice, notice_keys[i],
			   record_get(reply, notice_keys[i]));
	/* A config that goes live has usually been offered first, and is not sent again. */
	if (*config != '\0' && text_equal(config, conversation->offered.digest))
		replace(&conversation->announced, &conversation->offered.files);
	bundle_extract(reply, &files);
	bundle_digest(&files, digest);
	if (files.length > 0)
		replace(text_equal(digest, config) ? &conversation->announced
						   : &conversation->offered,
			&files);
	return true;
}

const struct buffer *conversation_next_offer(struct conversation *conversation)
{
	const struct known_bundle *known[] = {&conversation->offered, &conversation->announced};
	int64_t id = record_get_number(&conversation->notice, "offer");

	for (size_t i = 0; id != 0 && id != conversation->checked && i < COUNT_OF(known); i++) {
		if (known[i]->files.length == 0 ||
		    !text_equal(known[i]->digest, record_get(&conversation->notice, "offered")))
			continue;
		conversation->checked = id;
		memcpy(conversation->checked_digest, known[i]->digest, DIGEST_SIZE);
		return &known[i]->files;
	}
	return NULL;
}

void conversation_answer(struct conversation *conversation, const char *refusal)
{
	conversation->answered = conversation->checked;
	buffer_free(&conversation->refusal);
	if (refusal != NULL)
		buffer_append(&conversation->refusal, refusal, strnlen(refusal, LINK_REASON_LIMIT));
}

bool conversation_has_passed_config(const struct conversation *conversation)
{
	return conversation->answered == conversation->checked &&
	       conversation->refusal.length == 0 &&
	       text_equal(conversation->checked_digest,
			  record_get(&conversation->notice, "config"));
}

void conversation_write(const struct conversation *conversation, struct buffer *report)
{
	record_put(report, "seen", record_get(&conversation->notice, LINK_NOTICE));
	record_put(report, "config", conversation->announced.digest);
	if (!text_equal(conversation->offered.digest, conversation->announced.digest))
		record_put(report, "offered", conversation->offered.digest);
	record_put_number(report, "answered", conversation->answered);
	if (conversation->refusal.length > 0)
		record_put(report, "refusal", conversation->refusal.data);
}

void conversation_free(struct conversation *conversation)
{
	buffer_free(&conversation->notice);
	buffer_free(&conversation->announced.files);
	buffer_free(&conversation->offered.files);
	buffer_free(&conversation->refusal);
}

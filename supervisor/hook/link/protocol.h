/* What the two ends of slurm-link agree on. docs/development/link.md describes the messages. */
#pragma once

#define LINK_PATH "/v1"
/* In a reply, the first key after the bundle, if there is one. */
#define LINK_NOTICE "notice"
/* In a dismissal: another controller is in control. */
#define LINK_STANDBY "standby"

enum {
	LINK_REQUEST_LIMIT = 16 << 10,
	LINK_REPLY_LIMIT = 17 << 20,
	LINK_REASON_LIMIT = 4000,
	/* A poll is answered after this long even if there is no news. */
	LINK_HOLD_MS = 240000,
	/* A container polls again within the first, and counts as silent after the second. */
	LINK_REPOLL_MS = 500,
	LINK_SILENCE_MS = 4000,
	/* For a container that has said that it is checking. */
	LINK_ANSWER_MS = 20000,
};

/* The controller's table of the containers that have connected, and of the nodes that Slurm has.
 * Nothing in it is stored: each container tells everything again with each poll. It only decides;
 * controller.c sends and receives. */
#pragma once

#include "hook/link/shared_bundle.h"
#include "lib/base/dict.h"
#include "lib/base/list.h"

struct exchange;
struct json_object;

struct member {
	char *name, *address;
	struct buffer report;  /* its last poll */
	struct exchange *poll; /* while that awaits its reply */
	int64_t replied_ms;    /* when it last got one */
	int64_t closed_ms;     /* when it hung up in the middle of a poll, or 0 */
	bool was_silent;       /* at the last members_advance() */
	struct {
		unsigned round; /* of the last offer that it was considered for */
		bool awaited;	/* in that one */
		int64_t id;	/* what its answer must quote, or 0 */
		int64_t asked_ms;
		char digest[DIGEST_SIZE];
	} offer;
	int64_t surveyed;   /* the last of its `ask` numbers that a survey has taken up */
	struct buffer view; /* the survey's answer */
};

struct slurm_view {
	char *name, *state, *reason;
};

/* Zero-initialise it. */
struct members {
	struct member **items;
	size_t count;
	struct dict by_name;
	struct slurm_view *nodes;
	size_t node_count;
	struct dict nodes_by_name;
	struct buffer shared_nodes; /* the request that those came from */
	int64_t shared_ms;	    /* and when it last came */
	struct role_bundles live, offered;
	char source[DIGEST_SIZE]; /* of the live config */
	struct list pending; /* the sources of the last rehearsed changes that did not go live */
	struct buffer key;   /* what slurm_key_announce() has said */
	bool changed;	     /* the status, since the caller cleared this */
};

/* A node's copy of a change can outlast the controller's, so several are remembered. Returns
 * whether this one is news. */
bool members_note_pending(struct members *members, const char *source);
void members_note_live(struct members *members, const char *source);
/* Takes in a poll. Returns NULL if it is not valid, or is older than the member's last. The caller
 * answers the `poll` that is left from before. */
struct member *members_take_report(struct members *members, const struct buffer *report,
				   const char *address);
bool member_is_present(const struct member *member, int64_t now_ms);
/* Writes what the controller has to say to it. Returns whether that is news. *bundle is the files
 * to send along, or NULL. */
bool members_write_notice(const struct members *members, const struct member *member,
			  struct buffer *notice, struct shared_bundle **bundle);
/* Takes a "nodes" request. Returns whether it differs from the last. */
bool members_take_nodes(struct members *members, const struct buffer *request);
/* Adds a section for each compute container. */
void members_write_compute(const struct members *members, int64_t now_ms, struct buffer *reply);
/* Adds a section for each container that a new key of auth/slurm has to reach. */
void members_write_keys(const struct members *members, int64_t now_ms, struct buffer *reply);
size_t members_count_present(const struct members *members, int64_t now_ms);
/* Notes who has fallen silent, and drops those that are gone for good. Returns when to call again.
 */
int64_t members_advance(struct members *members, int64_t now_ms);
/* What `status --cluster --json` prints. The caller owns it. */
struct json_object *members_describe(const struct members *members, int64_t now_ms);
void members_free(struct members *members);

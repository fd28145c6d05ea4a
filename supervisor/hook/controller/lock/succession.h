/* When a controller takes the volume's lock, and when it gives it up. It only decides; service.c
 * acts. docs/development/lock.md gives the reasons for these rules. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum claim { CLAIM_NOT, CLAIM_TAKE, CLAIM_BREAK };

/* What a controller that does not hold the lock knows. */
struct claimant {
	int rank;	     /* as identity_controller_rank() gives it */
	bool has_backups;    /* slurm.conf names more than one controller */
	bool is_fit;	     /* it could take over */
	bool another_is_fit; /* so could another controller */
	int64_t timeout_ms;  /* see succession_timeout_ms() */

	bool is_free;
	int64_t unchanged_ms; /* for how long the lock has been free, or its holder silent */
	bool was_seen_held;
	/* What the last holder has left in the lock's file. */
	bool was_this_container, was_this_host, was_released;
	enum { NEXT_ANYONE, NEXT_THIS_HOST, NEXT_ANOTHER } next;
};

enum claim succession_claim(const struct claimant *claimant);

enum yield {
	YIELD_NOT,
	YIELD_TO_SENIOR, /* a controller that slurm.conf lists earlier is back */
	YIELD_CUT_OFF,	 /* the nodes reach another controller, and not this one */
	YIELD_SHUT_DOWN, /* as by `scontrol takeover` */
	YIELD_STOPPED,
	YIELD_FAILING,
};

/* What the holder knows of itself, and of one other controller. */
struct handover {
	int rank, other_rank;
	int64_t timeout_ms;
	bool other_is_fit, other_wants, other_has_nodes;
	bool was_shut_down, is_stopped, is_failing; /* its own slurmctld */
	int64_t down_ms;			    /* since that last worked */
};

enum yield succession_yield(const struct handover *handover);

/* How long a controller may be silent or down before another takes over. It is shorter than
 * SlurmctldTimeout, so that the other answers by then. */
int64_t succession_timeout_ms(int64_t slurmctld_timeout_s);

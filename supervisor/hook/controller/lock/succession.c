/* When a controller takes the volume's lock, and when it gives it up. */
#include "hook/controller/lock/succession.h"

#include "lib/base/memory.h"

enum {
	/* A holder whose service slurm-lock was killed takes the lock again within this time. It
	 * also keeps the backups from trying all at once. */
	TURN_MS = 2000,
	HANDOVER_MS = 10000,
	TAKEOVER_MS = 10000,
	LEAST_TIMEOUT_MS = 8000,
	USUAL_TIMEOUT_S = 120,
};

int64_t succession_timeout_ms(int64_t slurmctld_timeout_s)
{
	int64_t timeout_s =
		slurmctld_timeout_s > 0 ? MIN(slurmctld_timeout_s, UINT16_MAX) : USUAL_TIMEOUT_S;

	return MAX(timeout_s * 1000 - TAKEOVER_MS, LEAST_TIMEOUT_MS);
}

static int64_t wait_for_free_lock_ms(const struct claimant *claimant)
{
	if (claimant->next != NEXT_ANYONE)
		return claimant->next == NEXT_THIS_HOST ? 0 : HANDOVER_MS;
	if (claimant->rank <= 0)
		return claimant->was_seen_held && !claimant->was_released ? TURN_MS : 0;
	/* When all containers start together, the primary gets time to come first. */
	if (!claimant->was_seen_held && !claimant->was_this_host)
		return claimant->timeout_ms;
	return (int64_t)TURN_MS * claimant->rank;
}

enum claim succession_claim(const struct claimant *claimant)
{
	if (claimant->is_free && claimant->was_this_container)
		return CLAIM_TAKE;
	if (!claimant->is_fit || (claimant->rank < 0 && claimant->another_is_fit))
		return CLAIM_NOT;
	if (claimant->is_free)
		return claimant->unchanged_ms >= wait_for_free_lock_ms(claimant) ? CLAIM_TAKE
										 : CLAIM_NOT;
	/* Only a holder that has backups gives signs of life. */
	if (!claimant->has_backups || claimant->rank < 0)
		return CLAIM_NOT;
	return claimant->unchanged_ms >=
			       claimant->timeout_ms + (int64_t)TURN_MS * MAX(claimant->rank - 1, 0)
		       ? CLAIM_BREAK
		       : CLAIM_NOT;
}

enum yield succession_yield(const struct handover *handover)
{
	if (!handover->other_is_fit)
		return YIELD_NOT;
	if (handover->other_has_nodes)
		return YIELD_CUT_OFF;
	if (handover->other_wants && handover->other_rank < handover->rank)
		return YIELD_TO_SENIOR;
	if (handover->was_shut_down)
		return YIELD_SHUT_DOWN;
	if (handover->down_ms < handover->timeout_ms)
		return YIELD_NOT;
	return handover->is_stopped   ? YIELD_STOPPED
	       : handover->is_failing ? YIELD_FAILING
				      : YIELD_NOT;
}

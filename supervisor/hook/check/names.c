/* Static nodes whose names do not resolve. slurmctld stalls for up to 10 s on each as it reloads.
 */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "hook/check/review.h"
#include "lib/base/clock.h"

enum { BATCH = 64, NEW_NAMES_MS = 20000, OLD_NAMES_MS = 300, TOLERATED = 2 };

static bool is_numeric(const char *address)
{
	struct in6_addr ignored;

	return inet_pton(AF_INET, address, &ignored) == 1 ||
	       inet_pton(AF_INET6, address, &ignored) == 1;
}

/* Look-ups that are still under way own their requests, so those are never freed. */
static void resolve_batch(char *const *names, size_t count, int64_t deadline_ms, bool late_fails,
			  struct list *failed)
{
	static const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
	struct gaicb *requests = memory_zeroed(count * sizeof(*requests));
	struct gaicb *pointers[BATCH];

	for (size_t i = 0; i < count; i++) {
		requests[i] =
			(struct gaicb){.ar_name = string_copy(names[i]), .ar_request = &hints};
		pointers[i] = &requests[i];
	}
	getaddrinfo_a(GAI_NOWAIT, pointers, (int)count, NULL);
	for (size_t i = 0; i < count; i++) {
		const struct gaicb *awaited[] = {&requests[i]};
		int error;

		while ((error = gai_error(&requests[i])) == EAI_INPROGRESS &&
		       clock_now_ms() < deadline_ms)
			gai_suspend(awaited, 1, &(struct timespec){.tv_nsec = 50000000});
		if (error != 0 && (error != EAI_INPROGRESS || late_fails))
			list_add(failed, names[i]);
	}
}

/* Stops once more than `tolerated` names have failed. Returns whether any were left untried. */
static bool resolve(const struct list *names, int64_t budget_ms, size_t tolerated,
		    struct list *failed)
{
	int64_t deadline_ms = clock_now_ms() + budget_ms;
	size_t done = 0;

	for (; done < names->count && failed->count <= tolerated && clock_now_ms() < deadline_ms;
	     done += BATCH)
		resolve_batch(names->items + done, MIN(names->count - done, BATCH), deadline_ms,
			      tolerated == 0, failed);
	return done < names->count;
}

static void report(const struct list *failed, bool more, struct buffer *findings)
{
	AUTO_FREE char *summary = list_summary(failed);

	buffer_line(
		findings,
		"these node names do not resolve, and slurmctld stalls 10 s on each: %s%s; start "
		"the nodes, or give them a NodeAddr or State=FUTURE",
		summary, more ? " (and maybe others)" : "");
}

void names_check(struct review *review)
{
	struct hook *hook = review->hook;
	AUTO_LIST struct list fresh = {0};
	AUTO_LIST struct list known = {0};
	AUTO_LIST struct list failed = {0};
	bool more;

	for (size_t i = 0; i < review->next.nodes.count; i++) {
		const struct slurm_node *node = &review->next.nodes.items[i];
		const struct slurm_node *former = nodes_find(&review->now.nodes, node->name);
		bool is_new = review->has_now && (former == NULL || former->shape->dormant ||
						  strcmp(former->address, node->address) != 0);

		if (!node->shape->dormant && !is_numeric(node->address))
			list_add(is_new ? &fresh : &known, node->address);
	}
	more = resolve(&fresh, NEW_NAMES_MS, 0, &failed);
	if (failed.count > 0) {
		report(&failed, more, &hook->holds);
		return;
	}
	/* One or two old names that fail do not hold a change, and none holds a boot. */
	more = resolve(&known, OLD_NAMES_MS, TOLERATED, &failed);
	if (failed.count > 0)
		report(&failed, more,
		       review->has_now && failed.count > TOLERATED ? &hook->holds
								   : &hook->warnings);
}

/* Telling a watch's services about a change, and gathering their answers. */
#include "init/watch/action.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/process.h"

#define AUTO_SERVICES __attribute__((cleanup(forget_services)))

static void forget_services(struct services *services)
{
	free(services->items);
}

/* One that is off or was stopped will read the new files when it starts. */
static void find_named(const struct watches *set, const struct list *names, struct services *found)
{
	for (size_t i = 0; i < names->count; i++) {
		struct service *service = services_find(set->services, names->items[i]);

		if (service != NULL && service->life.wanted)
			*ARRAY_PUSH(found->items, found->count) = service;
	}
}

static int signal_for(const struct watch *base, const struct service *service)
{
	const struct named_value *pair = entries_find(&base->spec->signal, service_name(service));

	return pair != NULL ? process_signal_number(pair->value) : 0;
}

void action_begin(const struct watches *set, struct watch *base)
{
	AUTO_SERVICES struct services found = {0};

	find_named(set, &base->spec->services, &found);
	for (size_t i = 0; i < found.count; i++) {
		struct service *service = found.items[i];
		int number = base->rollout.owed == ACTION_USUAL ? signal_for(base, service) : 0;

		if (service->life.state == STATE_WAITING ||
		    (number == 0 && base->rollout.spare_restarts))
			continue;
		list_add(&base->rollout.asked, service_name(service));
		if (number != 0)
			service_reload(service, number);
		else
			service_start(service, true);
	}
}

void action_resume(const struct watches *set, struct watch *base)
{
	AUTO_SERVICES struct services found = {0};

	list_extend(&base->rollout.asked, &base->spec->services);
	find_named(set, &base->rollout.asked, &found);
	for (size_t i = 0; i < found.count; i++)
		service_owe_reload(found.items[i], signal_for(base, found.items[i]));
}

/* A restart is not repeated: a daemon with much state to load would never get up. */
void action_repeat(const struct watches *set, const struct watch *base)
{
	AUTO_SERVICES struct services found = {0};

	find_named(set, &base->rollout.asked, &found);
	for (size_t i = 0; i < found.count; i++) {
		struct service *service = found.items[i];

		if (service->spec->remote && service->answer == ANSWER_FAILED)
			service_reload(service, base->rollout.owed == ACTION_USUAL
							? signal_for(base, service)
							: 0);
		else if (service->spec->remote)
			continue;
		else if (service->reloading && signal_for(base, service) != 0)
			service_reload(service, signal_for(base, service));
		else if (service->answer != ANSWER_REFUSED)
			service->answer = service_is_up(service) ? ANSWER_YES : ANSWER_PENDING;
	}
}

enum answer action_answer(const struct watches *set, const struct watch *base, const char **reason)
{
	static const int severity[] = {
		[ANSWER_YES] = 0, [ANSWER_FAILED] = 1, [ANSWER_PENDING] = 2, [ANSWER_REFUSED] = 3};
	AUTO_SERVICES struct services found = {0};
	enum answer worst = ANSWER_YES;

	*reason = NULL;
	find_named(set, &base->rollout.asked, &found);
	for (size_t i = 0; i < found.count; i++) {
		if (severity[found.items[i]->answer] > severity[worst]) {
			worst = found.items[i]->answer;
			*reason = found.items[i]->reason;
		}
	}
	return worst;
}

unsigned action_verdicts(const struct watches *set, const struct watch *base, bool *any)
{
	AUTO_SERVICES struct services found = {0};
	unsigned total = 0;

	find_named(set, &base->spec->services, &found);
	for (size_t i = 0; i < found.count; i++)
		total += found.items[i]->verdicts;
	*any = found.count > 0;
	return total;
}

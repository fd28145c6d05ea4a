/* Telling a watch's services about a change, and gathering their answers. */
#include "init/watch/action.h"

#include "lib/base/process.h"

/* A service that is off or was stopped is skipped: it will read the new files when it starts. */
#define FOR_EACH_SERVICE(service, set, names)                                                      \
	for (size_t at = 0; at < (names)->count; at++)                                             \
		if (((service) = services_find((set)->services, (names)->items[at])) != NULL &&    \
		    (service)->life.wanted)

static int signal_for(const struct watch *base, const struct service *service)
{
	const struct named_value *pair = entries_find(&base->spec->signal, service_name(service));

	return pair != NULL ? process_signal_number(pair->value) : 0;
}

void action_begin(const struct watches *set, struct watch *base)
{
	enum action action = base->rollout.action;
	struct service *service;

	FOR_EACH_SERVICE(service, set, &base->spec->services) {
		int number = action != ACTION_RESTART ? signal_for(base, service) : 0;

		if (service->life.state == STATE_WAITING ||
		    (number == 0 && action == ACTION_SIGNAL_ONLY))
			continue;
		list_add(&base->asked, service_name(service));
		if (number != 0)
			service_reload(service, number);
		else
			service_start(service, true);
	}
}

void action_resume(const struct watches *set, struct watch *base)
{
	struct service *service;

	list_extend(&base->asked, &base->spec->services);
	FOR_EACH_SERVICE(service, set, &base->asked)
		service_queue_reload(service, signal_for(base, service));
	action_repeat(set, base);
}

/* A restart is not repeated: a daemon with much state to load would never get up. */
void action_repeat(const struct watches *set, const struct watch *base)
{
	struct service *service;

	FOR_EACH_SERVICE(service, set, &base->asked) {
		int number = signal_for(base, service);

		if (service->spec->remote && service->answer == ANSWER_FAILED)
			service_reload(service,
				       base->rollout.action != ACTION_RESTART ? number : 0);
		else if (service->spec->remote)
			continue;
		else if (service->reloading && number != 0)
			service_reload(service, number);
		else if (service->answer != ANSWER_REFUSED)
			service->answer = service_is_up(service) ? ANSWER_YES : ANSWER_PENDING;
	}
}

enum answer action_answer(const struct watches *set, const struct watch *base, const char **reason)
{
	enum answer worst = ANSWER_YES;
	const struct service *service;

	*reason = NULL;
	FOR_EACH_SERVICE(service, set, &base->asked) {
		if (service->answer > worst) {
			worst = service->answer;
			*reason = service->reason;
		}
	}
	return worst;
}

bool action_refused_for_now(const struct watches *set, const struct watch *base)
{
	const struct service *service;

	FOR_EACH_SERVICE(service, set, &base->asked)
		if (service->answer == ANSWER_REFUSED && service->refuses_for_now)
			return true;
	return false;
}

unsigned action_count_news(const struct watches *set, const struct watch *base, bool *any)
{
	const struct service *service;
	unsigned total = 0;

	FOR_EACH_SERVICE(service, set, &base->spec->services) {
		total += service->news;
		*any = true;
	}
	return total;
}

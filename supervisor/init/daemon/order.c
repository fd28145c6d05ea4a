/* The order in which services start and stop, and when the container is ready or ends. */
#include "init/daemon/order.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"

enum { AFTER_TIMEOUT_MS = 10000, KEEP_INTERVAL_MS = 10000 };

static int64_t after_deadline(const struct service *service)
{
	return service->declared_ms + AFTER_TIMEOUT_MS;
}

/* The user's oneshots never keep a daemon that has run from running again. */
static const struct service *unfinished_oneshot(const struct init *init,
						const struct service *service)
{
	if (service->spec->built_in && service->life.has_run)
		return NULL;
	while (service != NULL && service->spec->follows != NULL) {
		service = services_find(&init->services, service->spec->follows);
		if (service != NULL && service->life.wanted && !service_is_up(service) &&
		    !(service->spec->optional && service->life.state == STATE_FAILED))
			return service;
	}
	return NULL;
}

static const char *find_obstacle(const struct init *init, const struct service *service,
				 bool *is_watch)
{
	const struct service_spec *spec = service->spec;
	const struct service *other;

	*is_watch = true;
	for (size_t i = 0; i < spec->needs.count; i++) {
		const struct watch *watch = watches_find(&init->watches, spec->needs.items[i]);

		if (watch != NULL && !watch->base->rollout.in_use)
			return spec->needs.items[i];
	}
	*is_watch = false;
	for (size_t i = 0; i < spec->depends.count; i++) {
		other = services_find(&init->services, spec->depends.items[i]);
		if (other != NULL && !other->off && !service_is_up(other))
			return spec->depends.items[i];
	}
	for (size_t i = 0; i < spec->after.count && clock_now_ms() < after_deadline(service); i++) {
		other = services_find(&init->services, spec->after.items[i]);
		if (other != NULL && !other->off && !service_is_up(other))
			return spec->after.items[i];
	}
	other = unfinished_oneshot(init, service);
	return other != NULL ? service_name(other) : NULL;
}

char *order_obstacle(const struct init *init, const struct service *service)
{
	bool is_watch;
	const char *name = find_obstacle(init, service, &is_watch);

	if (name == NULL || service->life.state != STATE_WAITING)
		return NULL;
	return string_format("waiting for %s%s", is_watch ? "the watch " : "", name);
}

static void mark_needed(const struct services *services, const struct service *service)
{
	for (size_t i = 0; i < service->spec->depends.count; i++) {
		struct service *other = services_find(services, service->spec->depends.items[i]);

		if (other != NULL && !other->still_needed) {
			other->still_needed = true;
			mark_needed(services, other);
		}
	}
}

static void mark_stop_order(const struct services *services)
{
	FOR_EACH(struct service, service, services)
		service->still_needed = false;
	FOR_EACH(struct service, service, services)
		if (!service->spec->remote && lifecycle_is_running(&service->life) &&
		    (!service->life.wanted || service->life.restart))
			mark_needed(services, service);
}

static bool one_stops_first(const struct init *init)
{
	FOR_EACH(const struct service, service, &init->services)
		if (service->spec->stops_first && !service->spec->remote &&
		    !service->still_needed && lifecycle_is_running(&service->life))
			return true;
	return false;
}

static void apply_only_with(const struct init *init, struct service *service)
{
	const char *name = service->spec->only_with;
	const struct watch *watch = name != NULL ? watches_find(&init->watches, name) : NULL;
	bool off = watch != NULL && watch->base->rollout.in_use && !watch->base->has_files;

	if (off && !service->off)
		service_stop(service);
	else if (!off && service->off && !service->retired)
		service_start(service, false);
	service->off = off;
}

static void remove_retired(struct init *init)
{
	struct services *services = &init->services;

	for (size_t i = services->count; i-- > 0;) {
		if (!services->items[i]->retired || lifecycle_is_running(&services->items[i]->life))
			continue;
		services_remove(services, i);
		init->scanner.rescan_at_ms = 0;
	}
}

bool order_advance(struct init *init, int64_t now_ms)
{
	bool moved = false, others_wait;

	FOR_EACH(struct service, service, &init->services) {
		apply_only_with(init, service);
		if (init->stopping)
			service_stop(service);
	}
	mark_stop_order(&init->services);
	others_wait = init->stopping && one_stops_first(init);
	FOR_EACH(struct service, service, &init->services) {
		struct clearance allowed = {.may_stop =
						    !service->still_needed &&
						    (!others_wait || service->spec->stops_first)};
		bool is_watch;

		allowed.may_start = !lifecycle_is_running(&service->life) &&
				    (service->life.state != STATE_DONE || service->life.restart) &&
				    find_obstacle(init, service, &is_watch) == NULL;
		moved |= service_advance(service, allowed, now_ms);
	}
	remove_retired(init);
	return moved;
}

/* An edit that fails must not take a running container out of service. */
static bool counts_for_readiness(const struct service *service)
{
	return !service->spec->optional && !service->spec->remote && !service->off &&
	       !service->retired &&
	       (service->from_boot || service->ever_ready || service->spec->critical);
}

/* A layer waits for its base without a reason of its own, so one that has a reason comes first. */
static const struct watch *awaited_watch(const struct init *init)
{
	const struct watch *found = NULL;

	FOR_EACH(const struct watch, watch, &init->watches) {
		if (watch->spec->declarations ? init->declared : watch->base->rollout.in_use)
			continue;
		if (watch->reason != NULL)
			return watch;
		if (found == NULL)
			found = watch;
	}
	return found;
}

char *order_unready(const struct init *init)
{
	const struct watch *watch = init->booted ? NULL : awaited_watch(init);

	if (init->stopping)
		return string_copy("the container is stopping");
	if (watch != NULL)
		return string_format("the watch %s is %s%s%s", watch_name(watch),
				     watch_state_name(watch->state),
				     watch->reason != NULL ? ": " : "",
				     watch->reason != NULL ? watch->reason : "");
	FOR_EACH(const struct service, service, &init->services) {
		AUTO_FREE char *trouble =
			counts_for_readiness(service) ? service_trouble(service) : NULL;

		if (trouble != NULL)
			return string_format("%s: %s", service_name(service), trouble);
	}
	FOR_EACH(const struct service, service, &init->services)
		if (counts_for_readiness(service) && !service_is_up(service))
			return string_format("%s is %s", service_name(service),
					     service->life.state == STATE_BACKOFF
						     ? "down"
						     : lifecycle_state_name(service->life.state));
	return NULL;
}

/* The container stays up while a change is in progress or held, so that an admin can force it. */
static bool change_may_cure(const struct init *init, const struct service *service)
{
	FOR_EACH(const struct watch, watch, &init->watches) {
		enum rollout_state state = watch->rollout.state;
		bool unsettled = watch->state == WATCH_HELD || watch->rollout.grace_end_ms != 0 ||
				 (state != ROLLOUT_IDLE && state != ROLLOUT_FINISHING);

		if (unsettled && (watch->spec->declarations ||
				  list_has(&service->spec->needs, watch_name(watch))))
			return true;
	}
	return false;
}

/* Returns when to ask again, or 0 if the container may end. A command that hangs keeps it. */
static int64_t kept_until(struct service *service, int64_t now_ms)
{
	struct child *call = &service->call;

	if (service->spec->keep_while.count == 0)
		return 0;
	child_enforce(call, now_ms);
	if (call->pid == 0 && now_ms >= call->deadline_ms)
		child_start(call, service->spec->keep_while.items, NULL, KEEP_INTERVAL_MS);
	if (call->pid == 0 && child_code(call) > 0)
		return 0;
	if (call->pid == 0 && !service->calling)
		log_error("%s stays down, but the container is kept for its work",
			  service_name(service));
	service->calling |= call->pid == 0;
	return MAX(call->deadline_ms, now_ms + 1);
}

/* Whether the declarations in force are an edit that is not yet confirmed. */
static bool can_roll_back(const struct init *init)
{
	const struct watch *watch = watches_find(&init->watches, SPEC_INIT_WATCH);

	return watch != NULL && watch->rollout.live != LIVE_CONFIRMED &&
	       watch->rollout.previous != 0;
}

static int64_t judge_service(struct init *init, struct service *service, int64_t now_ms)
{
	const struct service_spec *spec = service->spec;
	int64_t end_ms = service_failed_for_good(service)
				 ? now_ms
				 : lifecycle_budget_end(&service->life, spec->budget_ms);

	if (service->life.state == STATE_FAILED && service->from_boot && !service->ever_ready &&
	    !spec->optional && !can_roll_back(init)) {
		log_error("ending the container: the oneshot %s", service->reason);
		init_stop(init, EXIT_FAILURE);
	}
	if (!spec->critical || end_ms == NEVER || change_may_cure(init, service))
		return NEVER;
	if (now_ms < end_ms || (end_ms = kept_until(service, now_ms)) != 0)
		return end_ms;
	log_error("ending the container: %s is critical and stays down: %s", service_name(service),
		  service->reason);
	init_stop(init, EXIT_FAILURE);
	return now_ms;
}

int64_t order_judge(struct init *init, int64_t now_ms)
{
	int64_t next_ms = NEVER;

	FOR_EACH(const struct watch, watch, &init->watches) {
		if (watch->impossible && watch->spec->built_in && !init->booted &&
		    !init->stopping) {
			log_error("ending the container: the watch %s cannot work",
				  watch_name(watch));
			init_stop(init, EXIT_FAILURE);
		}
	}
	for (size_t i = 0; i < init->services.count && !init->stopping; i++) {
		int64_t due_ms = judge_service(init, init->services.items[i], now_ms);

		next_ms = MIN(next_ms, due_ms);
		due_ms = after_deadline(init->services.items[i]);
		if (init->services.items[i]->life.state == STATE_WAITING && now_ms < due_ms)
			next_ms = MIN(next_ms, due_ms);
	}
	if (!init->booted) {
		AUTO_FREE char *obstacle = order_unready(init);

		init->booted = obstacle == NULL;
		if (init->booted)
			log_info("the %s container is ready", init->role);
	}
	return init->stopping ? now_ms : next_ms;
}

bool order_all_stopped(const struct init *init)
{
	FOR_EACH(struct service, service, &init->services)
		if (lifecycle_is_running(&service->life))
			return false;
	return true;
}

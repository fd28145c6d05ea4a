/* What the command line may ask of the init. */
#include "init/daemon/request.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "init/daemon/order.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

enum { SHORT_DIGEST = 8 };

static struct json_object *describe_service(const struct init *init, const struct service *service)
{
	struct json_object *json = json_object_new_object();
	AUTO_FREE char *obstacle = order_obstacle(init, service);
	AUTO_FREE char *trouble = service_trouble(service);
	AUTO_FREE char *note = file_read_line_in(service->directory, LAUNCH_NOTE);

	json_put_text(
		json, "state",
		lifecycle_state_name(service->spec->remote && service->life.state == STATE_STARTING
					     ? STATE_WAITING
					     : service->life.state));
	json_object_object_add(json, "pid",
			       service->pid > 0 ? json_object_new_int(service->pid) : NULL);
	json_object_object_add(json, "restarts", json_object_new_int64(service->life.restarts));
	if (service->own_exit_code >= 0)
		json_object_object_add(json, "exitCode",
				       json_object_new_int(service->own_exit_code));
	if (service->spec->remote)
		json_object_object_add(json, "remote", json_object_new_boolean(true));
	json_put_text(json, "reason", text_or(obstacle, text_or(trouble, service->reason)));
	json_put_text(json, "note", note);
	return json;
}

static void put_digest(struct json_object *json, const char *key, const char *digest)
{
	json_object_object_add(json, key,
			       *digest != '\0' ? json_object_new_string_len(digest, SHORT_DIGEST)
					       : NULL);
}

static struct json_object *describe_time(const struct timespec *time)
{
	AUTO_FREE char *text =
		string_format("%jd.%03ld", (intmax_t)time->tv_sec, time->tv_nsec / 1000000);

	return json_object_new_double_s(strtod(text, NULL), text);
}

static struct json_object *describe_watch(const struct watch *watch)
{
	struct json_object *json = json_object_new_object();

	json_put_text(json, "state", watch_state_name(watch->state));
	put_digest(json, "wanted", watch->wanted);
	put_digest(json, "applied", watch->applied);
	json_object_object_add(json, "applies", json_object_new_int64(watch->applies));
	json_object_object_add(json, "appliedAt",
			       watch->applies > 0 ? describe_time(&watch->applied_at) : NULL);
	json_put_text(json, "reason", watch->reason);
	if (watch->deferred)
		json_object_object_add(json, "deferred", json_object_new_boolean(true));
	json_put_text(json, "note", watch->note);
	return json;
}

static int serve_status(struct init *init, struct call *call)
{
	struct json_object *json = json_object_new_object();
	struct json_object *services = json_object_new_object(),
			   *watches = json_object_new_object();
	AUTO_FREE char *unready = order_unready(init);

	FOR_EACH(const struct service, service, &init->services)
		if (!service->off || lifecycle_is_running(&service->life))
			json_object_object_add(services, service_name(service),
					       describe_service(init, service));
	FOR_EACH(const struct watch, watch, &init->watches)
		json_object_object_add(watches, watch_name(watch), describe_watch(watch));
	json_put_text(json, "role", init->role);
	json_object_object_add(json, "ready", json_object_new_boolean(unready == NULL));
	json_put_text(json, "reason", unready);
	if (init->stopping)
		json_object_object_add(json, "stopping", json_object_new_boolean(true));
	json_object_object_add(json, "services", services);
	json_object_object_add(json, "watch", watches);
	json_write(json, &call->reply);
	json_object_put(json);
	return EXIT_SUCCESS;
}

static int fail(struct call *call, const char *why)
{
	buffer_line(&call->reply, "%s", why);
	return EXIT_FAILURE;
}

static struct service *named_service(const struct init *init, struct call *call)
{
	const char *name = record_get(&call->request, "name");
	struct nearest nearest = {.typo = name != NULL ? name : ""};
	struct service *service = services_find(&init->services, nearest.typo);

	if (service != NULL && service->spec->remote) {
		buffer_printf(&call->reply, "%s runs in another container", name);
		return NULL;
	}
	if (service != NULL && service->off)
		buffer_printf(&call->reply, "%s is off, because the watch %s has no files", name,
			      service->spec->only_with);
	if (service != NULL && !service->retired)
		return service->off ? NULL : service;
	FOR_EACH(const struct service, other, &init->services)
		nearest_offer(&nearest, service_name(other));
	buffer_printf(&call->reply, "there is no service %s", nearest.typo);
	nearest_suggest(&nearest, &call->reply);
	return NULL;
}

static int report_state(struct call *call, const struct service *service)
{
	buffer_printf(&call->reply, "%s: %s", service_name(service),
		      lifecycle_state_name(service->life.state));
	return EXIT_SUCCESS;
}

static int serve_start(struct init *init, struct call *call)
{
	struct service *service = named_service(init, call);
	AUTO_FREE char *obstacle = service != NULL ? order_obstacle(init, service) : NULL;

	if (service == NULL)
		return EXIT_FAILURE;
	if (!call->begun) {
		service_start(service,
			      text_equal(record_get(&call->request, "command"), "restart"));
		return REQUEST_PENDING;
	}
	if (obstacle != NULL) {
		buffer_printf(&call->reply, "%s is %s, and starts after that",
			      service_name(service), obstacle);
		return EXIT_FAILURE;
	}
	if (service->answer == ANSWER_PENDING)
		return REQUEST_PENDING;
	if (service->answer == ANSWER_YES)
		return report_state(call, service);
	return fail(call, service->reason != NULL ? service->reason : "it was stopped meanwhile");
}

static int serve_stop(struct init *init, struct call *call)
{
	struct service *service = named_service(init, call);

	if (service == NULL)
		return EXIT_FAILURE;
	if (!call->begun)
		service_stop(service);
	if (service->life.wanted)
		return fail(call, "it was started again meanwhile");
	return service->life.state == STATE_STOPPED ? report_state(call, service) : REQUEST_PENDING;
}

/* The next two are what one sidecar asks of another. */
static int serve_await(struct init *init, struct call *call)
{
	const char *name = record_get(&call->request, "name");
	const struct service *service = name != NULL ? services_find(&init->services, name) : NULL;

	if (service == NULL || init->stopping)
		return EXIT_FAILURE;
	return service->off || service_is_up(service) ? EXIT_SUCCESS : REQUEST_PENDING;
}

static int serve_change(struct init *init, struct call *call)
{
	struct service *service = named_service(init, call);
	int signal_number = (int)record_get_number(&call->request, "signal");

	if (service == NULL)
		return EXIT_FAILURE;
	if (!call->begun && (!service->life.wanted || service->life.state == STATE_WAITING))
		return EXIT_SUCCESS;
	if (!call->begun && signal_number != 0)
		service_reload(service, signal_number);
	else if (!call->begun)
		service_start(service, true);
	if (service->answer == ANSWER_PENDING)
		return REQUEST_PENDING;
	if (service->answer == ANSWER_YES)
		return EXIT_SUCCESS;
	fail(call, service->reason != NULL ? service->reason : "it was stopped meanwhile");
	if (service->answer != ANSWER_REFUSED)
		return EXIT_FAILURE;
	return service->refuses_for_now ? CONTROL_NOT_NOW : CONTROL_REFUSED;
}

static int check_watch_name(const struct init *init, struct call *call)
{
	const char *name = record_get(&call->request, "name");
	struct nearest nearest = {.typo = name};

	if (name == NULL || watches_find(&init->watches, name) != NULL)
		return 0;
	FOR_EACH(const struct watch, watch, &init->watches)
		nearest_offer(&nearest, watch_name(watch));
	buffer_printf(&call->reply, "there is no watch %s", name);
	return nearest_suggest(&nearest, &call->reply);
}

static bool is_selected(const struct call *call, const struct watch *watch)
{
	const char *name = record_get(&call->request, "name");

	return name == NULL || strcmp(name, watch_name(watch)) == 0;
}

static void describe_difference(const struct watch *watch, struct buffer *record)
{
	AUTO_FREE char *current = watch_generation(watch, watch->base->rollout.current);
	AUTO_FREE char *candidate = watch_generation(watch, watch->candidate);
	const struct watch_spec *spec = watch->spec;
	AUTO_FREE char *words = list_join(&spec->secret_words, "\n");
	AUTO_BUFFER struct buffer secret = {0};

	FOR_EACH(const struct file_spec, rule, &spec->files)
		if (rule->secret)
			buffer_printf(&secret, "%s\n", rule->entry.name);
	record_put(record, "watch", watch_name(watch));
	record_put(record, "applied", current != NULL ? current : "");
	record_put(record, "wanted", candidate != NULL ? candidate : "");
	record_put(record, "secret", spec->secret ? "*" : buffer_text(&secret));
	record_put(record, "words", words);
	record_put(record, "reason", watch->reason != NULL ? watch->reason : "");
}

/* The client reads and compares the files itself, so that the init never blocks. */
static int serve_diff(struct init *init, struct call *call)
{
	bool all = record_get_number(&call->request, "all") != 0;

	if (check_watch_name(init, call) < 0)
		return EXIT_FAILURE;
	FOR_EACH(const struct watch, watch, &init->watches)
		if (is_selected(call, watch) && (all || watch->state != WATCH_APPLIED))
			describe_difference(watch, &call->reply);
	return EXIT_SUCCESS;
}

static void await_outcome(struct call *call, const struct watch *watch, unsigned serial)
{
	*ARRAY_PUSH(call->awaited, call->awaited_count) =
		(struct awaited_outcome){string_copy(watch_name(watch)), serial};
}

static void begin_apply(const struct init *init, struct call *call)
{
	bool force = record_get_number(&call->request, "force") != 0;

	FOR_EACH(struct watch, watch, &init->watches) {
		/* Pushing a watch pushes the layers that are already in it. */
		if (!is_selected(call, watch) ||
		    (record_get(&call->request, "name") == NULL && watch->base != watch &&
		     watch->state == WATCH_APPLIED))
			continue;
		if (force && watch->state == WATCH_HELD)
			log_warn("watch %s: the hold is overridden by apply --force",
				 watch_name(watch));
		if (watch->base != watch && watch->base->rollout.current == 0)
			call->code =
				fail(call, "a layer has to wait for the watch that it goes into");
		else
			await_outcome(call, watch, watch_request(watch, force));
	}
}

static int gather_outcomes(const struct init *init, struct call *call)
{
	for (; call->reported_count < call->awaited_count; call->reported_count++) {
		const struct awaited_outcome *awaited = &call->awaited[call->reported_count];
		const struct watch *watch = watches_find(&init->watches, awaited->watch);

		/* It may have been removed, or replaced by a new watch of the same name. */
		if (watch == NULL)
			continue;
		if (watch->answered < MIN(awaited->serial, watch->request.serial))
			return REQUEST_PENDING;
		buffer_line(&call->reply, "%s: %s%s%s", watch_name(watch),
			    watch_state_name(watch->state), watch->reason != NULL ? ": " : "",
			    watch->reason != NULL ? watch->reason : "");
		if (watch->state != WATCH_APPLIED)
			call->code = EXIT_FAILURE;
		else if (verdict_warnings(watch->note) != NULL)
			buffer_line(&call->reply, "%s", verdict_warnings(watch->note));
	}
	return call->code;
}

static int serve_apply(struct init *init, struct call *call)
{
	if (!call->begun && check_watch_name(init, call) < 0)
		return EXIT_FAILURE;
	if (!call->begun)
		begin_apply(init, call);
	return gather_outcomes(init, call);
}

/* Unlike `apply`, this causes no action on unchanged files, and obeys the rate limits. */
static void begin_settle(const struct init *init, struct call *call, bool declarations)
{
	FOR_EACH(struct watch, watch, &init->watches) {
		if (!is_selected(call, watch) || watch->spec->declarations != declarations ||
		    (watch->base != watch && watch->base->rollout.current == 0))
			continue;
		watch_retry_at(watch, 0);
		await_outcome(call, watch, ++watch->request.serial);
	}
}

/* The declarations come first, since they hold the other watches' settings. */
static int serve_settle(struct init *init, struct call *call)
{
	if (!call->begun && check_watch_name(init, call) < 0)
		return EXIT_FAILURE;
	if (!call->begun)
		begin_settle(init, call, true);
	if (gather_outcomes(init, call) == REQUEST_PENDING)
		return REQUEST_PENDING;
	if (!call->past_declarations)
		begin_settle(init, call, false);
	call->past_declarations = true;
	return gather_outcomes(init, call);
}

static int serve_ready(struct init *init, struct call *call)
{
	AUTO_FREE char *unready = order_unready(init);

	if (unready != NULL)
		buffer_printf(&call->reply, "not ready: %s", unready);
	return unready == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}

int request_serve(struct init *init, struct call *call)
{
	static const struct {
		const char *name;
		int (*serve)(struct init *init, struct call *call);
		bool for_anyone;
	} commands[] = {
		{"status", serve_status, true},
		{"ready", serve_ready, true},
		{"live", NULL, true},
		{"diff", serve_diff, false},
		{"apply", serve_apply, false},
		{"start", serve_start, false},
		{"stop", serve_stop, false},
		{"restart", serve_start, false},
		{"settle", serve_settle, false},
		{"await", serve_await, true},
		{"take-change", serve_change, false},
	};
	const char *name = record_get(&call->request, "command");

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		int code;

		if (!text_equal(name, commands[i].name))
			continue;
		if (!commands[i].for_anyone && !call->privileged) {
			buffer_printf(&call->reply, "permission denied: only root may %s", name);
			if (geteuid() != 0)
				buffer_printf(&call->reply, ", or uid %u", geteuid());
			return EXIT_FAILURE;
		}
		if (!commands[i].for_anyone && init->stopping)
			return fail(call, "the container is stopping");
		code = commands[i].serve != NULL ? commands[i].serve(init, call) : EXIT_SUCCESS;
		call->begun = true;
		return code;
	}
	buffer_add(&call->reply, "the running init does not know this request");
	return EXIT_USAGE;
}

void request_free(struct call *call)
{
	buffer_free(&call->request);
	buffer_free(&call->reply);
	for (size_t i = 0; i < call->awaited_count; i++)
		free(call->awaited[i].watch);
	free(call->awaited);
}

/* The requests that are about watches. */
#include <stdlib.h>
#include <string.h>

#include "init/daemon/serve.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

static int check_watch_name(const struct init *init, struct call *call)
{
	const char *name = record_get(&call->request, "name");
	struct nearest nearest = {.typo = name};

	if (name == NULL || watches_find(&init->watches, name) != NULL)
		return 0;
	for (size_t i = 0; i < init->watches.count; i++)
		nearest_offer(&nearest, watch_name(init->watches.items[i]));
	buffer_printf(&call->reply, "there is no watch %s", name);
	nearest_suggest(&nearest, &call->reply);
	return -1;
}

static bool is_meant(const struct call *call, const struct watch *watch)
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

	for (size_t i = 0; i < spec->files.count; i++) {
		const struct file_spec *rule = spec->files.items[i];

		if (rule->secret)
			buffer_printf(&secret, "%s\n", rule->entry.name);
	}
	record_put(record, "watch", watch_name(watch));
	record_put(record, "applied", current != NULL ? current : "");
	record_put(record, "wanted", candidate != NULL ? candidate : "");
	record_put(record, "secret", spec->secret ? "*" : buffer_text(&secret));
	record_put(record, "words", words);
	record_put(record, "reason", watch->reason != NULL ? watch->reason : "");
}

/* The client reads and compares the files itself, so that the loop is not kept. */
int serve_diff(struct init *init, struct call *call)
{
	if (check_watch_name(init, call) < 0)
		return EXIT_FAILURE;
	for (size_t i = 0; i < init->watches.count; i++)
		if (is_meant(call, init->watches.items[i]) &&
		    init->watches.items[i]->state != WATCH_APPLIED)
			describe_difference(init->watches.items[i], &call->reply);
	return EXIT_SUCCESS;
}

static void begin_apply(const struct init *init, struct call *call)
{
	bool force = record_get_number(&call->request, "force") != 0;

	for (size_t i = 0; i < init->watches.count; i++) {
		struct watch *watch = init->watches.items[i];

		/* Pushing a watch pushes the layers that are already in it. */
		if (!is_meant(call, watch) ||
		    (record_get(&call->request, "name") == NULL && watch->base != watch &&
		     watch->state == WATCH_APPLIED))
			continue;
		if (force && watch->state == WATCH_HELD)
			log_warn("watch %s: the hold is overridden by apply --force",
				 watch_name(watch));
		if (watch->base != watch && watch->base->rollout.current == 0)
			call->code = request_fail(
				call, "a layer has to wait for the watch that it goes into");
		else
			list_adopt(&call->awaited,
				   string_format("%u %s", watch_request(watch, force),
						 watch_name(watch)));
	}
}

static int gather_outcomes(const struct init *init, struct call *call)
{
	while (call->awaited.count > 0) {
		char *name;
		unsigned long serial = strtoul(call->awaited.items[0], &name, 10);
		const struct watch *watch = watches_find(&init->watches, name + 1);

		if (watch != NULL && watch->answered < serial)
			return REQUEST_PENDING;
		if (watch != NULL)
			buffer_line(&call->reply, "%s: %s%s%s", watch_name(watch),
				    watch_state_name(watch->state),
				    watch->reason != NULL ? ": " : "",
				    watch->reason != NULL ? watch->reason : "");
		if (watch != NULL && watch->state != WATCH_APPLIED)
			call->code = EXIT_FAILURE;
		list_remove(&call->awaited, 0);
	}
	return call->code;
}

int serve_apply(struct init *init, struct call *call)
{
	if (!call->begun && check_watch_name(init, call) < 0)
		return EXIT_FAILURE;
	if (!call->begun)
		begin_apply(init, call);
	return gather_outcomes(init, call);
}

/* A look with no push: the same files cause no action, and rate limits hold. */
static void begin_look(const struct init *init, struct call *call, bool declarations)
{
	for (size_t i = 0; i < init->watches.count; i++) {
		struct watch *watch = init->watches.items[i];

		if (!is_meant(call, watch) || watch->spec->declarations != declarations ||
		    (watch->base != watch && watch->base->rollout.current == 0))
			continue;
		watch_retry_at(watch, 0);
		list_adopt(&call->awaited,
			   string_format("%u %s", ++watch->request.serial, watch_name(watch)));
	}
}

/* The declarations come first, since they hold the other watches' settings. */
int serve_settle(struct init *init, struct call *call)
{
	if (!call->begun && check_watch_name(init, call) < 0)
		return EXIT_FAILURE;
	if (!call->begun)
		begin_look(init, call, true);
	if (gather_outcomes(init, call) == REQUEST_PENDING)
		return REQUEST_PENDING;
	if (!call->past_declarations)
		begin_look(init, call, false);
	call->past_declarations = true;
	return gather_outcomes(init, call);
}

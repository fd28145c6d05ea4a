/* Control requests: each gets an answer that fits the reply, and an ordinary user's changes
 * nothing.
 */
#include "fuzz.h"

#include <unistd.h>

#include "init/daemon/request.h"
#include "lib/base/log.h"

/* With no launcher, the service has no process that a request could signal. */
static void set_up(struct init *init)
{
	struct service_spec *service = memory_zeroed(sizeof(*service));
	struct watch_spec *base = memory_zeroed(sizeof(*base)),
			  *layer = memory_zeroed(sizeof(*layer));
	AUTO_FREE char *here = get_current_dir_name();

	setenv("SLURM_INIT_RUN_DIR", here, 1);
	*service =
		(struct service_spec){.entry.name = string_copy("munge"), .type = SERVICE_LONGRUN};
	base->entry.name = string_copy("slurm");
	layer->entry.name = string_copy("extra");
	services_add(&init->services, service_new(service, "."));
	init->services.items[0]->life.state = STATE_READY;
	*ARRAY_PUSH(init->watches.items, init->watches.count) = watch_new(base);
	*ARRAY_PUSH(init->watches.items, init->watches.count) = watch_new(layer);
	dict_put(&init->watches.by_name, "slurm", init->watches.items[0]);
	dict_put(&init->watches.by_name, "extra", init->watches.items[1]);
	init->watches.items[0]->state = WATCH_HELD;
	init->watches.items[1]->base = init->watches.items[0];
}

static void tear_down(struct init *init)
{
	services_remove(&init->services, 0);
	watch_free(init->watches.items[1]);
	watch_free(init->watches.items[0]);
	free(init->services.items);
	free(init->watches.items);
	dict_free(&init->watches.by_name);
}

static void describe(struct init *init, struct buffer *state)
{
	const struct service *service = init->services.items[0];
	struct call call = {0};

	record_put(&call.request, "command", "status");
	request_serve(init, &call);
	buffer_add(state, call.reply.data);
	request_free(&call);
	buffer_printf(state, "%d %d %d", service->life.wanted, service->life.restart,
		      service->answer);
	for (size_t i = 0; i < init->watches.count; i++)
		buffer_printf(state, " %u %d", init->watches.items[i]->request.serial,
			      init->watches.items[i]->recheck);
}

static void ask(struct init *init, const struct buffer *request, bool privileged)
{
	struct call call = {.privileged = privileged};
	int code;

	buffer_append(&call.request, request->data, request->length);
	code = request_serve(init, &call);
	for (size_t i = 0; i < init->watches.count; i++)
		init->watches.items[i]->answered = init->watches.items[i]->request.serial;
	if (code == REQUEST_PENDING)
		code = request_serve(init, &call);
	REQUIRE(code == REQUEST_PENDING || (code >= 0 && code <= 9));
	request_free(&call);
}

static void fuzz(const struct buffer *input)
{
	struct init init = {.role = "login"};
	AUTO_BUFFER struct buffer before = {0};
	AUTO_BUFFER struct buffer after = {0};

	log_start_queue();
	set_up(&init);
	describe(&init, &before);
	ask(&init, input, false);
	describe(&init, &after);
	REQUIRE(buffer_equal(&before, &after));
	ask(&init, input, true);
	tear_down(&init);
}

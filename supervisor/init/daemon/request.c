/* What the command line may ask of the init. */
#include "init/daemon/request.h"

#include <stdlib.h>

#include "init/daemon/order.h"
#include "init/daemon/serve.h"
#include "init/daemon/status.h"
#include "lib/base/text.h"

int request_fail(struct call *call, const char *why)
{
	buffer_line(&call->reply, "%s", why);
	return EXIT_FAILURE;
}

static int serve_status(struct init *init, struct call *call)
{
	status_write(init, &call->reply);
	return EXIT_SUCCESS;
}

static int serve_ready(struct init *init, struct call *call)
{
	AUTO_FREE char *unready = order_unready(init);

	if (unready != NULL)
		buffer_printf(&call->reply, "not ready: %s", unready);
	return unready == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int serve_live(struct init *init, struct call *call)
{
	(void)init, (void)call;
	return EXIT_SUCCESS;
}

int request_serve(struct init *init, struct call *call)
{
	static const struct {
		const char *name;
		int (*serve)(struct init *init, struct call *call);
		bool for_anyone;
	} commands[] = {
		{"status", serve_status, true},	      {"ready", serve_ready, true},
		{"live", serve_live, true},	      {"diff", serve_diff, false},
		{"apply", serve_apply, false},	      {"start", serve_start, false},
		{"stop", serve_stop, false},	      {"restart", serve_start, false},
		{"settle", serve_settle, false},      {"await", serve_await, true},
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
			return request_fail(call, "the container is stopping");
		code = commands[i].serve(init, call);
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
	list_free(&call->awaited);
}

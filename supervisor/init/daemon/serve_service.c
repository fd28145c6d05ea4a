/* The requests that are about one service. */
#include <stdlib.h>

#include "init/daemon/order.h"
#include "init/daemon/serve.h"
#include "lib/base/text.h"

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
	for (size_t i = 0; i < init->services.count; i++)
		nearest_offer(&nearest, service_name(init->services.items[i]));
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

int serve_start(struct init *init, struct call *call)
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
	return request_fail(call,
			    service->reason != NULL ? service->reason : "it was stopped meanwhile");
}

int serve_stop(struct init *init, struct call *call)
{
	struct service *service = named_service(init, call);

	if (service == NULL)
		return EXIT_FAILURE;
	if (!call->begun)
		service_stop(service);
	if (service->life.wanted)
		return request_fail(call, "it was started again meanwhile");
	return service->life.state == STATE_STOPPED ? report_state(call, service) : REQUEST_PENDING;
}

/* The next two are what one sidecar asks of another. */
int serve_await(struct init *init, struct call *call)
{
	const char *name = record_get(&call->request, "name");
	const struct service *service = name != NULL ? services_find(&init->services, name) : NULL;

	if (service == NULL || init->stopping)
		return EXIT_FAILURE;
	return service->off || service_is_up(service) ? EXIT_SUCCESS : REQUEST_PENDING;
}

int serve_change(struct init *init, struct call *call)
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
	request_fail(call, service->reason != NULL ? service->reason : "it was stopped meanwhile");
	return service->answer == ANSWER_REFUSED ? CONTROL_REFUSED : EXIT_FAILURE;
}

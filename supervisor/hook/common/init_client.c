/* Asking this container's init, through its control socket. */
#include "hook/common/init_client.h"

#include <json-c/json.h>

#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"

enum { TIMEOUT_S = 5 };

struct json_object *init_client_status(void)
{
	AUTO_BUFFER struct buffer reply = {0};

	control_ask("status", TIMEOUT_S, &reply);
	return json_tokener_parse(buffer_text(&reply));
}

char *init_client_status_value(const char *pointer)
{
	struct json_object *status = init_client_status(), *value = NULL;
	char *text;

	if (status != NULL)
		json_pointer_get(status, pointer, &value);
	text = string_copy(value != NULL ? json_object_get_string(value) : "");
	json_object_put(status);
	return text;
}

bool init_client_service_is(const char *service, const char *state)
{
	AUTO_FREE char *pointer = string_format("/services/%s/state", service);
	AUTO_FREE char *actual = init_client_status_value(pointer);

	return text_equal(actual, state);
}

void init_client_signal(const char *service, int signal_number)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};

	if (!init_client_service_is(service, "ready"))
		return;
	record_put(&request, "command", "take-change");
	record_put(&request, "name", service);
	record_put_number(&request, "signal", signal_number);
	control_call(paths_runtime(), &request, TIMEOUT_S, &reply);
}

/* Asking this container's init, through its control socket. */
#include "hook/common/init_client.h"

#include <json-c/json.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"
#include "lib/protocol/launch.h"

enum { TIMEOUT_S = 5 };

struct json_object *init_client_status(void)
{
	AUTO_BUFFER struct buffer reply = {0};

	control_ask("status", TIMEOUT_S, &reply);
	return json_tokener_parse(buffer_text(&reply));
}

char *init_client_status_value(const char *pointer)
{
	struct json_object *status = init_client_status();
	char *text = string_copy(text_or(json_text_at(status, pointer), ""));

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

int init_client_restart(const char *service, struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};

	record_put(&request, "command", "restart");
	record_put(&request, "name", service);
	return init_client_has_service(service) ? control_call(paths_runtime(), &request, 0, reply)
						: control_call_about(service, &request, reply);
}

int init_client_command(const char *command, const char *base, const char *name,
			struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_LIST struct list directories = {0};
	int code = CONTROL_ABSENT;

	record_put(&request, "command", command);
	record_put(&request, "name", name);
	list_add(&directories, paths_runtime());
	paths_sidecars(&directories);
	for (size_t i = 0; i < directories.count && code == CONTROL_ABSENT; i++) {
		AUTO_FREE char *path = string_format("%s/watch/%s", directories.items[i], base);

		if (file_exists(path))
			code = control_call(directories.items[i], &request, 0, reply);
	}
	return code;
}

static char *service_path(const char *service, const char *file)
{
	return string_format("%s/services/%s/%s", paths_runtime(), service, file);
}

bool init_client_has_service(const char *service)
{
	AUTO_FREE char *path = service_path(service, LAUNCH_FILE);

	return file_exists(path);
}

bool init_client_tell(const char *service, const char *file, const char *line)
{
	AUTO_FREE char *path = service_path(service, file);
	AUTO_FREE char *former = file_read_line(path);
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, text_or(line, ""));
	for (size_t i = 0; i < text.length; i++)
		if (text.data[i] == '\n' || text.data[i] == '\r')
			text.data[i] = ' ';
	if (text_equal(former, line != NULL ? text.data : NULL))
		return false;
	if (line != NULL)
		file_replace(path, &text, 0644);
	else
		tree_remove(path);
	return true;
}

int64_t init_client_trouble_age_s(const char *service)
{
	AUTO_FREE char *path = service_path(service, LAUNCH_TROUBLE);
	struct stat status;

	return stat(path, &status) == 0 ? time(NULL) - status.st_mtime : 0;
}

void init_client_warn(const char *service, const char *warning)
{
	AUTO_FREE char *path = service_path(service, LAUNCH_NOTE);
	AUTO_FREE char *former = file_read_line(path);
	AUTO_FREE char *note = string_format("%s%swarning: %s.", text_or(former, ""),
					     former != NULL ? " " : "", warning);

	if (former != NULL && strstr(former, warning) != NULL)
		return;
	fprintf(stderr, "warning: %s\n", warning);
	init_client_tell(service, LAUNCH_NOTE, note);
}

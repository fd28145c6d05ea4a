/* A service that another container of the pod runs. */
#include "init/service/remote.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/control.h"

enum { FIRST_POLL_MS = 5, LONGEST_POLL_MS = 250, OPTIONAL_TIMEOUT_MS = 2000 };

static int call(const struct service *service, const char *command, int signal_number,
		struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};

	record_put(&request, "command", command);
	record_put(&request, "name", service_name(service));
	record_put_number(&request, "signal", signal_number);
	return control_call_about(service_name(service), &request, reply);
}

static bool is_ready(const struct service *service, int64_t waited_ms)
{
	const struct service_spec *spec = service->spec;
	AUTO_FREE char *files =
		spec->awaited_files != NULL ? realpath(spec->awaited_files, NULL) : NULL;
	AUTO_BUFFER struct buffer reply = {0};
	AUTO_CLOSE int munge = -1;
	int code;

	if (spec->awaited_files != NULL)
		return files != NULL && text_ends(files, "/" GENERATION_FILES);
	code = call(service, "await", 0, &reply);
	if (code != CONTROL_ABSENT)
		return code == EXIT_SUCCESS;
	/* munged may be anyone's, with only its socket shared. An optional service may be nobody's.
	 */
	munge = spec->ready.munge != NULL ? socket_connect(spec->ready.munge, SOCK_STREAM) : -1;
	return munge >= 0 || (spec->only_with != NULL && waited_ms > OPTIONAL_TIMEOUT_MS);
}

static void begin_awaiting(struct service *service)
{
	int64_t since_ms = clock_now_ms();

	service->life.state = STATE_STARTING;
	service->calling = true;
	if (!child_fork(&service->call, 0))
		return;
	for (unsigned polls = 0; !is_ready(service, clock_now_ms() - since_ms); polls++)
		clock_sleep(clock_backoff(polls, FIRST_POLL_MS, LONGEST_POLL_MS));
	_exit(EXIT_SUCCESS);
}

/* If no container runs it just now, the next one will start on the new files. */
void remote_ask(struct service *service, int signal_number)
{
	struct buffer reply = {0};
	int code;

	service->answer = ANSWER_PENDING;
	service->calling = service->reloading = true;
	if (!child_fork(&service->call, 0))
		return;
	code = call(service, "take-change", signal_number, &reply);
	fputs(buffer_text(&reply), stderr);
	_exit(code == CONTROL_ABSENT ? EXIT_SUCCESS : code == CONTROL_SILENT ? EXIT_FAILURE : code);
}

static void call_ended(struct service *service)
{
	int code = child_code(&service->call);

	if (service->reloading) {
		service->answer = code == 0		    ? ANSWER_YES
				  : code == CONTROL_REFUSED ? ANSWER_REFUSED
							    : ANSWER_FAILED;
		string_replace(&service->reason,
			       code != 0 ? buffer_text(&service->call.output) : NULL);
	} else if (code == 0) {
		log_info("%s is ready in another container", service_name(service));
		service->life.state = STATE_READY;
	}
	service->news++;
	service->calling = service->reloading = false;
	child_free(&service->call);
}

void remote_advance(struct service *service)
{
	if (!service->life.wanted) {
		child_free(&service->call);
		service->calling = false;
		service->life.state = STATE_STOPPED;
		return;
	}
	if (service->calling && service->call.pid == 0)
		call_ended(service);
	if (!service->calling && service->life.state != STATE_READY)
		begin_awaiting(service);
}

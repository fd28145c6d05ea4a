/* One service: under s6, or remote, which means that another container of the pod runs it. */
#include "init/service/service.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "init/service/layout.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/process.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/control.h"
#include "lib/protocol/s6.h"

enum { FIRST_POLL_MS = 5, LONGEST_POLL_MS = 250, OPTIONAL_TIMEOUT_MS = 2000 };

static int remote_call(const struct service *service, const char *command, int signal_number,
		       struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};

	record_put(&request, "command", command);
	record_put(&request, "name", service_name(service));
	record_put_number(&request, "signal", signal_number);
	return control_call_about(service_name(service), &request, reply);
}

static bool remote_is_ready(const struct service *service, int64_t waited_ms)
{
	const struct service_spec *spec = service->spec;
	AUTO_FREE char *files =
		spec->awaited_files != NULL ? realpath(spec->awaited_files, NULL) : NULL;
	AUTO_BUFFER struct buffer reply = {0};
	AUTO_CLOSE int munge = -1;
	int code;

	if (spec->awaited_files != NULL)
		return files != NULL && text_ends(files, "/" GENERATION_FILES);
	code = remote_call(service, "await", 0, &reply);
	if (code != CONTROL_ABSENT)
		return code == EXIT_SUCCESS;
	/* munged may run without slurm-init, and an optional service may not run at all. */
	if (spec->ready.munge == NULL)
		return spec->only_with != NULL && waited_ms > OPTIONAL_TIMEOUT_MS;
	munge = socket_connect(spec->ready.munge, SOCK_STREAM);
	return munge >= 0;
}

static void remote_await(struct service *service)
{
	int64_t since_ms = clock_now_ms();

	service->life.state = STATE_STARTING;
	service->calling = true;
	if (!child_fork(&service->call, 0))
		return;
	for (unsigned polls = 0; !remote_is_ready(service, clock_now_ms() - since_ms); polls++)
		clock_sleep(clock_backoff(polls, FIRST_POLL_MS, LONGEST_POLL_MS));
	_exit(EXIT_SUCCESS);
}

/* Asks for a reload, or with signal 0 for a restart. If no container runs the service just now,
 * the next one will start on the new files. */
static void remote_ask(struct service *service, int signal_number)
{
	struct buffer reply = {0};
	int code;

	service->answer = ANSWER_PENDING;
	service->calling = service->reloading = true;
	if (!child_fork(&service->call, 0))
		return;
	code = remote_call(service, "take-change", signal_number, &reply);
	fputs(buffer_text(&reply), stderr);
	_exit(code == CONTROL_ABSENT ? EXIT_SUCCESS : code == CONTROL_SILENT ? EXIT_FAILURE : code);
}

static void remote_call_ended(struct service *service)
{
	int code = child_code(&service->call);

	if (service->reloading) {
		service->refuses_for_now = code == CONTROL_NOT_NOW;
		service->answer = code == 0 ? ANSWER_YES
				  : code == CONTROL_REFUSED || code == CONTROL_NOT_NOW
					  ? ANSWER_REFUSED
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

static void remote_advance(struct service *service)
{
	if (!service->life.wanted) {
		child_free(&service->call);
		service->calling = false;
		service->life.state = STATE_STOPPED;
		return;
	}
	if (service->calling && service->call.pid == 0)
		remote_call_ended(service);
	if (!service->calling && service->life.state != STATE_READY)
		remote_await(service);
}

const char *service_name(const struct service *service)
{
	return service->spec->entry.name;
}

struct service *services_find(const struct services *services, const char *name)
{
	return dict_get(&services->by_name, name);
}

void services_add(struct services *services, struct service *service)
{
	*ARRAY_PUSH(services->items, services->count) = service;
	dict_put(&services->by_name, service_name(service), service);
}

void services_remove(struct services *services, size_t index)
{
	dict_put(&services->by_name, service_name(services->items[index]), NULL);
	service_free(services->items[index]);
	memmove(&services->items[index], &services->items[index + 1],
		(--services->count - index) * sizeof(struct service *));
}

struct service *service_new(struct service_spec *spec, const char *scan_directory)
{
	struct service *service = memory_zeroed(sizeof(*service));
	int cause;

	service->spec = spec;
	service->directory = path_join(scan_directory, spec->entry.name);
	service->output = (struct output){.fd = -1, .source = path_name(service->directory)};
	service->events_fd = service->own_exit_code = -1;
	service->call = CHILD_NONE;
	service->declared_ms = clock_now_ms();
	service->life =
		(struct lifecycle){.oneshot = spec->type == SERVICE_ONESHOT, .wanted = true};
	if (spec->remote || layout_create(service) == 0)
		return service;
	cause = errno;
	service_free(service);
	errno = cause;
	return NULL;
}

bool service_redeclare(struct service *service, struct service_spec *spec)
{
	bool differs = layout_differs(service->spec, spec);

	service_spec_free(service->spec);
	service->spec = spec;
	service->life.oneshot = spec->type == SERVICE_ONESHOT;
	if (spec->remote || !differs)
		return false;
	if (layout_write_launch(spec, service->directory) == 0)
		return true;
	log_error("cannot write to %s: %m; %s keeps its old declaration", service->directory,
		  service_name(service));
	return false;
}

void service_free(struct service *service)
{
	output_finish(&service->output);
	layout_remove(service);
	descriptor_close(&service->events_fd);
	child_free(&service->call);
	buffer_free(&service->pending_events);
	output_free(&service->output);
	service_spec_free(service->spec);
	free(service->directory);
	free(service->reason);
	free(service);
}

bool service_is_up(const struct service *service)
{
	return (service->life.state == STATE_READY || service->life.state == STATE_DONE) &&
	       service->life.wanted && !service->life.restart;
}

char *service_trouble(const struct service *service)
{
	return service->pid > 0 ? file_read_line_in(service->directory, LAUNCH_TROUBLE) : NULL;
}

static bool exited_with_error(const struct service *service)
{
	return service->ending == ENDING_EXITED && WIFEXITED(service->exit_status) &&
	       WEXITSTATUS(service->exit_status) != 0;
}

bool service_failed_for_good(const struct service *service)
{
	return service->life.state == STATE_BACKOFF && exited_with_error(service) &&
	       WEXITSTATUS(service->exit_status) == LAUNCH_EXIT_PERMANENT;
}

bool service_stopped_badly(const struct service *service)
{
	int status = service->exit_status;
	bool clean = WIFEXITED(status)
			     ? WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == 128 + SIGTERM
			     : WTERMSIG(status) == SIGTERM;

	return service->spec->critical && (service->ending == ENDING_ASKED_AND_KILLED ||
					   (service->ending == ENDING_ASKED && !clean));
}

static void record_answer(struct service *service, enum answer answer)
{
	if (service->answer == ANSWER_PENDING && !service->life.restart)
		service->answer = answer;
	service->reloading = false;
	service->news++;
}

static void record_reason(struct service *service, const char *what)
{
	AUTO_BUFFER struct buffer reason = {0};

	buffer_printf(&reason, "%s %s", service_name(service), what);
	output_quote(&service->output, &reason);
	string_replace(&service->reason, reason.data);
}

static char *describe_ending(const struct service *service)
{
	AUTO_FREE char *status = process_describe_status(service->exit_status);

	if (service->ending == ENDING_UNKNOWN)
		return string_copy("lost its launcher");
	if (service->ending == ENDING_TOO_SLOW)
		return string_format("was not %s within its timeoutUp of %jd ms",
				     service->life.oneshot ? "done" : "ready",
				     (intmax_t)service->spec->timeout_up_ms);
	if (service->ending == ENDING_UNRESPONSIVE)
		return string_copy("stopped answering");
	return string_format("ended with %s", status);
}

static void report_failure(struct service *service, int64_t now_ms)
{
	AUTO_FREE char *what = describe_ending(service);
	int64_t delay_ms = service->life.state == STATE_BACKOFF ? service->life.due_ms - now_ms : 0;

	record_reason(service, what);
	service->own_exit_code = service->ending == ENDING_EXITED && WIFEXITED(service->exit_status)
					 ? WEXITSTATUS(service->exit_status)
					 : -1;
	if (service->life.state == STATE_FAILED)
		log_error("%s %s", service_name(service), what);
	else if (delay_ms > 0)
		log_warn("%s %s; next start in %jd ms", service_name(service), what,
			 (intmax_t)delay_ms);
	else
		log_warn("%s %s; starting it again", service_name(service), what);
	service->refuses_for_now = WEXITSTATUS(service->exit_status) == LAUNCH_EXIT_NOT_NOW;
	record_answer(service,
		      service->life.oneshot || (!service->was_ready && exited_with_error(service))
			      ? ANSWER_REFUSED
			      : ANSWER_FAILED);
}

static void note_success(struct service *service)
{
	log_info("%s is %s", service_name(service), lifecycle_state_name(service->life.state));
	service->was_ready = service->ever_ready = true;
	service->own_exit_code = -1;
	string_replace(&service->reason, NULL);
	record_answer(service, ANSWER_YES);
	if (service->queued_signal != 0 && service_is_up(service))
		service_reload(service, service->queued_signal);
	/* The signal is sent only once, because the reload may be what crashes the service. */
	service->queued_signal = 0;
}

static enum lifecycle_event classify_down(const struct service *service)
{
	if (!service->held)
		return s6_service_wants_up(service->directory) ? EVENT_RESPAWNING
							       : EVENT_TAKEN_DOWN;
	return service->life.oneshot && service->ending == ENDING_EXITED &&
			       service->exit_status == 0
		       ? EVENT_SUCCEEDED
		       : EVENT_CRASHED;
}

static void on_down(struct service *service, int64_t now_ms)
{
	output_finish(&service->output);
	lifecycle_note(&service->life, classify_down(service), now_ms);
	service->pid = service->launcher = 0;
	service->ending_reported = false;
	if (service->ending == ENDING_ASKED_AND_KILLED)
		log_warn("%s did not stop in time and was killed", service_name(service));
	if (service->life.state == STATE_DONE)
		note_success(service);
	else if (service->life.state == STATE_STOPPED)
		log_info("%s has stopped", service_name(service));
	else if (service->ending != ENDING_ASKED && service->ending != ENDING_ASKED_AND_KILLED)
		report_failure(service, now_ms);
}

static void on_s6_event(struct service *service, char kind, int64_t now_ms)
{
	if (kind == S6_SUPERVISED) {
		if (lifecycle_is_running(&service->life))
			log_warn("%s has a new s6-supervise and starts afresh",
				 service_name(service));
		service->ending_reported = false;
		lifecycle_note(&service->life, EVENT_SUPERVISED, now_ms);
	} else if (kind == S6_UP) {
		/* s6 reports a start after making it, so a short run may have ended by then. */
		if (!service->ending_reported)
			service->ending = ENDING_UNKNOWN;
		service->held = service->was_ready = false;
		lifecycle_note(&service->life, EVENT_UP, now_ms);
	} else if (kind == S6_READY) {
		lifecycle_note(&service->life, EVENT_READY, now_ms);
		if (service->life.state == STATE_READY)
			note_success(service);
	} else if (kind == S6_HELD) {
		service->held = true;
	} else if (kind == S6_DOWN) {
		on_down(service, now_ms);
	}
}

static void on_reload(struct service *service, bool accepted, bool asked)
{
	output_relay(&service->output);
	if (accepted) {
		string_replace(&service->reason, NULL);
	} else {
		record_reason(service, "refused its new configuration and runs on the old one");
		if (!asked)
			log_error("%s", service->reason);
	}
	list_free(&service->output.recent);
	if (asked)
		service->queued_signal = 0;
	if (asked && service->reloading)
		record_answer(service, accepted ? ANSWER_YES : ANSWER_REFUSED);
}

static void on_report(struct service *service, const struct s6_event *report, int64_t now_ms)
{
	if (report->kind == REPORT_MAIN) {
		service->pid = report->first;
		service->launcher = report->second;
	} else if (report->kind == REPORT_ENDED) {
		service->ending = (enum ending)report->first;
		service->ending_reported = true;
		service->exit_status = report->second;
		service->pid = service->launcher = 0;
		lifecycle_note(&service->life, EVENT_ENDING, now_ms);
	} else {
		service->refuses_for_now = report->second == LAUNCH_EXIT_NOT_NOW;
		on_reload(service, report->kind == REPORT_RELOADED, report->first != 0);
	}
}

static void read_events(void *context)
{
	struct service *service = context;
	struct s6_event event;

	file_read_fd(service->events_fd, &service->pending_events);
	while (s6_event_next(&service->pending_events, &event)) {
		if (event.is_report)
			on_report(service, &event, clock_now_ms());
		else
			on_s6_event(service, event.kind, clock_now_ms());
	}
}

void service_poll(struct service *service, struct poller *poller)
{
	poller_add(poller, service->output.fd, POLLIN, output_relay, &service->output);
	poller_add(poller, service->events_fd, POLLIN, read_events, service);
	poller_add_child(poller, &service->call);
	poller_wake_at(poller, lifecycle_deadline(&service->life));
}

/* A command that finds no s6-supervise is not lost: the next one announces itself. */
bool service_advance(struct service *service, struct clearance allowed, int64_t now_ms)
{
	const enum answer before = service->answer;
	const unsigned news = service->news;
	enum lifecycle_command command;

	if (service->spec->remote) {
		remote_advance(service);
		return service->news != news;
	}
	while ((command = lifecycle_decide(&service->life, allowed, now_ms)) != COMMAND_NONE) {
		if (command == COMMAND_DOWN) {
			s6_service_down(service->directory);
		} else {
			list_free(&service->output.recent);
			s6_service_up(service->directory);
		}
	}
	if (!service->life.wanted && service->answer == ANSWER_PENDING)
		service->answer = ANSWER_FAILED;
	return service->answer != before;
}

void service_start(struct service *service, bool again)
{
	if (service->spec->remote) {
		remote_ask(service, 0);
		return;
	}
	lifecycle_start(&service->life, again);
	service->reloading = false;
	service->answer = service_is_up(service) ? ANSWER_YES : ANSWER_PENDING;
}

/* A start is not as good as a reload: only then does slurmctld send its config to the nodes. */
void service_queue_reload(struct service *service, int signal_number)
{
	if (service->spec->ready.notify && !service->spec->remote)
		service->queued_signal = signal_number;
}

void service_reload(struct service *service, int signal_number)
{
	const union sigval value = {.sival_int = signal_number};

	if (service->spec->remote) {
		remote_ask(service, signal_number);
		return;
	}
	service_queue_reload(service, signal_number);
	/* A service that is still starting may have read either version of its files. */
	if (service->life.state != STATE_READY || !service_is_up(service) ||
	    service->launcher <= 0) {
		service_start(service, true);
		return;
	}
	list_free(&service->output.recent);
	service->reloading = sigqueue(service->launcher, LAUNCH_RELOAD_SIGNAL, value) == 0;
	service->answer = service->reloading ? ANSWER_PENDING : ANSWER_FAILED;
}

void service_stop(struct service *service)
{
	service->life.wanted = false;
}

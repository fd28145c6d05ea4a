/* This container's node. */
#include "hook/common/self.h"

#include <errno.h>
#include <json-c/json.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "hook/common/identity.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"

enum {
	INIT_TIMEOUT_S = 5,
	LOOK_UP_TIMEOUT_MS = 2500,
	FIRST_RETRY_MS = 20,
	LONGEST_RETRY_MS = 1000,
	REMINDER_MS = 30000,
};

static char *note_path(const char *name)
{
	return string_format("%s/node/%s", paths_runtime(), name);
}

int self_note(const char *name, const struct buffer *record)
{
	AUTO_FREE char *path = note_path(name);
	AUTO_FREE char *parent = path_parent(path);
	AUTO_FREE char *draft = string_format("%s.%d", path, getpid());
	int cause;

	if (directory_make(parent, 0700) == 0 &&
	    file_write(draft, record->data, record->length, 0600) == 0)
		return rename(draft, path);
	cause = errno;
	unlink(draft);
	errno = cause;
	return -1;
}

bool self_recall(const char *name, struct buffer *record)
{
	AUTO_FREE char *path = note_path(name);

	return file_read(path, record) == 0;
}

void self_forget(const char *name)
{
	AUTO_FREE char *path = note_path(name);

	unlink(path);
}

int self_lock(void)
{
	AUTO_FREE char *path = note_path("");
	int fd = directory_make(path, 0700) < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

/* There is no note where the user has given slurmd another command. */
const char *self_name(void)
{
	static char *name;
	AUTO_BUFFER struct buffer record = {0};
	AUTO_CONF struct conf conf = {0};
	AUTO_NODES struct nodes nodes = {0};

	if (name == NULL && self_recall(NOTE_NODE, &record))
		name = string_copy(record_get(&record, "name"));
	if (name == NULL) {
		ask_find_controller(&conf);
		nodes_read(&nodes, &conf, &record);
		name = identity_name(&nodes);
	}
	return name;
}

bool self_is_dynamic(void)
{
	AUTO_BUFFER struct buffer record = {0};

	return self_recall(NOTE_NODE, &record) && record_get_number(&record, "dynamic") != 0;
}

/* In a child, because nothing else puts a limit on a name look-up. */
bool self_finds_controller(struct buffer *why)
{
	AUTO_CHILD struct child child = CHILD_NONE;
	AUTO_CONF struct conf conf = {0};
	AUTO_FREE char *address = NULL;
	int code;

	/* Slurm's clients may still find it through DNS records. */
	if (!ask_find_controller(&conf))
		return true;
	if (child_fork(&child, LOOK_UP_TIMEOUT_MS))
		_exit((int)ask_controller_port(&conf));
	code = child_wait(&child);
	address = ask_controller_address(&conf);
	if (code != ASK_ANSWERED)
		buffer_printf(why, "the controller %s %s", address,
			      code == ASK_NOBODY
				      ? "is not running"
				      : "cannot be reached, or its name does not resolve");
	return code == ASK_ANSWERED;
}

enum ask_result self_ask(struct shown *shown, const char *name)
{
	return self_finds_controller(&shown->text) ? shown_ask(shown, NULL, name) : ASK_NOBODY;
}

/* Left to themselves, slurmd and sackd would try only every 10 s, and slurmd later every 128. */
void self_await_answer(struct shown *shown, const char *name)
{
	int64_t since_ms = clock_now_ms(), remind_at_ms = since_ms + LONGEST_RETRY_MS;

	for (unsigned attempts = 0; self_ask(shown, name) != ASK_ANSWERED; attempts++) {
		if (clock_now_ms() >= remind_at_ms) {
			fprintf(stderr, "waiting for %jd s: %s\n",
				(intmax_t)(clock_now_ms() - since_ms) / 1000,
				buffer_text(&shown->text));
			remind_at_ms = clock_now_ms() + REMINDER_MS;
		}
		shown_free(shown);
		clock_sleep(clock_backoff(attempts, FIRST_RETRY_MS, LONGEST_RETRY_MS));
	}
}

int self_set_state(const char *state, const char *reason)
{
	AUTO_BUFFER struct buffer error = {0};

	if (shown_set_state(NULL, self_name(), state, reason, &error) == 0)
		return 0;
	fprintf(stderr, "%s\n", error.data);
	return -1;
}

void self_prod(const char *service, int signal_number)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer reply = {0};
	AUTO_FREE char *pointer = string_format("/services/%s/state", service);
	AUTO_FREE char *state = self_status(pointer);

	if (!text_equal(state, "ready"))
		return;
	record_put(&request, "command", "take-change");
	record_put(&request, "name", service);
	record_put_number(&request, "signal", signal_number);
	control_call(paths_runtime(), &request, INIT_TIMEOUT_S, &reply);
}

char *self_status(const char *pointer)
{
	AUTO_BUFFER struct buffer reply = {0};
	struct json_object *status, *value = NULL;
	char *text;

	control_ask("status", INIT_TIMEOUT_S, &reply);
	status = json_tokener_parse(buffer_text(&reply));
	if (status != NULL)
		json_pointer_get(status, pointer, &value);
	text = string_copy(value != NULL ? json_object_get_string(value) : "");
	json_object_put(status);
	return text;
}

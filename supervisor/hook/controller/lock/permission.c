/* slurmctld's permission to start. The two sides run in one container, and use its run directory.
 */
#include "hook/controller/lock/permission.h"

#include <stdio.h>
#include <unistd.h>

#include "hook/common/init_client.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/state_file.h"
#include "lib/protocol/lock.h"

/* A record with the `pid` that waits. The service removes it to grant the request. */
#define REQUEST_FILE "lock/request"
#define PERMISSION_FILE "lock/permission"

enum { LONGEST_POLL_MS = 100 };

struct permission permission_await(void)
{
	AUTO_BUFFER struct buffer request = {0};
	AUTO_BUFFER struct buffer error = {0};

	if (!init_client_has_service(LOCK_SERVICE))
		return (struct permission){.in_control = true};
	record_put_number(&request, "pid", getpid());
	for (unsigned tries = 0; state_file_write(IN_RUN_DIR, REQUEST_FILE, &request, &error) < 0;
	     tries++) {
		/* With /run full, the holder must still be able to restart its slurmctld. */
		if (permission_read().in_control && lock_mode("controller") == LOCK_HOLDER)
			return permission_read();
		if (tries == 0)
			fprintf(stderr, "%s\n", error.data);
		buffer_free(&error);
		clock_sleep(LONGEST_POLL_MS);
	}
	file_send(LOCK_DIRECTORY, path_name(LOCK_WAKE), "!");
	for (unsigned polls = 0; permission_is_asked(); polls++)
		clock_sleep(clock_backoff(polls / 8, 1, LONGEST_POLL_MS));
	return permission_read();
}

bool permission_is_asked(void)
{
	return state_file_read(IN_RUN_DIR, REQUEST_FILE, NULL);
}

bool permission_is_asked_by(pid_t pid)
{
	AUTO_BUFFER struct buffer request = {0};

	return state_file_read(IN_RUN_DIR, REQUEST_FILE, &request) &&
	       record_get_number(&request, "pid") == pid;
}

struct permission permission_read(void)
{
	AUTO_BUFFER struct buffer record = {0};
	struct permission permission;

	state_file_read(IN_RUN_DIR, PERMISSION_FILE, &record);
	permission.in_control = record_get_number(&record, "in-control") != 0;
	snprintf(permission.files, DIGEST_SIZE, "%s", record_text(&record, "files"));
	return permission;
}

void permission_write(const struct permission *permission)
{
	AUTO_BUFFER struct buffer record = {0};

	record_put_number(&record, "in-control", permission->in_control);
	record_put(&record, "files", permission->files);
	state_file_write(IN_RUN_DIR, PERMISSION_FILE, &record, NULL);
}

void permission_grant(const struct permission *permission)
{
	permission_write(permission);
	state_file_remove(IN_RUN_DIR, REQUEST_FILE);
}

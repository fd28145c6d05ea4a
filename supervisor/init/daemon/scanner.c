/* Keeping s6-svscan running. */
#include "init/daemon/scanner.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/process.h"
#include "lib/protocol/s6.h"

enum { LISTEN_RETRY_MS = 1, RESTART_DELAY_MS = 200 };

int scanner_open(struct scanner *scanner)
{
	int ends[2];

	*scanner = (struct scanner){.directory = path_join(paths_runtime(), "services"),
				    .rescan_at_ms = NEVER};
	if (directory_make(scanner->directory, 0755) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	scanner->output.fd = ends[0];
	scanner->output_write_fd = ends[1];
	return fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

void scanner_advance(struct scanner *scanner, int64_t now_ms)
{
	if (now_ms >= scanner->start_at_ms) {
		scanner->pid = s6_scanner_start(scanner->directory, scanner->output_write_fd);
		scanner->start_at_ms = scanner->pid > 0 ? NEVER : now_ms + RESTART_DELAY_MS;
	}
	if (now_ms >= scanner->rescan_at_ms)
		scanner->rescan_at_ms =
			scanner->pid <= 0 || s6_scanner_rescan(scanner->directory) == 0
				? NEVER
				: now_ms + LISTEN_RETRY_MS;
}

static void read_output(void *output)
{
	output_relay(output, "s6");
}

void scanner_poll(struct scanner *scanner, struct poller *poller)
{
	poller_add(poller, scanner->output.fd, POLLIN, read_output, &scanner->output);
	poller_wake_at(poller, scanner->start_at_ms);
	poller_wake_at(poller, scanner->rescan_at_ms);
}

/* A new s6-svscan cannot adopt the old supervisors, so they stop their services and exit. */
int scanner_ended(struct scanner *scanner, const struct services *services, int status)
{
	AUTO_FREE char *how = process_describe_status(status);

	output_finish(&scanner->output, "s6");
	scanner->pid = 0;
	if (WIFEXITED(status) && WEXITSTATUS(status) != 0) {
		log_error("s6-svscan ended with %s; is s6 installed?", how);
		return -1;
	}
	log_warn("s6-svscan ended with %s; starting it, and the services, again", how);
	FOR_EACH(struct service, service, services) {
		lifecycle_dismiss(&service->life, clock_now_ms());
		s6_service_dismiss(service->directory);
	}
	scanner->start_at_ms = clock_now_ms() + RESTART_DELAY_MS;
	return 0;
}

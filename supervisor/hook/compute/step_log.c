/* The service slurmstepd-log. slurmd gives slurmstepd no standard error, so its messages can reach
 * the container's log only through syslog. The rendered slurm.conf turns that on. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "lib/base/files.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

#define SYSLOG_SOCKET "/dev/log"

enum { LONGEST_MESSAGE = 8192 };

/* A message is "<PRIORITY>Jan  1 00:00:00 PROGRAM[PID]: TEXT". slurmd's own are in the log already.
 */
static void relay(char *message)
{
	char *text = strstr(message, ": ");
	const char *program;

	if (text == NULL)
		return;
	*text = '\0';
	program = text_or(strrchr(message, ' '), "");
	if (text_starts(program, " slurmstepd"))
		dprintf(STDOUT_FILENO, "%s\n", text_trim(text + 2));
}

static void announce_ready(void)
{
	file_write_fd(LAUNCH_READY_FD, "\n", 1);
	close(LAUNCH_READY_FD);
}

int step_log_service(char **argv)
{
	AUTO_CLOSE int other = socket_connect(SYSLOG_SOCKET, SOCK_DGRAM);
	/* Only root may write, so that no job can forge a line. */
	AUTO_CLOSE int fd = other < 0 ? socket_bind(SYSLOG_SOCKET, SOCK_DGRAM, 0600) : -1;
	char message[LONGEST_MESSAGE + 1];

	(void)argv;
	if (other >= 0)
		fputs("another program listens at " SYSLOG_SOCKET
		      ", and gets slurmstepd's messages\n",
		      stderr);
	else if (fd < 0)
		fprintf(stderr, "cannot listen at " SYSLOG_SOCKET
				", so slurmstepd's messages are lost: %m\n");
	announce_ready();
	if (fd < 0)
		return pause();
	for (;;) {
		ssize_t length;

		poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1);
		length = recv(fd, message, LONGEST_MESSAGE, 0);
		message[MAX(length, 0)] = '\0';
		relay(message);
	}
}

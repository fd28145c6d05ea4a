/* The receiving end of sd_notify(3). */
#include "launch/notify.h"

#include <string.h>
#include <sys/socket.h>

#include "lib/base/list.h"
#include "lib/base/text.h"

struct notice notify_parse(const char *message)
{
	AUTO_LIST struct list lines = list_of(message, "\n");
	struct notice notice = {0};
	int64_t pid;

	FOR_EACH(const char, line, &lines) {
		if (strcmp(line, "READY=1") == 0)
			notice.ready = true;
		else if (text_starts(line, "MAINPID=") &&
			 text_number(line + strlen("MAINPID="), &pid) && pid <= INT32_MAX)
			notice.main_pid = (pid_t)pid;
	}
	return notice;
}

/* Without a buffer for control data, the kernel closes the descriptor that BARRIER=1 waits on. */
bool notify_receive(int fd, struct notice *notice)
{
	char message[4096];
	ssize_t length = recv(fd, message, sizeof(message) - 1, MSG_DONTWAIT);

	if (length < 0)
		return false;
	message[length] = '\0';
	*notice = notify_parse(message);
	return true;
}

/* Unix sockets by path. */
#include "lib/base/sockets.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/base/memory.h"

static int open_for(const char *path, int type, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	if (strlen(path) >= sizeof(address->sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	memcpy(address->sun_path, path, strlen(path) + 1);
	return socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
}

int socket_bind(const char *path, int type, mode_t mode)
{
	struct sockaddr_un address;
	int fd = open_for(path, type | SOCK_NONBLOCK, &address);
	mode_t mask = umask(~mode & 0777);

	unlink(path);
	if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		descriptor_close(&fd);
	umask(mask);
	return fd;
}

int socket_connect(const char *path, int type)
{
	struct sockaddr_un address;
	int fd = open_for(path, type, &address);

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		descriptor_close(&fd);
	return fd;
}

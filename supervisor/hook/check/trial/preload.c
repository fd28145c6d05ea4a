/* Preloaded into the trial's daemons and clients, so that they work with no network and no munged.
 *
 * Slurm believes that it speaks TCP on the loopback address. In fact a client reaches the trial
 * through a Unix socket, and the trial reaches nobody. The socket admits only the check's own
 * clients, so a credential need prove nothing: it only says whose it is.
 *
 * The sandbox does not depend on this library. Without it, slurmctld would only fail to start. */
#include "hook/check/trial/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <munge.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

/* slurmctld enforces time limits every 30 s, and purges jobs every 60 s. */
enum { HEADER_SIZE = 32, CLOCK_JUMP_S = 61, TIMERS_TIMEOUT_MS = 10000 };

/* How often slurmctld's main loop has begun its wait of one second. */
static atomic_int loop_waits;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

/* slurmctld runs itself again as slurmscriptd and waits for it. That has no use for the nodes, and
 * takes 40 us to parse each one's line. */
__attribute__((constructor)) static void shorten_config_of_helper(void)
{
	const char *path = getenv(PRELOAD_SHORT_CONF);

	if (path != NULL && getenv("SLURMSCRIPTD_MODE") != NULL)
		setenv("SLURM_CONF", path, 1);
}

static struct sockaddr_in loopback(uint16_t port)
{
	return (struct sockaddr_in){.sin_family = AF_INET,
				    .sin_port = htons(port),
				    .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static bool is_internet(int family)
{
	return family == AF_INET || family == AF_INET6;
}

/* Every name resolves at once, since a real look-up could stall for 10 s. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
		struct addrinfo **result)
{
	struct {
		struct addrinfo info;
		struct sockaddr_in address;
	} *answer = calloc(1, sizeof(*answer));

	(void)name, (void)hints;
	if (answer == NULL)
		return EAI_MEMORY;
	answer->address = loopback(service != NULL ? (uint16_t)strtoul(service, NULL, 10) : 0);
	answer->info = (struct addrinfo){.ai_family = AF_INET,
					 .ai_socktype = SOCK_STREAM,
					 .ai_addr = (struct sockaddr *)&answer->address,
					 .ai_addrlen = sizeof(answer->address)};
	*result = &answer->info;
	return 0;
}

void freeaddrinfo(struct addrinfo *info)
{
	free(info);
}

int socket(int family, int type, int protocol)
{
	return (int)syscall(SYS_socket, is_internet(family) ? AF_UNIX : family, type,
			    is_internet(family) ? 0 : protocol);
}

int setsockopt(int fd, int level, int option, const void *value, socklen_t length)
{
	return level == IPPROTO_TCP
		       ? 0
		       : (int)syscall(SYS_setsockopt, fd, level, option, value, length);
}

/* To a daemon, slurmdbd is down. In a rehearsal a thread that calls a node waits for ever, because
 * a refusal would have the node marked as not responding. */
int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	const char *conf = getenv("SLURM_CONF"), *slash = conf != NULL ? strrchr(conf, '/') : NULL;
	struct sockaddr_un trial = {.sun_family = AF_UNIX, .sun_path = PRELOAD_SOCKET};
	char directory[4096];

	if (!is_internet(address.__sockaddr__->sa_family))
		return (int)syscall(SYS_connect, fd, address.__sockaddr__, length);
	while (getenv(PRELOAD_SILENT_NODES) != NULL && gettid() != getpid() &&
	       ntohs(address.__sockaddr_in__->sin_port) != PRELOAD_DATABASE_PORT)
		pause();
	errno = ECONNREFUSED;
	if (getenv(PRELOAD_CLIENT) == NULL || slash == NULL)
		return -1;
	/* The whole path may be too long for a socket's address. */
	snprintf(directory, sizeof(directory), "%.*s", (int)(slash - conf), conf);
	return chdir(directory) < 0 ? -1 : (int)syscall(SYS_connect, fd, &trial, sizeof(trial));
}

static int give_loopback(struct sockaddr *address, socklen_t *length)
{
	const struct sockaddr_in fake = loopback(1);

	if (address != NULL && *length >= sizeof(fake)) {
		memcpy(address, &fake, sizeof(fake));
		*length = sizeof(fake);
	}
	return 0;
}

int getsockname(int fd, __SOCKADDR_ARG address, socklen_t *length)
{
	return syscall(SYS_getsockname, fd, &(struct sockaddr_un){0}, &(socklen_t){0}) < 0
		       ? -1
		       : give_loopback(address.__sockaddr__, length);
}

int getpeername(int fd, __SOCKADDR_ARG address, socklen_t *length)
{
	return syscall(SYS_getpeername, fd, &(struct sockaddr_un){0}, &(socklen_t){0}) < 0
		       ? -1
		       : give_loopback(address.__sockaddr__, length);
}

time_t time(time_t *result)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	now.tv_sec += loop_waits > 0 ? CLOCK_JUMP_S : 0;
	if (result != NULL)
		*result = now.tv_sec;
	return now.tv_sec;
}

/* The main loop's first wait ends at once, and a minute later by the daemon's clock. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
			   const struct timespec *until)
{
	if (gettid() == getpid() && until->tv_nsec == 0 && until->tv_sec <= time(NULL) + 1 &&
	    getenv(PRELOAD_RUN_TIMERS) != NULL && ++loop_waits == 1)
		return ETIMEDOUT;
	return pthread_cond_clockwait(condition, mutex, CLOCK_REALTIME, until);
}

/* Slurm waits a minute for a missing file to appear, a second at a time. */
unsigned sleep(unsigned seconds)
{
	const struct timespec time = {.tv_sec = seconds};

	if (seconds == 1 && gettid() == getpid() && getenv(PRELOAD_OWNER) != NULL)
		return (unsigned)usleep(1000);
	return nanosleep(&time, NULL) == 0 ? 0 : 1;
}

static void await_timers(void)
{
	for (int waited_ms = 0;
	     getenv(PRELOAD_RUN_TIMERS) != NULL && loop_waits < 2 && waited_ms < TIMERS_TIMEOUT_MS;
	     waited_ms++)
		usleep(1000);
}

/* Returns 0 if there is none. */
static long parent_of(long pid)
{
	char text[512] = "";
	const char *after_name;
	FILE *status;

	snprintf(text, sizeof(text), "/proc/%ld/stat", pid);
	if ((status = fopen(text, "re")) == NULL)
		return 0;
	text[fread(text, 1, sizeof(text) - 1, status)] = '\0';
	fclose(status);
	/* "PID (NAME) STATE PARENT ..." */
	after_name = strrchr(text, ')');
	return after_name != NULL && strlen(after_name) > 4 ? strtol(after_name + 4, NULL, 10) : 0;
}

/* A site's squeue may be a script that runs the real one. */
static bool peer_descends_from_owner(int fd)
{
	const char *owner = getenv(PRELOAD_OWNER);
	struct ucred peer = {0};

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
	for (long pid = parent_of(peer.pid); owner != NULL && pid > 1; pid = parent_of(pid))
		if (pid == strtol(owner, NULL, 10))
			return true;
	return false;
}

int accept4(int fd, __SOCKADDR_ARG address, socklen_t *length, int flags)
{
	int connection = (int)syscall(SYS_accept4, fd, NULL, NULL, flags);

	if (connection >= 0 && !peer_descends_from_owner(connection)) {
		close(connection);
		errno = EAGAIN;
		return -1;
	}
	await_timers();
	give_loopback(address.__sockaddr__, length);
	return connection;
}

int accept(int fd, __SOCKADDR_ARG address, socklen_t *length)
{
	return accept4(fd, address, length, 0);
}

uid_t getuid(void)
{
	const char *client = getenv(PRELOAD_CLIENT);

	return (uid_t)(client != NULL ? strtol(client, NULL, 10) : syscall(SYS_getuid));
}

gid_t getgid(void)
{
	const char *client = getenv(PRELOAD_CLIENT);

	return (gid_t)(client != NULL ? strtol(strchr(client, ':') + 1, NULL, 10)
				      : syscall(SYS_getgid));
}

/* A credential is a letter that says whether it may be read, "UID:GID:", and the payload in hex.
 * Each daemon checks at its start that root cannot read one that is made out to another user. */
munge_err_t munge_encode(char **credential, munge_ctx_t context, const void *payload, int length)
{
	/* Slurm's plugin has loaded the image's libmunge, wherever that is. */
	typeof(munge_ctx_get) *get = (typeof(get))dlsym(
		dlopen("libmunge.so.2", RTLD_LAZY | RTLD_NOLOAD), "munge_ctx_get");
	uid_t reader = 0;
	int used;

	if (get != NULL)
		get(context, MUNGE_OPT_UID_RESTRICTION, &reader);
	if ((*credential = calloc(1, HEADER_SIZE + 2 * (size_t)length)) == NULL)
		return EMUNGE_NO_MEMORY;
	used = snprintf(*credential, HEADER_SIZE, "%c%u:%u:", reader == getuid() + 1 ? 'n' : 'y',
			getuid(), getgid());
	for (size_t i = 0; i < (size_t)length; i++)
		snprintf(*credential + used + 2 * i, 3, "%02x",
			 ((const unsigned char *)payload)[i]);
	return EMUNGE_SUCCESS;
}

munge_err_t munge_decode(const char *credential, munge_ctx_t context, void **payload, int *length,
			 uid_t *uid, gid_t *gid)
{
	unsigned char *bytes;
	size_t count;
	char *hex;

	(void)context;
	if (*credential != 'y')
		return EMUNGE_CRED_UNAUTHORIZED;
	*uid = (uid_t)strtoul(credential + 1, &hex, 10);
	*gid = (gid_t)strtoul(hex + 1, &hex, 10);
	count = strlen(++hex) / 2;
	if ((bytes = calloc(1, count + 1)) == NULL)
		return EMUNGE_NO_MEMORY;
	for (size_t i = 0; i < count; i++)
		bytes[i] = (unsigned char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL,
						  16);
	*payload = bytes;
	*length = (int)count;
	return EMUNGE_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

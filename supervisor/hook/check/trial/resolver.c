/* Preloaded into the trial slurmctld. Every name resolves at once to the loopback address, since a
 * real look-up could stall for 10 s. Every TCP socket is bound to a free port on that address. */
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct answer {
	struct addrinfo info;
	struct sockaddr_in address;
};

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
		struct addrinfo **result)
{
	struct answer *answer = calloc(1, sizeof(*answer));

	(void)name, (void)hints;
	if (answer == NULL)
		return EAI_MEMORY;
	answer->address.sin_family = AF_INET;
	answer->address.sin_port =
		htons(service != NULL ? (uint16_t)strtoul(service, NULL, 10) : 0);
	answer->address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	answer->info.ai_family = AF_INET;
	answer->info.ai_socktype = SOCK_STREAM;
	answer->info.ai_addr = (struct sockaddr *)&answer->address;
	answer->info.ai_addrlen = sizeof(answer->address);
	*result = &answer->info;
	return 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void freeaddrinfo(struct addrinfo *info)
{
	free(info);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	const struct sockaddr_in anywhere = {.sin_family = AF_INET,
					     .sin_addr = {htonl(INADDR_LOOPBACK)}};

	if (address.__sockaddr__->sa_family == AF_INET)
		return (int)syscall(SYS_bind, fd, &anywhere, sizeof(anywhere));
	return (int)syscall(SYS_bind, fd, address.__sockaddr__, length);
}

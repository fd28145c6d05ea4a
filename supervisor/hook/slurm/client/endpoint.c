/* Where slurmctld and slurmdbd listen, and whether they take a connection. */
#include "hook/slurm/client/endpoint.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/lock.h"

#define CONTROLLER_PORT "6817"

enum { CONNECT_TIMEOUT_S = 2, PARALLEL_TIMEOUT_MS = 5000 };

struct endpoint endpoint_make(const char *host, const char *port, const char *default_port)
{
	struct endpoint endpoint = {0};

	port = port != NULL && *port != '\0' ? port : default_port;
	snprintf(endpoint.host, sizeof(endpoint.host), "%s",
		 host != NULL && *host != '\0' ? host : "localhost");
	snprintf(endpoint.port, sizeof(endpoint.port), "%.*s", (int)strcspn(port, "-"), port);
	return endpoint;
}

struct endpoint endpoint_parse(const char *servers)
{
	const char *first = servers + strspn(servers, ", \t\r\n");
	AUTO_FREE char *server = string_copy_part(first, strcspn(first, ", \t\r\n"));
	bool bracketed = *server == '[';
	char *rest = server + bracketed;
	const char *host = strsep(&rest, bracketed ? "]" : ":");

	return endpoint_make(host, rest != NULL ? rest + (*rest == ':') : NULL, CONTROLLER_PORT);
}

/* `value` is "HOST", "HOST(ADDRESS)", or several hosts with commas between them. */
static struct endpoint from_value(const struct conf *conf, const char *value)
{
	const char *start = strchr(value, '(') != NULL ? strchr(value, '(') + 1 : value;
	AUTO_FREE char *host = string_copy_part(start, strcspn(start, "),"));

	return endpoint_make(host, conf_get(conf, "SlurmctldPort"), CONTROLLER_PORT);
}

struct endpoint endpoint_of_controller(const struct conf *conf)
{
	static const char *const keys[] = {"SlurmctldAddr", "SlurmctldHost", "ControlAddr",
					   "ControlMachine"};
	AUTO_LIST struct list values = {0};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		conf_get_all(conf, keys[i], &values);
	return from_value(conf, values.count > 0 ? values.items[0] : "");
}

struct controllers endpoint_list_controllers(const struct conf *conf)
{
	const char *backup =
		text_or(conf_get(conf, "BackupAddr"), conf_get(conf, "BackupController"));
	struct controllers controllers = {.items = {endpoint_of_controller(conf)}, .count = 1};
	AUTO_LIST struct list values = {0};

	conf_get_all(conf, "SlurmctldHost", &values);
	if (values.count == 0 && backup != NULL)
		controllers.items[controllers.count++] = from_value(conf, backup);
	for (size_t i = 0; values.count > 1 && i < MIN(values.count, MOST_CONTROLLERS); i++) {
		controllers.items[i] = from_value(conf, values.items[i]);
		controllers.count = i + 1;
	}
	return controllers;
}

struct endpoint endpoint_of_active_controller(const struct conf *conf)
{
	struct controllers controllers = endpoint_list_controllers(conf);

	for (size_t i = 0; controllers.count > 1 && i < controllers.count; i++)
		if (endpoint_probe(&controllers.items[i]) == SLURM_ANSWERED)
			return controllers.items[i];
	return controllers.items[0];
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
	return strcmp(a->host, b->host) == 0 && strcmp(a->port, b->port) == 0;
}

char *endpoint_format(const struct endpoint *endpoint)
{
	return string_format(strchr(endpoint->host, ':') != NULL ? "[%s]:%s" : "%s:%s",
			     endpoint->host, endpoint->port);
}

/* A connection to the address 0 goes to the caller's own host too. */
static bool is_loopback(const struct sockaddr *address)
{
	const struct in6_addr *long_form = &((const struct sockaddr_in6 *)address)->sin6_addr;
	in_addr_t number;

	if (address->sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(long_form) || IN6_IS_ADDR_UNSPECIFIED(long_form);
	number = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
	return number == INADDR_ANY || number >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

enum slurm_result endpoint_probe(struct endpoint *endpoint)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const struct timeval timeout = {.tv_sec = CONNECT_TIMEOUT_S};
	enum slurm_result result = SLURM_FAILED;
	struct addrinfo *found;

	if (getaddrinfo(endpoint->host, endpoint->port, &hints, &found) != 0)
		return SLURM_FAILED;
	for (const struct addrinfo *at = found; at != NULL && result != SLURM_ANSWERED;
	     at = at->ai_next) {
		AUTO_CLOSE int fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

		if (fd < 0)
			continue;
		setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
		if (connect(fd, at->ai_addr, at->ai_addrlen) == 0)
			result = SLURM_ANSWERED;
		else if (errno == ECONNREFUSED)
			result = SLURM_NOT_LISTENING;
		endpoint->loopback = is_loopback(at->ai_addr);
		endpoint->ipv6 = result == SLURM_ANSWERED && at->ai_family == AF_INET6;
	}
	freeaddrinfo(found);
	return result;
}

/* A host that is lost takes seconds to fail, and so may its name. Each probe has a process of its
 * own, so that the first answer ends the wait. */
static enum slurm_result probe_any(struct controllers *controllers)
{
	struct child probes[MOST_CONTROLLERS];
	struct pollfd ends[MOST_CONTROLLERS];
	enum slurm_result best = SLURM_FAILED;
	size_t left = controllers->count;

	for (size_t i = 0; i < controllers->count; i++) {
		probes[i] = CHILD_NONE;
		if (child_fork(&probes[i], PARALLEL_TIMEOUT_MS))
			_exit((int)endpoint_probe(&controllers->items[i]));
		ends[i] = (struct pollfd){probes[i].fd, POLLIN, 0};
	}
	while (best != SLURM_ANSWERED && left > 0 &&
	       poll(ends, controllers->count, PARALLEL_TIMEOUT_MS) > 0) {
		for (size_t i = 0; i < controllers->count; i++) {
			int code = ends[i].revents != 0 ? child_wait(&probes[i]) : SLURM_FAILED;

			left -= ends[i].revents != 0;
			ends[i].fd = probes[i].fd;
			best = code >= 0 ? MIN(best, (enum slurm_result)code) : best;
		}
	}
	for (size_t i = 0; i < controllers->count; i++) {
		pid_t pid = probes[i].pid;

		child_free(&probes[i]);
		if (pid > 0)
			waitpid(pid, NULL, 0);
	}
	return best;
}

enum slurm_result endpoint_probe_controller(const struct conf *conf, struct buffer *error)
{
	struct controllers controllers = endpoint_list_controllers(conf);
	AUTO_BUFFER struct buffer lock = {0};
	enum slurm_result result;

	if (controllers.count > 1 && lock_read_mode(&lock) &&
	    record_get(&lock, LOCK_OWN_ADDRESS) != NULL)
		controllers = (struct controllers){
			{from_value(conf, record_get(&lock, LOCK_OWN_ADDRESS))}, 1};
	result =
		controllers.count > 1 ? probe_any(&controllers) : endpoint_probe(controllers.items);
	if (result != SLURM_ANSWERED)
		buffer_line(error, result == SLURM_NOT_LISTENING ? "it is not running"
								 : "it cannot be reached");
	return result;
}

/* The mount is the last resort: at boot nothing is staged yet, and slurmdbd has no copy at all. */
bool endpoint_find_conf(struct conf *conf)
{
	AUTO_FREE char *mount = path_join(paths_config(), "slurm");
	const char *places[] = {LIVE_CONF_DIR, FETCHED_CONF_DIR, mount};
	const char *servers = getenv("SLURM_CONF_SERVER");
	AUTO_LIST struct list items = list_of(servers, ", \t\r\n");

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		if (conf_read(conf, places[i], SLURM_CONF, NULL) == 0)
			return true;
		conf_free(conf);
	}
	FOR_EACH(const char, item, &items) {
		const struct endpoint server = endpoint_parse(item);
		AUTO_FREE char *text = string_format("SlurmctldHost=%s\nSlurmctldPort=%s\n",
						     server.host, server.port);

		conf_append(conf, "SLURM_CONF_SERVER", 1, text);
	}
	return items.count > 0;
}

/* Where slurmctld and slurmdbd listen, and whether they take a connection. */
#pragma once

#include "hook/slurm/conf/conf.h"

enum slurm_result {
	SLURM_ANSWERED,
	SLURM_NOT_LISTENING, /* the connection was refused, so the daemon is not running there */
	SLURM_TIMED_OUT,
	SLURM_FAILED,
};

struct endpoint {
	char host[256]; /* a name or an address, with no brackets */
	char port[16];
	bool ipv6;     /* endpoint_probe() has connected, and over IPv6 */
	bool loopback; /* endpoint_probe() has found that the host is a loopback address */
};

/* A NULL host is localhost. Of a range of ports, the first is taken. */
struct endpoint endpoint_make(const char *host, const char *port, const char *default_port);
/* The first server in a value of SLURM_CONF_SERVER: "HOST", "HOST:PORT" or "[ADDRESS]:PORT". */
struct endpoint endpoint_parse(const char *servers);
/* The primary controller, or SlurmctldAddr. */
struct endpoint endpoint_of_controller(const struct conf *conf);

enum { MOST_CONTROLLERS = 8 };

struct controllers {
	struct endpoint items[MOST_CONTROLLERS];
	size_t count;
};

/* The primary and its backups, in order. If there is no backup, it is the above. */
struct controllers endpoint_list_controllers(const struct conf *conf);
/* The first of them that takes a connection, or else the primary. That is the one in control: a
 * primary runs no slurmctld while a backup is in control. */
struct endpoint endpoint_of_active_controller(const struct conf *conf);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
/* "host:6819" or "[fd00::1]:6819". The caller frees it. */
char *endpoint_format(const struct endpoint *endpoint);

/* Tries to connect. A Slurm client would take 9 s to find that nothing listens. */
enum slurm_result endpoint_probe(struct endpoint *endpoint);
/* The same for all controllers at once, or in the container that is in control, for its own. If
 * none answers, `error`, unless NULL, says why. */
enum slurm_result endpoint_probe_controller(const struct conf *conf, struct buffer *error);

/* Reads the slurm.conf that clients here use. If there is none yet, `conf` gets just the
 * controllers that SLURM_CONF_SERVER names. Returns false if that is not set either. */
bool endpoint_find_conf(struct conf *conf);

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
/* The primary controller. */
struct endpoint endpoint_of_controller(const struct conf *conf);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
/* "host:6819" or "[fd00::1]:6819". The caller frees it. */
char *endpoint_format(const struct endpoint *endpoint);

/* Tries to connect. A Slurm client would take 9 s to find that nothing listens. */
enum slurm_result endpoint_probe(struct endpoint *endpoint);
/* The same for the primary controller. If it does not answer, `error`, unless NULL, says why. */
enum slurm_result endpoint_probe_controller(const struct conf *conf, struct buffer *error);

/* Reads the slurm.conf that clients here use. If there is none yet, `conf` gets just the controller
 * that SLURM_CONF_SERVER names. Returns false if that is not set either. */
bool endpoint_find_conf(struct conf *conf);

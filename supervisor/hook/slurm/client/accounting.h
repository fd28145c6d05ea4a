/* The slurmdbd that a slurm.conf names. `conf_path` is the file that has `conf`. */
#pragma once

#include "hook/slurm/client/endpoint.h"

#define ACCOUNTING_PORT "6819"

bool accounting_is_on(const struct conf *conf);
struct endpoint accounting_endpoint(const struct conf *conf);
/* Whether accounting is on and slurmdbd takes a connection. */
bool accounting_listens(const struct conf *conf);
/* Whether slurmdbd answers and has its database. */
bool accounting_ping(const char *conf_path);
/* Adds the name of every QOS. Letter case does not count in one. Returns false if slurmdbd cannot
 * be asked. */
bool accounting_list_qos(const struct conf *conf, const char *conf_path, struct list *names);

/* In an accounting container: adds the address of each controller that has registered. */
void accounting_list_controllers(struct list *hosts);

enum accounting_release { ACCOUNTING_UNREACHABLE, ACCOUNTING_COMPATIBLE, ACCOUNTING_TOO_OLD };

/* Whether slurmdbd understands the Slurm release that is installed here. */
enum accounting_release accounting_check_release(const struct conf *conf, const char *conf_path);

/* Asking this container's init, through its control socket. */
#pragma once

#include <stdbool.h>

struct json_object;

/* What `slurm-init status --json` prints, which the caller owns, or NULL. */
struct json_object *init_client_status(void);
/* One value of that, by its JSON pointer, or "". The caller frees it. */
char *init_client_status_value(const char *pointer);
/* Whether a service is in this state, such as "ready". One that is turned off, or that no init
 * answers for, is in the state "". */
bool init_client_service_is(const char *service, const char *state);
/* If the service is ready, has the init signal it, or with 0 restart it, and waits for that. */
void init_client_signal(const char *service, int signal_number);

/* Asking this container's init, through its control socket. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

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
/* Restarts a service in any state, and waits until it is ready. Returns the exit code. */
int init_client_restart(const char *service, struct buffer *reply);
/* Sends `apply` or `settle` to the init that has the watch `base`, which may be that of a sidecar,
 * and waits for the outcome. `name` is a watch of that init, or NULL for all. Returns the exit
 * code.
 */
int init_client_command(const char *command, const char *base, const char *name,
			struct buffer *reply);

/* Whether this container's init runs the service itself. */
bool init_client_has_service(const char *service);
/* Sets a service's LAUNCH_TROUBLE or LAUNCH_NOTE, or with NULL clears it. Returns whether that is
 * news. */
bool init_client_tell(const char *service, const char *file, const char *line);
/* For how long a service has had its LAUNCH_TROUBLE, or 0. */
int64_t init_client_trouble_age_s(const char *service);
/* Logs a warning, and adds it to the service's note for as long as the container lasts. */
void init_client_warn(const char *service, const char *warning);

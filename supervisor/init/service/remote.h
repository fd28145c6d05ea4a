/* A service that another container of the pod runs. Here it is only awaited, or asked to reload. */
#pragma once

#include "init/service/service.h"

/* With a signal number it is a reload, and with 0 a restart. Sets `answer`. */
void remote_ask(struct service *service, int signal_number);
void remote_advance(struct service *service);

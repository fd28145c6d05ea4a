/* The running sssd. */
#pragma once

#include "hook/common/verify.h"

/* In /etc/sssd: the users who must resolve, one to a line. */
#define SSSD_CANARY_FILE "canaries"

int sssd_probe(struct buffer *error);

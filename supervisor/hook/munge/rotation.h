/* Taking the cluster to a new munge key together. Even seconds of mismatch lose jobs. */
#pragma once

#include "hook/common/hook.h"

/* On the controller: holds while jobs run and while the key may still be on its way to others. */
void rotation_lead(struct hook *hook);
/* Elsewhere: holds until the controller takes the candidate's key. At boot too, if it can tell. */
void rotation_follow(struct hook *hook);

/* Switching the whole cluster to a new munge key together. A mismatch of a few seconds loses jobs.
 */
#pragma once

#include "hook/common/hook.h"

/* On the controller: holds while jobs run and while the key may still be on its way to others. */
void rotation_lead(struct hook *hook);
/* Elsewhere: holds until the controller takes the candidate's key. At boot it holds only if the
 * controller is running and refuses the key. */
void rotation_follow(struct hook *hook);

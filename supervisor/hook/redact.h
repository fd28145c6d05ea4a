/* A declarations file with a password is not stored. So that a container can still boot while that
 * file is broken, a copy without the password is stored in its place. */
#pragma once

#include "hook/common/hook.h"

void redact_declarations(const struct hook *hook);

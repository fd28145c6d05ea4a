/* sshd's settings. Its commands are declared in commands.h. */
#pragma once

#include "lib/yaml/decode.h"

extern const struct table sshd_settings_table;

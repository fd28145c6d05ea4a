/* Where sshd finds the config that the check has written. */
#pragma once

#include "lib/yaml/decode.h"

#define SSHD_DIR "/run/config/ssh"
#define SSHD_MAIN_FILE "main_config"

extern const struct table sshd_settings_table;

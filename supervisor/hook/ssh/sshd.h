/* Where sshd finds the config that the check has written. */
#pragma once

#define SSHD_DIR "/run/config/ssh"
#define SSHD_MAIN_FILE "main_config"

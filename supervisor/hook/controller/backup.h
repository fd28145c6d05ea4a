/* Copies of slurmctld's state, under init/backups on the volume. Nothing here ever deletes one. */
#pragma once

#include "lib/base/buffer.h"

/* Makes a backup whose name ends in `label`, and logs where it is. */
int backup_copy(const char *state, const char *label, struct buffer *error);
/* The same, and then empties the state directory. */
int backup_move(const char *state, const char *label, struct buffer *error);
/* Copies the state into another directory. */
int backup_copy_to(const char *state, const char *directory, struct buffer *error);
bool backup_exists(const char *label);

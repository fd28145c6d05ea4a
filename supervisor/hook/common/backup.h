/* Backups of slurmctld's state, under init/backups on the volume. Nothing ever deletes one. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/list.h"

/* Copies the state in one directory into another. */
int backup_copy_to(const char *state, const char *directory, struct buffer *error);
/* Makes a backup whose name ends in `label`, and logs where it is. */
int backup_copy(const char *state, const char *label, struct buffer *error);
/* The same, and then empties the state directory. */
int backup_move(const char *state, const char *label, struct buffer *error);
/* Adds their names, the oldest first. */
void backup_list(struct list *names);
/* The caller frees it. */
char *backup_path(const char *name);

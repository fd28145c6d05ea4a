/* A temporary directory for a command that a person runs. It may hold secrets, so the signals that
 * would end the command wait until it is removed. */
#pragma once

/* Logs why it fails, and returns NULL. */
char *scratch_make(void);
/* Also frees the path. */
void scratch_remove(char *path);

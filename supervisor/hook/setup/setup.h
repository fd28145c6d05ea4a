/* `slurm-init setup`, which readies an image. Each step can be repeated, and prints what it
 * changes. */
#pragma once

#include "lib/base/buffer.h"

/* What the steps have found, a line each. */
struct setup {
	struct buffer errors; /* the image cannot work */
	struct buffer lacks;  /* something cannot be used in it */
	char *prefix;	      /* of Slurm, or NULL if there is none */
};

/* image_files.c. What is in the way is kept, with ".orig" after its name. */
void setup_link(struct setup *setup, const char *path, const char *target);
void setup_write(struct setup *setup, const char *path, const char *text, unsigned mode);
bool setup_has_program(const char *name);
/* The first path that a pattern with braces matches, which the caller frees, or NULL. */
char *setup_find(const char *pattern);

/* slurm_install.c. `prefix` may be NULL. */
void setup_slurm(struct setup *setup, const char *prefix);
/* accounts.c */
void setup_accounts(struct setup *setup);
void setup_name_service(struct setup *setup);
/* logins.c */
void setup_logins(struct setup *setup);

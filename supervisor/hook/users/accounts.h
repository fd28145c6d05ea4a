/* The files passwd and group of /config/users, as the NSS module extrausers will read them. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

enum account_file { FILE_PASSWD, FILE_GROUP };

/* Zero-initialise it. */
struct accounts {
	struct listed_account {
		char *name;
		int64_t id; /* the uid, or the gid of a group */
	} *items;
	size_t count;
	struct buffer text; /* the file as it goes live */
};

#define AUTO_ACCOUNTS __attribute__((cleanup(accounts_free)))

extern const char *const account_file_names[];

/* Reads a file as people save it. `image` has the image's own entries, or is NULL; a line that
 * repeats one of them is left out. Each fault is a line of `errors` or `warnings`, with its place.
 */
void accounts_parse(struct accounts *accounts, enum account_file file, const struct buffer *text,
		    const struct accounts *image, struct buffer *errors, struct buffer *warnings);
/* Takes only the names and ids from a file that is known to be sound, or nothing if it is missing.
 */
void accounts_list(struct accounts *accounts, const char *directory, enum account_file file);
const struct listed_account *accounts_find_name(const struct accounts *accounts, const char *name);
const struct listed_account *accounts_find_id(const struct accounts *accounts, int64_t id);
void accounts_free(struct accounts *accounts);

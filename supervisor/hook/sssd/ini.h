/* sssd's INI files. Errors never quote a line, which may hold a password. */
#pragma once

#include "lib/base/buffer.h"

/* Zero-initialise it. Several files may be parsed into one. */
struct ini {
	struct ini_entry {
		char *section, *key, *value;
		char *place; /* "file:line" */
	} *entries;
	size_t count;
	size_t sections;
};

#define AUTO_INI __attribute__((cleanup(ini_free)))

int ini_parse(struct ini *ini, const char *file, const char *text, struct buffer *error);
/* The last value, or NULL. */
const char *ini_get(const struct ini *ini, const char *section, const char *key);
void ini_render(const struct ini *ini, struct buffer *text);
void ini_free(struct ini *ini);

/* Whether the value is a list of servers as ldap_uri takes it. */
bool ini_is_ldap_uri(const char *value);

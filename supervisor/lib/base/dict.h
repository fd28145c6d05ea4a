/* Pointers by name, found in logarithmic time. Zero-initialise it. */
#pragma once

struct dict {
	void *root;
};

#define AUTO_DICT __attribute__((cleanup(dict_free)))

/* Returns NULL if the name has no value. */
void *dict_get(const struct dict *dict, const char *name);
/* Copies the name; the value stays the caller's. A NULL value removes the name. */
void dict_put(struct dict *dict, const char *name, const void *value);
void dict_free(struct dict *dict);

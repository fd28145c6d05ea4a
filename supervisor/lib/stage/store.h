/* The last good generation of a watch, on the persistent volume. docs/features/state.md has the
 * format. */
#pragma once

#include "lib/protocol/check.h"
#include "lib/spec/spec.h"

enum store_slot {
	STORE_LATEST,
	STORE_FALLBACK, /* the generation before, kept until the latest is confirmed */
};

/* In a generation that was saved or loaded: its stamp, which is the checksum of the stored file. */
#define STORE_STAMP_NOTE GENERATION_NOTES "/stamp"

/* Leaves out secret files. Survives a power cut once it has returned 0. */
int store_save(const char *role, const struct watch_spec *base, enum store_slot slot,
	       const char *generation, struct buffer *error);
/* Unpacks into a new generation directory. Returns 1, 0 if nothing is stored, or -1. */
int store_load(const char *role, const char *watch, enum store_slot slot, const char *generation,
	       struct buffer *error);
void store_forget(const char *role, const char *watch, enum store_slot slot);
/* The stored file. The caller frees it. */
char *store_path(const char *role, const char *watch, enum store_slot slot);
/* Removes the drafts of writes that a kill has cut short. */
void store_sweep(const char *role);

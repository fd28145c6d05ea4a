/* The report of `check` and `plan`: a JSON object with a verdict for each watch. */
#pragma once

#include <stdbool.h>

struct json_object;

/* `code` is the check's exit code. Without `compared`, there was no config to compare with, so the
 * verdict has no action and a hold counts as a rejection. */
void verdicts_add(struct json_object *verdicts, const char *watch, int code, bool compared,
		  const char *output);
/* An accepted layer was checked with its base. So a warning of the base's that it lacks is void,
 * and one that both have is the base's. */
void verdicts_merge_layer(struct json_object *verdicts, const char *base, const char *layer);
/* Prints and frees the verdicts on the tree that the user calls `name`. Returns the exit code. */
int verdicts_conclude(struct json_object *verdicts, const char *name, bool as_json);

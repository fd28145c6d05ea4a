/* Judging a tree laid out like /config by its watches' checks, with no cluster. */
#pragma once

#include "lib/base/list.h"

struct json_object;

struct offline {
	const char *role;
	const char *root;
	const char *scratch;
	const char *label;   /* keeps this tree's generations apart from the other's */
	const char *against; /* the other tree's label, or NULL */
	struct json_object *verdicts;
};

/* Fill in root, scratch, label and against. Gives each watch's verdict by its name, which the
 * caller owns. */
struct json_object *offline_review(struct offline review, const struct list *roles);

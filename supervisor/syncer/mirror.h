/* Keeps a set of objects up to date with the API server: one list, and then a watch. */
#pragma once

#include "syncer/http.h"
#include "syncer/objects.h"

/* Zero-initialise it, and set the first three. Do not move it. */
struct mirror {
	const char *plural; /* for the log */
	char *path;	    /* of the collection, ending in '?' or '&' */
	struct objects *objects;

	bool is_current; /* the list is read, and no request has failed since */
	bool has_news;	 /* the caller clears it */
	bool is_expired; /* the watch cannot go on from `version` */
	struct http_call call;
	char *version, *next_page;
	char *trouble; /* why the last request has failed, or NULL */
	unsigned failures;
	int64_t began_ms, retry_at_ms;
};

/* Does what is due, and returns when to call it again if no request makes progress. */
int64_t mirror_advance(struct mirror *mirror);

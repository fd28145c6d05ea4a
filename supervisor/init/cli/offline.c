/* Stages a tree, and runs every watch's check on it. */
#include "init/cli/offline.h"

#include <json-c/json.h>
#include <stdio.h>

#include "init/watch/generation.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/paths.h"
#include "lib/protocol/check.h"

static char *generation_of(const struct offline *review, const char *label, const char *watch)
{
	return string_format("%s/%s/%s/%s", review->scratch, label, review->role, watch);
}

static void record_verdict(const struct offline *review, const char *watch, int code,
			   const char *said)
{
	struct json_object *json = json_object_new_object();
	bool accepted =
		code == VERDICT_APPLY || code == VERDICT_RESTART || code == VERDICT_NO_ACTION;
	const char *action = code == VERDICT_RESTART ? "restart"
			     : code == VERDICT_APPLY ? "reload"
						     : "none";

	json_put_text(json, "state",
		      accepted						? "accepted"
		      : code == VERDICT_HOLD && review->against != NULL ? "held"
									: "rejected");
	json_put_text(json, "action", accepted && review->against != NULL ? action : NULL);
	json_put_text(json, accepted ? "note" : "reason", *said != '\0' ? said : NULL);
	json_object_object_add(review->verdicts, watch, json);
}

static int run_check(const struct offline *review, const struct watch_spec *base, const char *layer,
		     const char *candidate, struct buffer *said)
{
	AUTO_FREE char *current = review->against != NULL
					  ? generation_of(review, review->against, base->entry.name)
					  : NULL;
	AUTO_LIST struct list settings = {0};
	int code;

	if (base->check.count == 0)
		return VERDICT_APPLY;
	generation_environment(candidate, current != NULL && file_exists(current) ? current : NULL,
			       base, layer, review->role, &settings);
	list_add(&settings, ENV_OFFLINE "=1");
	code = child_run((const char *const *)base->check.items, &settings, base->timeout_ms, said);
	generation_tidy_output(candidate, said);
	if (code < 0)
		buffer_line(said, "the check timed out or was killed");
	return code;
}

static bool is_there_but_empty(const struct offline *review, const struct watch_spec *watch)
{
	AUTO_FREE char *path =
		watch->from.count > 0 ? paths_rebase(watch->from.items[0], review->root) : NULL;

	return path != NULL && watch->into == NULL && file_exists(path);
}

/* A layer is judged on top of its base, whose generation it then replaces. */
static void review_watch(const struct offline *review, const struct watch_spec *base,
			 const struct watch_spec *layer)
{
	AUTO_FREE char *kept = generation_of(review, review->label, base->entry.name);
	AUTO_FREE char *candidate = string_format("%s+candidate", kept);
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	struct buffer *said = &snapshot.error;
	int code = VERDICT_REJECT;

	if (json_object_object_get_ex(review->verdicts, layer->entry.name, NULL))
		return;
	if (snapshot_take(&snapshot, layer, review->root, NULL) == SNAPSHOT_TAKEN) {
		if (snapshot.set.count == 0 && !is_there_but_empty(review, layer))
			return;
		if (layer != base && !file_exists(kept))
			buffer_line(said, "it cannot be judged without a valid %s",
				    base->entry.name);
		else if (generation_stage(candidate, layer != base ? kept : NULL, base, layer,
					  &snapshot, said) == 0)
			code = run_check(review, base, layer->entry.name, candidate, said);
	}
	if (code == VERDICT_APPLY || code == VERDICT_RESTART || code == VERDICT_NO_ACTION ||
	    (code == VERDICT_HOLD && review->against != NULL)) {
		tree_remove(kept);
		rename(candidate, kept);
	}
	record_verdict(review, layer->entry.name, code, buffer_text(said));
}

static const struct watch_spec *declarations_of(const struct spec *spec)
{
	for (size_t i = 0; i < spec->watches.count; i++)
		if (((const struct watch_spec *)spec->watches.items[i])->declarations)
			return spec->watches.items[i];
	return NULL;
}

/* Falls back on the built-in declarations, so that the other mounts are judged all the same. */
static void load_declarations(const struct offline *review, struct spec *spec)
{
	AUTO_FREE char *directory = generation_of(review, review->label, "+declarations");
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	const struct watch_spec *watch;
	struct spec own = {0};

	if (spec_load(spec, review->role, NULL, &snapshot.error) < 0 ||
	    (watch = declarations_of(spec)) == NULL)
		return;
	if (snapshot_take(&snapshot, watch, review->root, NULL) != SNAPSHOT_TAKEN ||
	    fileset_write(&snapshot.set, directory) < 0 ||
	    spec_load(&own, review->role, directory, &snapshot.error) < 0) {
		record_verdict(review, watch->entry.name, VERDICT_REJECT,
			       buffer_text(&snapshot.error));
		spec_free(&own);
		return;
	}
	spec_free(spec);
	*spec = own;
}

/* The machine that runs the check need not have the container's users. */
static void disown(struct watch_spec *watch)
{
	string_replace(&watch->user, NULL);
	for (size_t i = 0; i < watch->files.count; i++)
		string_replace(&((struct file_spec *)watch->files.items[i])->user, NULL);
}

static void review_role(const struct offline *review)
{
	AUTO_SPEC struct spec spec = {0};

	load_declarations(review, &spec);
	for (int layers = 0; layers <= 1; layers++) {
		for (size_t i = 0; i < spec.watches.count; i++) {
			struct watch_spec *watch = spec.watches.items[i];

			disown(watch);
			if ((watch->into != NULL) == layers)
				review_watch(review,
					     layers ? entries_find(&spec.watches, watch->into)
						    : watch,
					     watch);
		}
	}
}

/* A watch is judged by the first role that has it. The first role is the one that judges most. */
struct json_object *offline_review(struct offline review, const struct list *roles)
{
	review.verdicts = json_object_new_object();
	for (size_t i = 0; i < roles->count; i++) {
		review.role = roles->items[i];
		review_role(&review);
	}
	return review.verdicts;
}

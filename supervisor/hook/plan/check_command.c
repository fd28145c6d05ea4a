/* `slurm-init check`: stages a tree laid out like /config and runs each watch's check on it. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

#include "hook/common/commands.h"
#include "hook/common/s6_overlay.h"
#include "hook/common/scratch.h"
#include "hook/plan/staged.h"
#include "hook/plan/verdicts.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/protocol/check.h"
#include "lib/protocol/forward.h"

struct review {
	const char *role;
	const char *root;
	const char *scratch;
	const char *label;	      /* "old" or "new", to keep the two trees' generations apart */
	const char *against;	      /* the label of the tree to compare with, or NULL */
	struct json_object *verdicts; /* by watch */
};

static char *generation_of(const struct review *review, const char *label, const char *watch)
{
	return string_format("%s/%s/%s/%s", review->scratch, label, review->role, watch);
}

static int run_check(const struct review *review, const struct watch_spec *base, const char *layer,
		     const char *candidate, struct buffer *output)
{
	AUTO_FREE char *current = review->against != NULL
					  ? generation_of(review, review->against, base->entry.name)
					  : NULL;
	const struct staged staged = {review->role, layer, candidate,
				      current != NULL && file_exists(current) ? current : NULL};

	return staged_check(&staged, base, ENV_OFFLINE, output);
}

static bool is_there_but_empty(const struct review *review, const struct watch_spec *watch)
{
	AUTO_FREE char *path =
		watch->from.count > 0 ? paths_rebase(watch->from.items[0], review->root) : NULL;

	return path != NULL && watch->into == NULL && watch->only.count == 0 && file_exists(path);
}

/* A layer is judged on top of its base, whose generation it then replaces. */
static void review_watch(const struct review *review, const struct watch_spec *base,
			 const struct watch_spec *layer)
{
	AUTO_FREE char *kept = generation_of(review, review->label, base->entry.name);
	AUTO_FREE char *candidate = string_format("%s+candidate", kept);
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	struct buffer *output = &snapshot.error;
	int code = VERDICT_REJECT;

	if (json_object_object_get_ex(review->verdicts, layer->entry.name, NULL))
		return;
	if (snapshot_take(&snapshot, layer, review->root, NULL) == SNAPSHOT_TAKEN) {
		if (snapshot.set.count == 0 && !is_there_but_empty(review, layer))
			return;
		if (layer != base && !file_exists(kept))
			buffer_line(output, "it cannot be judged without a valid %s",
				    base->entry.name);
		else if (generation_stage(candidate, layer != base ? kept : NULL, base, layer,
					  &snapshot, output) == 0)
			code = run_check(review, base, layer->entry.name, candidate, output);
	}
	if (verdict_accepts(code) || (code == VERDICT_HOLD && review->against != NULL)) {
		tree_remove(kept);
		rename(candidate, kept);
	}
	verdicts_add(review->verdicts, layer->entry.name, code, review->against != NULL,
		     buffer_text(output));
	if (layer != base && verdict_accepts(code))
		verdicts_merge_layer(review->verdicts, base->entry.name, layer->entry.name);
}

static int load_own(struct spec *spec, const char *role, const char *directory,
		    struct snapshot *snapshot)
{
	if (fileset_write(&snapshot->set, directory) < 0)
		return -1;
	s6_overlay_import("", role, directory, NULL);
	return spec_load(spec, role, directory, &snapshot->error);
}

/* Falls back on the built-in declarations, so that the other mounts are judged all the same. */
static void load_declarations(const struct review *review, struct spec *spec)
{
	AUTO_FREE char *directory = generation_of(review, review->label, "+declarations");
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	const struct watch_spec *watch;
	struct spec own = {0};

	if (spec_load(spec, review->role, NULL, &snapshot.error) < 0 ||
	    (watch = entries_find(&spec->watches, SPEC_INIT_WATCH)) == NULL)
		return;
	if (snapshot_take(&snapshot, watch, review->root, NULL) != SNAPSHOT_TAKEN ||
	    load_own(&own, review->role, directory, &snapshot) < 0) {
		verdicts_add(review->verdicts, watch->entry.name, VERDICT_REJECT, false,
			     buffer_text(&snapshot.error));
		spec_free(&own);
		return;
	}
	spec_free(spec);
	*spec = own;
}

/* The machine that runs the check need not have the container's users. */
static void drop_owners(struct watch_spec *watch)
{
	string_replace(&watch->user, NULL);
	for (size_t i = 0; i < watch->files.count; i++)
		string_replace(&((struct file_spec *)watch->files.items[i])->user, NULL);
}

static void review_role(const struct review *review)
{
	AUTO_SPEC struct spec spec = {0};

	load_declarations(review, &spec);
	for (int layers = 0; layers <= 1; layers++) {
		for (size_t i = 0; i < spec.watches.count; i++) {
			struct watch_spec *watch = spec.watches.items[i];

			drop_owners(watch);
			if ((watch->into != NULL) == layers)
				review_watch(review,
					     layers ? entries_find(&spec.watches, watch->into)
						    : watch,
					     watch);
		}
	}
}

/* A watch is judged by the first role that has it. The first role has the strictest checks. */
static struct json_object *review_tree(struct review review, const struct list *roles)
{
	review.verdicts = json_object_new_object();
	for (size_t i = 0; i < roles->count; i++) {
		review.role = roles->items[i];
		review_role(&review);
	}
	return review.verdicts;
}

/* Returns 0, or logs the error and returns the exit code. */
static int list_roles(const char *only, struct list *roles)
{
	AUTO_SPEC struct spec spec = {0};
	AUTO_BUFFER struct buffer error = {0};

	if (spec_load(&spec, only, NULL, &error) < 0) {
		log_error("%s", error.data);
		return only != NULL && spec.roles.count > 0 && !list_has(&spec.roles, only)
			       ? EXIT_USAGE
			       : EXIT_FAILURE;
	}
	if (only != NULL)
		list_add(roles, only);
	else
		list_extend(roles, &spec.roles);
	return EXIT_SUCCESS;
}

int check_command(char **argv)
{
	const struct forwarded arguments = forward_parse(argv);
	AUTO_FREE char *root =
		staged_find_tree(arguments.operand != NULL ? arguments.operand : paths_config());
	AUTO_FREE char *old_root =
		arguments.against != NULL ? staged_find_tree(arguments.against) : NULL;
	AUTO_LIST struct list roles = {0};
	struct review review = {.root = old_root, .label = "old"};
	struct json_object *verdicts;
	char *scratch;
	int code = list_roles(arguments.role, &roles);

	if (code != EXIT_SUCCESS)
		return code;
	if (root == NULL || (arguments.against != NULL && old_root == NULL) ||
	    (review.scratch = scratch = scratch_make()) == NULL)
		return EXIT_FAILURE;
	if (old_root != NULL)
		json_object_put(review_tree(review, &roles));
	review.against = old_root != NULL ? review.label : NULL;
	review.root = root;
	review.label = "new";
	verdicts = review_tree(review, &roles);
	scratch_remove(scratch);
	return verdicts_conclude(verdicts, root, arguments.json);
}

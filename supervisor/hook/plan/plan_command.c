/* `slurm-init plan`: stages a tree on top of the generations in force, as the init would, and runs
 * each watch's check as a dry run. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/commands.h"
#include "hook/common/scratch.h"
#include "hook/plan/archive.h"
#include "hook/plan/live.h"
#include "hook/plan/staged.h"
#include "hook/plan/verdicts.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/forward.h"

struct plan {
	const char *root;
	const char *scratch; /* has the accepted generation of each base watch that changes */
	const struct live *live;
	struct spec in_force;
	struct spec declared; /* by the tree; empty unless that differs and is accepted */
	struct json_object *verdicts;
};

static bool is_in_tree(const struct plan *plan, const struct watch_spec *watch)
{
	for (size_t i = 0; i < watch->from.count; i++) {
		AUTO_FREE char *path = paths_rebase(watch->from.items[i], plan->root);
		AUTO_FREE char *volumes = string_format("%s.d", path);

		if (text_starts(watch->from.items[i], "/config/") &&
		    (file_exists(path) || file_exists(volumes)))
			return true;
	}
	return false;
}

/* A mount that the tree lacks keeps the files in force, but gets the tree's settings. */
static void take_from_generation(struct snapshot *snapshot, const struct watch_spec *watch,
				 const char *generation)
{
	AUTO_FREE char *source = generation_source(generation, watch->entry.name);
	AUTO_FILESET struct fileset files = {0};

	fileset_read(&files, source);
	for (size_t i = 0; i < files.count; i++) {
		const struct file *file = &files.files[i];

		if (!text_equal(file->path, DIGEST_FILE) && !text_equal(file->path, SETTINGS_FILE))
			buffer_append(&fileset_add(&snapshot->set, file->path)->content,
				      file->content.data, file->content.length);
	}
	if (watch->settings_json != NULL)
		buffer_add(&fileset_add(&snapshot->set, SETTINGS_FILE)->content,
			   watch->settings_json);
	fileset_sort(&snapshot->set);
	fileset_digest(&snapshot->set, true, snapshot->digest);
}

static bool differs(const struct snapshot *snapshot, const char *watch, const char *generation)
{
	AUTO_LIST struct list paths = {0};

	generation_changes(generation, watch, &snapshot->set, &paths);
	return paths.count > 0;
}

/* The tree may come from anyone, so no command that it declares is run on the controller. */
static int run_check(const struct plan *plan, const struct watch_spec *base, struct staged staged,
		     struct buffer *output)
{
	const struct watch_spec *trusted = entries_find(&plan->in_force.watches, base->entry.name);
	const struct list none = {0};
	AUTO_FREE char *declared = list_join(&base->check, "\n");
	AUTO_FREE char *in_force = list_join(trusted != NULL ? &trusted->check : &none, "\n");
	int code = VERDICT_APPLY;

	if (trusted != NULL && list_has(&plan->live->watches, base->entry.name)) {
		code = staged_check(&staged, trusted, ENV_DRY_RUN, output);
	} else if (trusted != NULL) {
		code = staged_check(&staged, trusted, ENV_OFFLINE, output);
		buffer_line(output, "warning: only the files were checked, because the container "
				    "that has this watch cannot be asked");
	}
	if (strcmp(declared, in_force) != 0)
		buffer_line(output, "warning: the check that the tree declares was not run, "
				    "because it is not in force yet");
	return code;
}

static int judge(struct plan *plan, const struct watch_spec *base, const struct watch_spec *layer,
		 struct snapshot *snapshot)
{
	const char *current = live_generation(plan->live, base->entry.name);
	AUTO_FREE char *accepted = path_join(plan->scratch, base->entry.name);
	AUTO_FREE char *candidate = string_format("%s+candidate", accepted);
	AUTO_FREE char *files = generation_files(candidate);
	const char *below = file_exists(accepted) ? accepted : current;
	struct buffer *output = &snapshot->error;
	int code = VERDICT_REJECT;

	if (snapshot->set.count == 0 && !layer->optional) {
		buffer_line(output, "there are no files");
		return VERDICT_HOLD;
	}
	if (layer != base && below == NULL)
		buffer_line(output, "it cannot be judged without a valid %s", base->entry.name);
	else if (generation_stage(candidate, below, base, layer, snapshot, output) == 0)
		code = run_check(plan, base,
				 (struct staged){LIVE_ROLE, layer->entry.name, candidate, current},
				 output);
	if (!verdict_accepts(code))
		return code;
	if (base->declarations)
		spec_load(&plan->declared, LIVE_ROLE, files, NULL);
	tree_remove(accepted);
	rename(candidate, accepted);
	return code;
}

static void plan_watch(struct plan *plan, const struct watch_spec *base,
		       const struct watch_spec *layer)
{
	const char *name = layer->entry.name;
	const char *current = live_generation(plan->live, base->entry.name);
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	bool given = is_in_tree(plan, layer);
	int code;

	if (!given && current == NULL)
		return;
	if (!given)
		take_from_generation(&snapshot, layer, current);
	if (given && snapshot_take(&snapshot, layer, plan->root, NULL) != SNAPSHOT_TAKEN)
		code = VERDICT_REJECT;
	else if (current == NULL || differs(&snapshot, name, current))
		code = judge(plan, base, layer, &snapshot);
	else if (given && (layer->only.count == 0 || snapshot.set.count > 0))
		code = VERDICT_NO_ACTION;
	else
		return;
	verdicts_add(plan->verdicts, name, code, true, buffer_text(&snapshot.error));
}

/* The declarations come first, since they hold the other watches' settings. Layers come last. */
static void plan_watches(struct plan *plan)
{
	const struct watch_spec *init = entries_find(&plan->in_force.watches, SPEC_INIT_WATCH);
	const struct entries *watches;

	if (init != NULL)
		plan_watch(plan, init, init);
	watches = plan->declared.watches.count > 0 ? &plan->declared.watches
						   : &plan->in_force.watches;
	for (int layers = 0; layers <= 1; layers++) {
		for (size_t i = 0; i < watches->count; i++) {
			const struct watch_spec *watch = watches->items[i];

			if (!watch->declarations && (watch->into != NULL) == layers)
				plan_watch(plan,
					   layers ? entries_find(watches, watch->into) : watch,
					   watch);
		}
	}
}

/* Returns the verdicts, or NULL. With an archive, `root` is ignored. */
static struct json_object *plan_tree(const struct live *live, const char *scratch, const char *root,
				     const struct buffer *archive, struct buffer *error)
{
	const char *generation = live_generation(live, SPEC_INIT_WATCH);
	AUTO_FREE char *declarations = generation != NULL ? generation_files(generation) : NULL;
	AUTO_FREE char *unpacked = path_join(scratch, "+archive/tree");
	struct plan plan = {archive->length > 0 ? unpacked : root, scratch, .live = live};

	if (spec_load(&plan.in_force, LIVE_ROLE, declarations, error) == 0 &&
	    (archive->length == 0 || archive_unpack(archive, unpacked, error) == 0)) {
		plan.verdicts = json_object_new_object();
		plan_watches(&plan);
	}
	spec_free(&plan.in_force);
	spec_free(&plan.declared);
	return plan.verdicts;
}

static int fail(const struct buffer *error)
{
	log_error("%s", buffer_text(error));
	return EXIT_FAILURE;
}

int plan_command(char **argv)
{
	const struct forwarded arguments = forward_parse(argv);
	bool piped = text_equal(arguments.operand, "-");
	AUTO_LIVE struct live live = {0};
	AUTO_BUFFER struct buffer archive = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_FREE char *root = NULL;
	struct json_object *verdicts;
	char *scratch;

	if (arguments.operand == NULL)
		return EXIT_USAGE;
	if ((piped && archive_read(&archive, &error) < 0) || live_ask(&live, &error) < 0)
		return fail(&error);
	if ((!piped && (root = staged_find_tree(arguments.operand)) == NULL) ||
	    (scratch = scratch_make()) == NULL)
		return EXIT_FAILURE;
	verdicts = plan_tree(&live, scratch, root, &archive, &error);
	scratch_remove(scratch);
	if (verdicts == NULL)
		return fail(&error);
	return verdicts_conclude(verdicts, piped ? "the archive" : root, arguments.json);
}

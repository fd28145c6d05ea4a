/* `slurm-init check`: stages a tree laid out like /config and runs each watch's check on it. */
#include <json-c/json.h>
#include <stdio.h>
#include <sys/stat.h>

#include "init/cli/commands.h"
#include "init/watch/generation.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/spec/spec.h"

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

static void record_verdict(const struct review *review, const char *watch, int code,
			   const char *output)
{
	struct json_object *json = json_object_new_object();
	bool accepted = verdict_accepts(code);
	const char *action = code == VERDICT_RESTART ? "restart"
			     : code == VERDICT_APPLY ? "reload"
						     : "none";

	json_put_text(json, "state",
		      accepted						? "accepted"
		      : code == VERDICT_HOLD && review->against != NULL ? "held"
									: "rejected");
	json_put_text(json, "action", accepted && review->against != NULL ? action : NULL);
	json_put_text(json, accepted ? "note" : "reason", *output != '\0' ? output : NULL);
	json_object_object_add(review->verdicts, watch, json);
}

static int run_check(const struct review *review, const struct watch_spec *base, const char *layer,
		     const char *candidate, struct buffer *output)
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
	code = child_run((const char *const *)base->check.items, &settings, base->timeout_ms,
			 output);
	generation_tidy_output(candidate, output);
	if (code < 0)
		buffer_line(output, "the check timed out or was killed");
	return code;
}

static bool is_there_but_empty(const struct review *review, const struct watch_spec *watch)
{
	AUTO_FREE char *path =
		watch->from.count > 0 ? paths_rebase(watch->from.items[0], review->root) : NULL;

	return path != NULL && watch->into == NULL && file_exists(path);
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
	record_verdict(review, layer->entry.name, code, buffer_text(output));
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

static int print_verdicts(struct json_object *verdicts, bool as_json)
{
	struct json_object *json = json_object_new_object();
	AUTO_BUFFER struct buffer text = {0};
	bool ok = true;

	json_object_object_foreach(verdicts, name, verdict) {
		const char *state = json_get_text(verdict, "state", "");
		const char *action = json_get_text(verdict, "action", NULL);
		AUTO_LIST struct list lines = {0};

		ok &= text_equal(state, "accepted");
		buffer_printf(&text, "%s: %s%s%s\n", name, state,
			      action != NULL ? ", action: " : "", action != NULL ? action : "");
		list_split(&lines,
			   json_get_text(verdict, "reason", json_get_text(verdict, "note", "")),
			   "\n");
		for (size_t i = 0; i < lines.count; i++)
			buffer_printf(&text, "    %s\n", lines.items[i]);
	}
	json_object_object_add(json, "ok", json_object_new_boolean(ok));
	json_object_object_add(json, "watch", json_object_get(verdicts));
	if (as_json) {
		buffer_truncate(&text, 0);
		json_write(json, &text);
	}
	json_object_put(json);
	fputs(buffer_text(&text), stdout);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static char *make_scratch(void)
{
	const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm", "/run"};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		char *path =
			places[i] != NULL ? path_join(places[i], "slurm-init-check.XXXXXX") : NULL;

		if (path != NULL && mkdtemp(path) != NULL && chmod(path, 0711) == 0)
			return path;
		free(path);
	}
	log_error("cannot make a scratch directory: %m; set TMPDIR to a writable one");
	return NULL;
}

static char *find_tree(const char *path)
{
	char *real = realpath(path, NULL);

	if (real == NULL)
		log_error("cannot read %s: %m", path);
	return real;
}

int command_check(const struct arguments *arguments)
{
	AUTO_FREE char *root =
		find_tree(arguments->operand != NULL ? arguments->operand : paths_config());
	AUTO_FREE char *old_root =
		arguments->against != NULL ? find_tree(arguments->against) : NULL;
	AUTO_FREE char *scratch = NULL;
	AUTO_SPEC struct spec built_in = {0};
	struct review review = {.root = old_root, .label = "old"};
	struct json_object *verdicts;
	int code = command_load_role(arguments->role, &built_in);
	const struct list roles = arguments->role != NULL
					  ? (struct list){(char **)&arguments->role, 1}
					  : built_in.roles;

	if (code != EXIT_SUCCESS)
		return code;
	umask(022);
	if (root == NULL || (arguments->against != NULL && old_root == NULL) ||
	    (review.scratch = scratch = make_scratch()) == NULL)
		return EXIT_FAILURE;
	if (old_root != NULL)
		json_object_put(review_tree(review, &roles));
	review.against = old_root != NULL ? review.label : NULL;
	review.root = root;
	review.label = "new";
	verdicts = review_tree(review, &roles);
	tree_remove(scratch);
	code = EXIT_FAILURE;
	if (json_object_object_length(verdicts) > 0)
		code = print_verdicts(verdicts, arguments->json);
	else
		log_error(
			"there is nothing to check in %s: lay it out like /config, with slurm.conf "
			"in a directory named slurm",
			root);
	json_object_put(verdicts);
	return code;
}

/* The check of the slurm watch on a controller that is not in control. It judges nothing itself:
 * whatever the controller in control has stored becomes the candidate, if it can run here. */
#include <stdio.h>
#include <string.h>

#include "hook/check/review.h"
#include "hook/common/bundle.h"
#include "hook/common/jwt.h"
#include "hook/common/standby.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/stage/generation.h"
#include "lib/stage/store.h"

#define WATCH "slurm"

/* Secrets are not stored, so they are not compared. */
static bool has_same_sources(const char *ours, const char *theirs, const char *layer)
{
	AUTO_FREE char *source = generation_source(ours, layer);
	AUTO_FILESET struct fileset files = {0};
	AUTO_LIST struct list paths = {0};

	fileset_read(&files, source);
	generation_changes(theirs, layer, &files, &paths);
	FOR_EACH(const char, path, &paths)
		if (!bundle_is_secret(path) && !text_equal(path, DIGEST_FILE))
			return false;
	return true;
}

/* A mount that has the stored files keeps its own digest, and so counts as applied. */
static int add_own_layer(const char *ours, const char *stored, const char *layer)
{
	AUTO_FREE char *own = generation_source(ours, layer);
	AUTO_FREE char *source = generation_source(stored, layer);
	AUTO_FREE char *all_files = generation_files(stored);
	AUTO_FREE char *files = path_join(all_files, text_equal(layer, WATCH) ? "" : layer);
	AUTO_FILESET struct fileset set = {0};
	bool same = has_same_sources(ours, stored, layer);
	int result = fileset_read(&set, own);

	for (size_t i = 0; i < set.count; i++) {
		const struct fileset one = {&set.files[i], 1};

		if (same || bundle_is_secret(one.files->path))
			result |= fileset_write(&one, source);
		if (bundle_is_secret(one.files->path))
			result |= fileset_write(&one, files);
	}
	return result;
}

static int replace_generation(const char *ours, const char *stored)
{
	static const char *const parts[] = {GENERATION_FILES, GENERATION_SOURCE, GENERATION_NOTES};
	AUTO_FREE char *sources = path_join(ours, GENERATION_SOURCE);
	AUTO_LIST struct list layers = {0};
	int result = directory_list(sources, &layers);

	FOR_EACH(const char, layer, &layers)
		result |= add_own_layer(ours, stored, layer);
	for (size_t i = 0; result == 0 && i < COUNT_OF(parts); i++) {
		AUTO_FREE char *from = path_join(stored, parts[i]);
		AUTO_FREE char *to = path_join(ours, parts[i]);

		result = tree_remove(to) < 0 ? -1 : rename(from, to);
	}
	return result;
}

static void add_note(const char *generation, const char *note)
{
	AUTO_FREE char *path = path_join(generation, note);

	file_write_text(path, "", 0644);
}

/* The other controller may or may not have run the latest generation when it ended. The saved jobs
 * decide, as they would have in its gate. */
static const char *choose_after_kill(struct hook *hook, const char *latest, const char *fallback)
{
	AUTO_FREE char *before = generation_files(fallback);
	AUTO_FREE char *after = generation_files(latest);
	AUTO_FREE char *scratch = hook_beside(hook->candidate, "scratch");
	AUTO_BUFFER struct buffer why = {0};

	if (store_load(hook->role, WATCH, STORE_FALLBACK, fallback, NULL) <= 0 ||
	    gate_passes(before, after, scratch, &why))
		return latest;
	buffer_line(&hook->notes, "the change that was cut short is undone: %s", why.data);
	add_note(fallback, STANDBY_REVERTED_NOTE);
	return fallback;
}

static void check_here(struct hook *hook)
{
	struct review review = {
		.hook = hook,
		.sources = hook->candidate,
		.path = path_join(hook->candidate, SLURM_CONF),
		.scratch = hook_beside(hook->candidate, "scratch"),
	};

	directory_make(review.scratch, 0700);
	if (review_read_config(&review.next, hook->candidate, NULL, &hook->rejections) == 0 &&
	    plugins_check(&review) == 0) {
		local_check(&review);
		jwt_require_key(hook, &review.next.conf, LIVE_CONF_DIR);
		if (hook->rejections.length + hook->holds.length == 0)
			trial_run(&review);
	}
	review_free(&review);
}

static bool is_live(const struct hook *hook, const char *stored)
{
	AUTO_FREE char *path =
		hook->current != NULL ? hook_beside(hook->current, STORE_STAMP_NOTE) : NULL;
	AUTO_FREE char *ours = path != NULL ? file_read_line(path) : NULL;
	AUTO_FREE char *theirs = file_read_line_in(stored, STORE_STAMP_NOTE);

	return text_equal(ours, theirs);
}

static void follow(struct hook *hook, enum lock_mode mode, const char *latest, const char *fallback)
{
	AUTO_FREE char *generation = path_parent(hook->candidate);
	AUTO_FREE char *stored_fallback = store_path(hook->role, WATCH, STORE_FALLBACK);
	AUTO_FREE char *holder = standby_name_holder();
	bool in_change = file_exists(stored_fallback);
	bool only_mount_is_new = is_live(hook, latest) && !hook->push &&
				 !has_same_sources(generation, latest, hook->watch);

	if (hook->force) {
		standby_refuse("apply --force", &hook->rejections);
	} else if ((in_change && mode != LOCK_TAKING_OVER) || only_mount_is_new) {
		buffer_line(
			&hook->holds,
			"this change waits until %s runs it; its status says why it does not yet",
			holder);
	} else if (replace_generation(generation,
				      in_change ? choose_after_kill(hook, latest, fallback)
						: latest) < 0) {
		buffer_line(&hook->holds, "cannot take the stored config: %m");
	} else {
		check_here(hook);
		add_note(generation, STANDBY_FOLLOWED_NOTE);
		buffer_line(&hook->notes, "as stored on the volume");
	}
}

bool stored_follow(struct hook *hook)
{
	enum lock_mode mode = hook->offline ? LOCK_HOLDER : lock_mode(hook->role);
	AUTO_FREE char *latest = hook_beside(hook->candidate, "latest");
	AUTO_FREE char *fallback = hook_beside(hook->candidate, "fallback");
	int found = mode != LOCK_HOLDER
			    ? store_load(hook->role, WATCH, STORE_LATEST, latest, &hook->holds)
			    : 0;

	if (found > 0)
		follow(hook, mode, latest, fallback);
	tree_remove(latest);
	tree_remove(fallback);
	return found != 0;
}

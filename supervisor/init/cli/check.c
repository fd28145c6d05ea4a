/* `slurm-init check`: its trees and roles, and printing the verdicts. */
#include <json-c/json.h>
#include <stdio.h>
#include <sys/stat.h>

#include "init/cli/commands.h"
#include "init/cli/offline.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/spec/spec.h"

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

static int choose_roles(const char *role, struct list *roles)
{
	AUTO_SPEC struct spec spec = {0};
	AUTO_BUFFER struct buffer error = {0};

	if (role != NULL) {
		list_add(roles, role);
		return role_verify(role);
	}
	if (spec_load(&spec, NULL, NULL, &error) < 0)
		log_error("%s", error.data);
	list_extend(roles, &spec.roles);
	return error.length > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_check(const struct arguments *arguments)
{
	AUTO_FREE char *root =
		find_tree(arguments->operand != NULL ? arguments->operand : paths_config());
	AUTO_FREE char *old_root =
		arguments->against != NULL ? find_tree(arguments->against) : NULL;
	AUTO_FREE char *scratch = NULL;
	AUTO_LIST struct list roles = {0};
	struct offline review = {.root = old_root, .label = "old"};
	struct json_object *verdicts;
	int code = choose_roles(arguments->role, &roles);

	if (code != EXIT_SUCCESS)
		return code;
	umask(022);
	if (root == NULL || (arguments->against != NULL && old_root == NULL) ||
	    (review.scratch = scratch = make_scratch()) == NULL)
		return EXIT_FAILURE;
	if (old_root != NULL)
		json_object_put(offline_review(review, &roles));
	review.against = old_root != NULL ? review.label : NULL;
	review.root = root;
	review.label = "new";
	verdicts = offline_review(review, &roles);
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

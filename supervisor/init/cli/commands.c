/* `run`, the subcommands that ask the running init, and what the others share with them. */
#include "init/cli/commands.h"

#include <fnmatch.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/daemon/init.h"
#include "init/watch/generation.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/list.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/control.h"

enum { PROBE_TIMEOUT_S = 5 };

/* Sends the request. Unless it returns 0, it has printed the reply or why there is none. */
static int request_from_init(const struct arguments *arguments, struct buffer *reply)
{
	AUTO_BUFFER struct buffer request = {0};
	bool probe = text_equal(arguments->command, "status") ||
		     text_equal(arguments->command, "ready") ||
		     text_equal(arguments->command, "live");
	int code;

	record_put(&request, "command", arguments->command);
	record_put(&request, "name", arguments->operand);
	record_put_number(&request, "force", arguments->force);
	code = control_call(paths_runtime(), &request, probe ? PROBE_TIMEOUT_S : 0, reply);
	if (code == CONTROL_ABSENT)
		log_error("the init is not running here (%s: %m)", paths_runtime());
	else if (code == CONTROL_SILENT)
		log_error("the init did not answer");
	else if (code != EXIT_SUCCESS)
		fprintf(stderr, "%s\n", reply->data);
	return code < 0 ? EXIT_FAILURE : code;
}

int command_ask(const struct arguments *arguments)
{
	AUTO_BUFFER struct buffer reply = {0};
	int code = request_from_init(arguments, &reply);

	if (code == EXIT_SUCCESS && reply.length > 0)
		puts(reply.data);
	return code;
}

int command_load_role(const char *role, struct spec *spec)
{
	AUTO_BUFFER struct buffer error = {0};

	if (spec_load(spec, role, NULL, &error) == 0)
		return EXIT_SUCCESS;
	log_error("%s", error.data);
	return role != NULL && spec->roles.count > 0 && !list_has(&spec->roles, role)
		       ? EXIT_USAGE
		       : EXIT_FAILURE;
}

int command_run(const struct arguments *arguments)
{
	AUTO_SPEC struct spec built_in = {0};
	int code = log_choose_format() < 0 ? EXIT_USAGE
					   : command_load_role(arguments->operand, &built_in);

	if (arguments->only != NULL && (arguments->only[strspn(arguments->only, ", ")] == '\0' ||
					strchr(arguments->only, '/') != NULL)) {
		log_error("--only takes the names of services, separated by commas");
		return EXIT_USAGE;
	}
	return code != EXIT_SUCCESS ? code
				    : init_run(arguments->operand, arguments->only, &built_in);
}

static void print_remark(const struct json_object *json, const char *key)
{
	AUTO_LIST struct list lines = list_of(json_get_text(json, key, ""), "\n");

	for (size_t i = 0; i < lines.count; i++)
		printf("    %s\n", lines.items[i]);
}

static void print_services(struct json_object *services)
{
	printf("\n%-18s %-9s %-8s %s\n", "SERVICE", "STATE", "PID", "RESTARTS");
	json_object_object_foreach(services, name, service) {
		printf("%-18s %-9s %-8s %s\n", name, json_get_text(service, "state", "-"),
		       json_get_text(service, "pid",
				     json_object_object_get(service, "remote") != NULL ? "remote"
										       : "-"),
		       json_get_text(service, "restarts", "-"));
		print_remark(service, "reason");
	}
}

static void print_watches(struct json_object *watches)
{
	printf("\n%-18s %-9s %-8s %-8s %s\n", "WATCH", "STATE", "WANTED", "APPLIED", "APPLIES");
	json_object_object_foreach(watches, name, watch) {
		const char *state = json_get_text(watch, "state", "-");

		printf("%-18s %-9s %-8s %-8s %s\n", name, state,
		       json_get_text(watch, "wanted", "-"), json_get_text(watch, "applied", "-"),
		       json_get_text(watch, "applies", "-"));
		print_remark(watch, strcmp(state, "applied") == 0 ? "note" : "reason");
		if (strcmp(state, "held") == 0)
			printf("    -> it goes live by itself when it is safe, or with: slurm-init "
			       "apply --force %s\n",
			       name);
		else if (strcmp(state, "rejected") == 0)
			printf("    -> correct the files; to see the change: slurm-init diff %s\n",
			       name);
	}
}

/* Prints the init's JSON, or a table made from it. */
int command_status(const struct arguments *arguments)
{
	AUTO_BUFFER struct buffer reply = {0};
	int code = request_from_init(arguments, &reply);
	struct json_object *json;

	if (code != EXIT_SUCCESS)
		return code;
	json = json_tokener_parse(reply.data);
	if (arguments->json || json == NULL) {
		fputs(reply.data, stdout);
	} else {
		const char *unready = json_get_text(json, "reason", NULL);

		printf("%s: %s%s\n", json_get_text(json, "role", "-"),
		       unready != NULL ? "not ready: " : "ready", unready != NULL ? unready : "");
		print_services(json_object_object_get(json, "services"));
		print_watches(json_object_object_get(json, "watch"));
	}
	json_object_put(json);
	return EXIT_SUCCESS;
}

static bool holds_secret(const char *words, const char *directory, const char *name)
{
	AUTO_BUFFER struct buffer content = {0};
	AUTO_LIST struct list list = list_of(words, "\n");

	file_read_in(directory, name, &content);
	return text_has_secret(&content, &list);
}

static void print_file(const char *watch, const char *name, const char *applied, const char *wanted)
{
	AUTO_FREE char *old_path = path_join(applied, name);
	AUTO_FREE char *new_path = path_join(wanted, name);
	AUTO_FREE char *old_label = string_format("--label=applied/%s/%s", watch, name);
	AUTO_FREE char *new_label = string_format("--label=wanted/%s/%s", watch, name);
	const char *argv[] = {"diff", "-uN", old_label, new_label, old_path, new_path, NULL};
	AUTO_BUFFER struct buffer output = {0};

	child_run(argv, NULL, 0, &output);
	if (output.length > 0)
		puts(output.data);
	else
		printf("%s/%s: an empty file is added or removed\n", watch, name);
}

static void print_watch(const char *watch, const char *current, const char *candidate,
			const char *secret, const char *words)
{
	AUTO_FREE char *applied = generation_source(current, watch);
	AUTO_FREE char *wanted = generation_source(candidate, watch);
	AUTO_FILESET struct fileset fresh = {0};
	AUTO_LIST struct list paths = {0};
	AUTO_LIST struct list globs = list_of(secret, "\n");

	fileset_read(&fresh, wanted);
	generation_changes(current, watch, &fresh, &paths);
	list_sort(&paths);
	FOR_EACH(const char, path, &paths) {
		bool hidden = false;

		if (strcmp(path, DIGEST_FILE) == 0)
			continue;
		for (size_t j = 0; j < globs.count; j++)
			hidden |= fnmatch(globs.items[j], path, 0) == 0;
		if (hidden || holds_secret(words, applied, path) ||
		    holds_secret(words, wanted, path))
			printf("%s/%s: differs (secret, not shown)\n", watch, path);
		else
			print_file(watch, path, applied, wanted);
	}
}

/* Compares the files that are wanted with those that are applied, as mounted. */
int command_diff(const struct arguments *arguments)
{
	static const char *const keys[] = {"watch",  "applied", "wanted",
					   "secret", "words",	"reason"};
	enum { WATCH, APPLIED, WANTED, SECRET, WORDS, REASON };
	struct list columns[COUNT_OF(keys)] = {0};
	AUTO_BUFFER struct buffer reply = {0};
	int code = request_from_init(arguments, &reply);

	for (size_t i = 0; code == EXIT_SUCCESS && i < COUNT_OF(keys); i++)
		record_get_list(&reply, keys[i], &columns[i]);
	for (size_t i = 0; i < columns[REASON].count; i++) {
		if (*columns[WANTED].items[i] != '\0')
			print_watch(columns[WATCH].items[i], columns[APPLIED].items[i],
				    columns[WANTED].items[i], columns[SECRET].items[i],
				    columns[WORDS].items[i]);
		else if (*columns[REASON].items[i] != '\0')
			printf("%s: nothing to compare: %s\n", columns[WATCH].items[i],
			       columns[REASON].items[i]);
	}
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		list_free(&columns[i]);
	return code;
}

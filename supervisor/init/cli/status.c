/* `slurm-init status`: the init's JSON, or a table made from it. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "init/cli/commands.h"
#include "lib/base/json.h"
#include "lib/base/list.h"
#include "lib/protocol/status.h"

static void print_remark(const struct json_object *json, const char *key)
{
	AUTO_LIST struct list lines = {0};

	list_split(&lines, json_get_text(json, key, ""), "\n");
	for (size_t i = 0; i < lines.count; i++)
		printf("    %s\n", lines.items[i]);
}

static void print_node(const struct json_object *node)
{
	const char *in_slurm = json_get_text(node, "slurmState", NULL);

	if (node == NULL)
		return;
	printf("%s: %s\n", json_get_text(node, "name", "-"), json_get_text(node, "state", "-"));
	print_remark(node, "reason");
	if (in_slurm != NULL)
		printf("in Slurm: %s\n", in_slurm);
	print_remark(node, "slurmReason");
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
		print_remark(service, "note");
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

int command_status(const struct arguments *arguments)
{
	AUTO_BUFFER struct buffer reply = {0};
	int code = command_request(arguments, &reply);
	struct json_object *json;

	if (code != EXIT_SUCCESS)
		return code;
	json = status_parse(reply.data);
	if (json != NULL) {
		buffer_free(&reply);
		json_write(json, &reply);
	}
	if (arguments->json || json == NULL) {
		fputs(reply.data, stdout);
	} else {
		const char *unready = json_get_text(json, "reason", NULL);

		printf("%s: %s%s\n", json_get_text(json, "role", "-"),
		       unready != NULL ? "not ready: " : "ready", unready != NULL ? unready : "");
		print_node(json_object_object_get(json, "node"));
		print_services(json_object_object_get(json, "services"));
		print_watches(json_object_object_get(json, "watch"));
	}
	json_object_put(json);
	return EXIT_SUCCESS;
}

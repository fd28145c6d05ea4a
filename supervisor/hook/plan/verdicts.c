/* The report of `check` and `plan`. */
#include "hook/plan/verdicts.h"

#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

static struct json_object *warnings_of(struct json_object *verdict)
{
	return json_object_object_get(verdict, "warnings");
}

static struct json_object *list_warnings(const char *text)
{
	struct json_object *array = json_object_new_array();
	AUTO_LIST struct list lines = {0};

	list_split(&lines, text, "\n");
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i];

		line += text_starts(line, WARNING_PREFIX) ? strlen(WARNING_PREFIX) : 0;
		json_object_array_add(array, json_new_text(line));
	}
	return array;
}

void verdicts_add(struct json_object *verdicts, const char *watch, int code, bool compared,
		  const char *output)
{
	struct json_object *json = json_object_new_object();
	bool accepted = verdict_accepts(code), held = code == VERDICT_HOLD && compared;
	const char *action = code == VERDICT_RESTART ? "restart"
			     : code == VERDICT_APPLY ? "reload"
						     : "none";
	const char *tail = verdict_warnings(output);
	AUTO_FREE char *head = tail != NULL ? string_copy_part(output, (size_t)(tail - output))
					    : string_copy(output);

	json_put_text(json, "state", accepted ? "accepted" : held ? "held" : "rejected");
	json_put_text(json, "action", accepted && compared ? action : NULL);
	json_put_text(json, accepted ? "note" : "reason", *text_trim(head) != '\0' ? head : NULL);
	if (tail != NULL)
		json_object_object_add(json, "warnings", list_warnings(tail));
	json_object_object_add(verdicts, watch, json);
}

/* Removes from `warnings` those that `others` has, or with `shared` false those that it lacks. */
static void remove_warnings(struct json_object *warnings, struct json_object *others, bool shared)
{
	for (size_t i = json_length(warnings); i-- > 0;) {
		bool found = false;

		for (size_t j = 0; j < json_length(others); j++)
			found |= json_object_equal(json_object_array_get_idx(warnings, i),
						   json_object_array_get_idx(others, j));
		if (found == shared)
			json_object_array_del_idx(warnings, i, 1);
	}
}

void verdicts_merge_layer(struct json_object *verdicts, const char *base, const char *layer)
{
	struct json_object *of_base = warnings_of(json_object_object_get(verdicts, base));
	struct json_object *of_layer = warnings_of(json_object_object_get(verdicts, layer));

	remove_warnings(of_base, of_layer, false);
	remove_warnings(of_layer, of_base, true);
}

/* A note gets the warnings too, for those who read only that. Returns whether it is accepted. */
static bool describe_verdict(const char *name, struct json_object *verdict, struct buffer *text)
{
	const char *state = json_get_text(verdict, "state", "");
	const char *action = json_get_text(verdict, "action", NULL);
	bool accepted = text_equal(state, "accepted");
	AUTO_BUFFER struct buffer details = {0};
	char *rest, *line;

	buffer_add(&details, json_get_text(verdict, accepted ? "note" : "reason", ""));
	for (size_t i = 0; i < json_length(warnings_of(verdict)); i++)
		buffer_line(
			&details, WARNING_PREFIX "%s",
			json_object_get_string(json_object_array_get_idx(warnings_of(verdict), i)));
	if (accepted && details.length > 0)
		json_put_text(verdict, "note", details.data);
	buffer_printf(text, "%s: %s%s%s\n", name, state, action != NULL ? ", action: " : "",
		      action != NULL ? action : "");
	for (rest = details.data; (line = text_next_line(&rest)) != NULL;)
		if (*line != '\0')
			buffer_printf(text, "    %s\n", line);
	return accepted;
}

static int print_verdicts(struct json_object *verdicts, bool as_json)
{
	struct json_object *json = json_object_new_object();
	AUTO_BUFFER struct buffer text = {0};
	bool ok = true;

	json_object_object_foreach(verdicts, name, verdict)
		ok &= describe_verdict(name, verdict, &text);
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

int verdicts_conclude(struct json_object *verdicts, const char *name, bool as_json)
{
	int code = EXIT_FAILURE;

	if (json_object_object_length(verdicts) > 0)
		code = print_verdicts(verdicts, as_json);
	else
		log_error(
			"there is nothing to check in %s: lay it out like /config, with slurm.conf "
			"in a directory named slurm",
			name);
	json_object_put(verdicts);
	return code;
}

/* The report of `check` and `plan`. */
#include "hook/plan/verdicts.h"

#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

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
	/* A note has the warnings too, for those who read only that. */
	output = accepted ? output : text_trim(head);
	json_put_text(json, accepted ? "note" : "reason", *output != '\0' ? output : NULL);
	if (tail != NULL)
		json_object_object_add(json, "warnings", list_warnings(tail));
	json_object_object_add(verdicts, watch, json);
}

static int print_verdicts(struct json_object *verdicts, bool as_json)
{
	struct json_object *json = json_object_new_object();
	AUTO_BUFFER struct buffer text = {0};
	bool ok = true;

	json_object_object_foreach(verdicts, name, verdict) {
		const char *state = json_get_text(verdict, "state", "");
		const char *action = json_get_text(verdict, "action", NULL);
		struct json_object *warnings = json_object_object_get(verdict, "warnings");
		bool accepted = text_equal(state, "accepted");
		AUTO_LIST struct list lines = {0};

		ok &= accepted;
		buffer_printf(&text, "%s: %s%s%s\n", name, state,
			      action != NULL ? ", action: " : "", action != NULL ? action : "");
		list_split(&lines,
			   json_get_text(verdict, "reason", json_get_text(verdict, "note", "")),
			   "\n");
		for (size_t i = 0; i < lines.count; i++)
			buffer_printf(&text, "    %s\n", lines.items[i]);
		for (size_t i = 0;
		     !accepted && warnings != NULL && i < json_object_array_length(warnings); i++)
			buffer_printf(
				&text, "    " WARNING_PREFIX "%s\n",
				json_object_get_string(json_object_array_get_idx(warnings, i)));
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

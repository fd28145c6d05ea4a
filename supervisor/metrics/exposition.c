/* The init's status in Prometheus's text format. No label needs escaping: the loader allows only
 * letters, digits, '.', '_' and '-' in a name. */
#include "metrics/exposition.h"

#include <json-c/json.h>

#include "lib/base/json.h"
#include "lib/base/text.h"

/* A metric with samples for each service, or for each watch. */
struct family {
	const char *name, *type, *help;
	const char *section, *label; /* the key in the status, and the label for its entries */
	const char *field;
	const char *const *states; /* the field's values, each of which gets a sample of 0 or 1 */
};

static const char *const service_states[] = {"waiting",	 "starting", "ready",  "done", "backoff",
					     "stopping", "stopped",  "failed", NULL};
static const char *const watch_states[] = {"waiting", "applying", "applied",
					   "held",    "rejected", NULL};

static const struct family families[] = {
	{"service_state", "gauge", "1 for the state that the service is in, 0 for the others.",
	 "services", "service", "state", service_states},
	{"service_restarts_total", "counter", "Starts of the service after its first.", "services",
	 "service", "restarts", NULL},
	{"watch_state", "gauge", "1 for the state that the watch is in, 0 for the others.", "watch",
	 "watch", "state", watch_states},
	{"watch_applies_total", "counter", "Changes that the watch has applied.", "watch", "watch",
	 "applies", NULL},
	{"watch_last_change_timestamp_seconds", "gauge", "When the watch last applied a change.",
	 "watch", "watch", "appliedAt", NULL},
};

static void write_heading(const char *name, const char *type, const char *help, struct buffer *out)
{
	buffer_printf(out, "# HELP slurm_init_%s %s\n# TYPE slurm_init_%s %s\n", name, help, name,
		      type);
}

static void write_samples(const struct family *family, const char *name, const char *value,
			  struct buffer *out)
{
	AUTO_FREE char *start =
		string_format("slurm_init_%s{%s=\"%s\"", family->name, family->label, name);

	if (family->states == NULL && value != NULL)
		buffer_printf(out, "%s} %s\n", start, value);
	for (const char *const *state = family->states; state != NULL && *state != NULL; state++)
		buffer_printf(out, "%s,state=\"%s\"} %d\n", start, *state,
			      text_equal(*state, value));
}

static void write_family(const struct family *family, const struct json_object *status,
			 struct buffer *out)
{
	struct json_object *section = json_object_object_get(status, family->section);

	write_heading(family->name, family->type, family->help, out);
	if (!json_object_is_type(section, json_type_object))
		return;
	json_object_object_foreach(section, name, entry) {
		write_samples(family, name, json_get_text(entry, family->field, NULL), out);
	}
}

static void write_container(const struct json_object *status, struct buffer *out)
{
	write_heading("info", "gauge", "The container's role, and the version of slurm-init.", out);
	buffer_printf(out, "slurm_init_info{role=\"%s\",version=\"%s\"} 1\n",
		      json_get_text(status, "role", ""), SLURM_INIT_VERSION);
	write_heading("ready", "gauge", "1 if the container is ready.", out);
	buffer_printf(out, "slurm_init_ready %d\n",
		      json_object_get_boolean(json_object_object_get(status, "ready")));
}

int exposition_write(const char *status_text, struct buffer *out)
{
	struct json_object *status = json_tokener_parse(status_text);
	bool valid = json_object_is_type(status, json_type_object);

	if (valid)
		write_container(status, out);
	for (size_t i = 0; valid && i < COUNT_OF(families); i++)
		write_family(&families[i], status, out);
	json_object_put(status);
	return valid ? 0 : -1;
}

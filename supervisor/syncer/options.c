/* The syncer's settings. */
#include "syncer/options.h"

#include <json-c/json.h>
#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/base/text.h"

enum { PERCENT = 100 };

struct options options;

static void add_texts(struct json_object *array, struct list *texts)
{
	for (size_t i = 0; i < json_length(array); i++)
		list_add(texts,
			 text_or(json_object_get_string(json_object_array_get_idx(array, i)), ""));
}

static void add_feature_labels(const char *group)
{
	struct json_object *features = options_dynamic_features(group);

	if (features == NULL)
		return;
	json_object_object_foreach(features, label, own) {
		(void)own;
		list_add_once(&options.host_labels, label);
	}
}

int options_parse(const char *json, struct buffer *error)
{
	struct json_object *all = json_tokener_parse(text_or(json, ""));
	const char *level = json_get_text(all, "logLevel", "info");

	json_object_put(options.all);
	list_free(&options.controllers);
	list_free(&options.topology_labels);
	list_free(&options.host_labels);
	options = (struct options){
		.all = all,
		.cluster = json_get_text(all, "cluster", NULL),
		.watches_hosts = json_object_get_boolean(json_object_object_get(all, "watchHosts")),
		.logs_requests = text_equal(level, "debug"),
		.logs_actions = text_equal(level, "debug") || text_equal(level, "info"),
		.groups = json_object_object_get(all, "groups"),
	};
	add_texts(json_object_object_get(all, "controllers"), &options.controllers);
	add_texts(json_object_object_get(all, "topologyLabels"), &options.topology_labels);
	list_extend(&options.host_labels, &options.topology_labels);
	if (options.cluster == NULL || options.controllers.count == 0 ||
	    !json_object_is_type(options.groups, json_type_object))
		return buffer_line(error,
				   "SLURM_INIT_SYNCER must be JSON with cluster, controllers "
				   "and groups, as the chart sets it");
	json_object_object_foreach(options.groups, name, group) {
		(void)group;
		add_feature_labels(name);
	}
	return 0;
}

/* A percentage is rounded up, as Kubernetes does. */
int64_t options_max_unavailable(const char *group, int64_t desired)
{
	const char *given =
		json_get_text(json_object_object_get(options.groups, group), "maxUnavailable", "1");
	int64_t number = strtoll(given, NULL, 10);

	if (text_ends(given, "%"))
		number = (MIN(number, PERCENT) * desired + PERCENT - 1) / PERCENT;
	return MAX(number, 1);
}

struct json_object *options_dynamic_features(const char *group)
{
	struct json_object *features = json_object_object_get(
		json_object_object_get(options.groups, group), "dynamicFeatures");

	return json_object_is_type(features, json_type_object) ? features : NULL;
}

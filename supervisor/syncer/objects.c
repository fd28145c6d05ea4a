/* Reading Kubernetes' objects. */
#include "syncer/objects.h"

#include <json-c/json.h>
#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "syncer/options.h"

#define GROUP_LABEL "/labels/app.kubernetes.io~1component"

const struct mark_place mark_places[MARK_COUNT] = {
	[MARK_BUSY] = {"labels", "slurm-init/busy", "true"},
	[MARK_AUTOSCALER] = {"annotations", "cluster-autoscaler.kubernetes.io/safe-to-evict",
			     "false"},
	[MARK_KARPENTER] = {"annotations", "karpenter.sh/do-not-disrupt", "true"},
	[MARK_HOST] = {"annotations", "slurm-init/host-settings", NULL},
};

static char *copy_text(struct json_object *json, const char *pointer)
{
	return string_copy(json_text_at(json, pointer));
}

static int64_t read_number(struct json_object *json, const char *pointer)
{
	return json_object_get_int64(json_at(json, pointer));
}

/* The first member of an array that has this text under `key`, or NULL. */
static struct json_object *find(struct json_object *array, const char *key, const char *text)
{
	for (size_t i = 0; i < json_length(array); i++)
		if (text_equal(json_get_text(json_object_array_get_idx(array, i), key, NULL), text))
			return json_object_array_get_idx(array, i);
	return NULL;
}

static void read_marks(struct json_object *metadata, char **marks)
{
	for (size_t i = 0; i < MARK_COUNT; i++)
		marks[i] = string_copy(
			json_get_text(json_object_object_get(metadata, mark_places[i].map),
				      mark_places[i].key, NULL));
}

static void free_marks(char **marks)
{
	for (size_t i = 0; i < MARK_COUNT; i++)
		free(marks[i]);
}

static const char *find_node_name(struct json_object *json, struct json_object *slurmd)
{
	struct json_object *given = find(json_at(slurmd, "/env"), "name", "SLURM_INIT_NODE_NAME");

	if (text_equal(json_text_at(given, "/valueFrom/fieldRef/fieldPath"), "spec.nodeName"))
		return json_text_at(json, "/spec/nodeName");
	return json_text_at(json, "/metadata/name");
}

static struct object *read_pod(struct json_object *json)
{
	struct json_object *slurmd = find(json_at(json, "/spec/containers"), "name", "slurmd");
	struct json_object *owner =
		find(json_at(json, "/metadata/ownerReferences"), "controller", "true");
	struct json_object *ready = find(json_at(json, "/status/conditions"), "type", "Ready");
	const char *phase = json_text_at(json, "/status/phase");
	bool is_per_host = text_equal(json_text_at(owner, "/kind"), "DaemonSet");
	struct pod *pod;

	if (slurmd == NULL || json_text_at(json, "/metadata" GROUP_LABEL) == NULL)
		return NULL;
	if (!is_per_host && !text_equal(json_text_at(owner, "/kind"), "StatefulSet"))
		owner = NULL;
	pod = memory_zeroed(sizeof(*pod));
	*pod = (struct pod){
		.group = copy_text(json, "/metadata" GROUP_LABEL),
		.host = copy_text(json, "/spec/nodeName"),
		.node = string_copy(find_node_name(json, slurmd)),
		.owner = copy_text(owner, "/name"),
		.owner_uid = copy_text(owner, "/uid"),
		.revision =
			copy_text(json, is_per_host ? "/metadata/labels/pod-template-generation"
						    : "/metadata/labels/controller-revision-hash"),
		.is_per_host = is_per_host,
		.is_ready = text_equal(json_text_at(ready, "/status"), "True"),
		.is_terminating = json_at(json, "/metadata/deletionTimestamp") != NULL,
		.has_ended = text_equal(phase, "Failed") || text_equal(phase, "Succeeded"),
	};
	read_marks(json_at(json, "/metadata"), pod->marks);
	return &pod->object;
}

static void clear_pod(struct object *object)
{
	struct pod *pod = (struct pod *)object;

	free(pod->group);
	free(pod->host);
	free(pod->node);
	free(pod->owner);
	free(pod->owner_uid);
	free(pod->revision);
	free_marks(pod->marks);
}

/* Kubernetes replaces the pods of a workload that is not OnDelete. */
static struct object *read_workload(struct json_object *json, const char *revision,
				    const char *desired)
{
	struct json_object *template = json_at(json, "/spec/template/metadata");
	struct workload *workload = memory_zeroed(sizeof(*workload));

	*workload = (struct workload){
		.group = copy_text(template, GROUP_LABEL),
		.revision = copy_text(json, revision),
		.desired = read_number(json, desired),
		.is_settled = read_number(json, "/status/observedGeneration") ==
			      read_number(json, "/metadata/generation"),
	};
	workload->is_ours =
		text_equal(json_text_at(template, "/labels/slurm-init~1cluster"),
			   options.cluster) &&
		text_equal(json_text_at(json, "/spec/updateStrategy/type"), "OnDelete") &&
		json_object_object_get(options.groups, text_or(workload->group, "")) != NULL;
	read_marks(template, workload->marks);
	return &workload->object;
}

static struct object *read_stateful_set(struct json_object *json)
{
	return read_workload(json, "/status/updateRevision", "/spec/replicas");
}

/* A DaemonSet has its revision nowhere else but in this annotation. */
static struct object *read_daemon_set(struct json_object *json)
{
	return read_workload(json, "/metadata/annotations/deprecated.daemonset.template.generation",
			     "/status/desiredNumberScheduled");
}

static void clear_workload(struct object *object)
{
	struct workload *workload = (struct workload *)object;

	free(workload->group);
	free(workload->revision);
	free_marks(workload->marks);
}

static char *find_why_closed(struct json_object *json)
{
	struct json_object *taints = json_at(json, "/spec/taints");
	const char *name = json_text_at(json, "/metadata/name");
	const char *given = json_text_at(json, "/metadata/annotations/slurm-init~1cordon-reason");

	if (json_object_get_boolean(json_at(json, "/spec/unschedulable")))
		return string_format("cordoned host %s%s%.200s", name, given != NULL ? ": " : "",
				     text_or(given, ""));
	if (find(taints, "key", "ToBeDeletedByClusterAutoscaler") != NULL ||
	    find(taints, "key", "karpenter.sh/disrupted") != NULL)
		return string_format("autoscaler removes host %s", name);
	return NULL;
}

static struct object *read_host(struct json_object *json)
{
	struct host *host = memory_zeroed(sizeof(*host));

	host->closed = find_why_closed(json);
	/* Slurm's tools print a reason on one line. */
	for (char *at = host->closed; at != NULL && *at != '\0'; at++)
		if ((unsigned char)*at < ' ')
			*at = ' ';
	FOR_EACH(const char, label, &options.host_labels)
		record_put(&host->labels, label,
			   json_get_text(json_at(json, "/metadata/labels"), label, NULL));
	return &host->object;
}

static void clear_host(struct object *object)
{
	struct host *host = (struct host *)object;

	free(host->closed);
	buffer_free(&host->labels);
}

const struct kind kind_pod = {read_pod, clear_pod};
const struct kind kind_stateful_set = {read_stateful_set, clear_workload};
const struct kind kind_daemon_set = {read_daemon_set, clear_workload};
const struct kind kind_host = {read_host, clear_host};

void objects_put(struct objects *objects, struct json_object *json)
{
	const char *name = json_text_at(json, "/metadata/name");
	const struct object *former = objects_get(objects, name);
	struct object *object = name != NULL ? objects->kind->read(json) : NULL;

	if (object != NULL)
		*object = (struct object){string_copy(name), copy_text(json, "/metadata/uid"),
					  copy_text(json, "/metadata/resourceVersion"),
					  .is_listed = true};
	if (object != NULL && former != NULL && text_equal(former->uid, object->uid) &&
	    !text_equal(former->awaited_version, object->version)) {
		object->awaited_version = string_copy(former->awaited_version);
		object->quiet_until_ms = former->quiet_until_ms;
		object->failed_writes = former->failed_writes;
	}
	objects_remove(objects, name);
	if (object == NULL)
		return;
	*ARRAY_PUSH(objects->items, objects->count) = object;
	dict_put(&objects->by_name, name, object);
}

void objects_remove(struct objects *objects, const char *name)
{
	struct object *object = objects_get(objects, name);
	size_t index = 0;

	if (object == NULL)
		return;
	while (objects->items[index] != object)
		index++;
	objects->items[index] = objects->items[--objects->count];
	dict_put(&objects->by_name, name, NULL);
	objects->kind->clear(object);
	free(object->name);
	free(object->uid);
	free(object->version);
	free(object->awaited_version);
	free(object);
}

void *objects_get(const struct objects *objects, const char *name)
{
	return name != NULL ? dict_get(&objects->by_name, name) : NULL;
}

/* Turns s6-overlay's directories into declarations: /etc/cont-init.d, the s6-rc services that the
 * bundles `user` and `user2` start, and /etc/services.d. */
#include "hook/common/s6_overlay.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/spec/spec.h"

#define INIT_SCRIPTS "/etc/cont-init.d"
#define LEGACY_SERVICES "/etc/services.d"
#define SOURCES "/etc/s6-overlay/s6-rc.d"
#define USER_BUNDLES "/etc/s6-overlay/user-bundles.d"

enum { NAME_LIMIT = 48, BUNDLE_DEPTH_LIMIT = 32, DEFAULT_GRACE_MS = 3000 };

static const struct field fields[] = {
	{"s6Overlay.enabled", FIELD_BOOL, .offset = offsetof(struct s6_overlay_settings, enabled)},
};
const struct table s6_overlay_settings_table = TABLE_OF(struct s6_overlay_settings, fields, NULL);

/* Files of a service's directory that have no effect here. */
static const struct {
	const char *name, *effect;
} unsupported[] = {
	{"finish", "it is not run when the service ends"},
	{"down", "it is not run when the container stops"},
	{"down-signal", "the service is stopped with SIGTERM"},
	{"timeout-down", "it has no effect"},
	{"timeout-finish", "it has no effect"},
	{"max-death-tally", "it has no effect"},
	{"lock-fd", "it has no effect"},
	{"flag-essential", "it has no effect"},
	{"flag-newpidns", "the service shares the container's PID namespace"},
	{"instance", "no instance is started"},
	{"producer-for", "the output goes to the container's log"},
	{"log", "the output goes to the container's log"},
};
static const char *const unsupported_directories[] = {"/etc/cont-finish.d", "/etc/fix-attrs.d"};
static const char *const known_variables[] = {"S6_BEHAVIOUR_IF_STAGE2_FAILS", "S6_KEEP_ENV",
					      "S6_SERVICES_GRACETIME", "S6_OVERLAY_VERSION"};

struct import {
	const char *root;
	struct list built_in; /* the names of slurm-init's own services, in any role */
	struct list seen;     /* the s6-rc services that have been dealt with */
	struct list legacy;   /* the declared names of those of /etc/services.d */
	struct json_object *services;
	struct buffer *warnings;
};

static char *rooted(const struct import *import, const char *directory, const char *name)
{
	return string_format("%s%s/%s", import->root, directory, name);
}

static bool has(const struct import *import, const char *directory, const char *name)
{
	AUTO_FREE char *path = rooted(import, directory, name);

	return file_exists(path);
}

/* Adds the names in a directory, but for hidden ones. */
static void list_visible(const struct import *import, const char *directory, const char *below,
			 struct list *names)
{
	AUTO_FREE char *path = rooted(import, directory, below);
	AUTO_LIST struct list all = {0};

	directory_list(path, &all);
	FOR_EACH(const char, name, &all)
		if (*name != '.')
			list_add(names, name);
}

/* Adds the lines of a file, but for comments. */
static void list_lines(const struct import *import, const char *directory, const char *name,
		       struct list *lines)
{
	AUTO_FREE char *path = rooted(import, directory, name);
	AUTO_BUFFER struct buffer text = {0};

	file_read(path, &text);
	text_normalise(&text);
	for (char *rest = text.data, *line; (line = text_next_line(&rest)) != NULL;)
		if (*(line = text_trim(line)) != '\0' && *line != '#')
			list_add(lines, line);
}

/* The first line of a file, or "". The caller frees it. */
static char *read_value(const struct import *import, const char *directory, const char *name)
{
	AUTO_LIST struct list lines = {0};

	list_lines(import, directory, name, &lines);
	return string_copy(lines.count > 0 ? lines.items[0] : "");
}

/* s6-rc takes a list as the files of NAME.d, or as the lines of NAME. */
static void list_members(const struct import *import, const char *directory, const char *name,
			 struct list *members)
{
	AUTO_FREE char *folder = string_format("%s.d", name);

	if (has(import, directory, folder))
		list_visible(import, directory, folder, members);
	else
		list_lines(import, directory, name, members);
}

/* The caller frees it. */
static char *declared_name(const char *prefix, const char *name)
{
	char *declared = string_format("%s%s", prefix, name);

	declared[MIN(strlen(declared), (size_t)NAME_LIMIT)] = '\0';
	for (char *at = declared; *at != '\0'; at++)
		if (!text_is_made_of((char[]){*at, '\0'}, at > declared ? "._-" : ""))
			*at = at > declared ? '-' : 'x';
	return declared;
}

static void put_list(struct json_object *object, const char *key, const struct list *items)
{
	struct json_object *array = json_object_new_array();

	FOR_EACH(const char, item, items)
		json_object_array_add(array, json_new_text(item));
	json_object_object_add(object, key, array);
}

/* `kind` tells the runner how to read the file. Returns NULL if the name is taken. */
static struct json_object *declare(struct import *import, const char *name, const char *kind,
				   const char *file)
{
	bool is_oneshot = !text_equal(kind, "run");
	AUTO_LIST struct list command = list_of("slurm-init-hook run-s6-overlay", " ");
	struct json_object *service;

	if (list_has(&import->built_in, name) ||
	    json_object_object_get_ex(import->services, name, NULL)) {
		buffer_line(import->warnings, "s6-overlay: %s is left out: %s is %s", file, name,
			    list_has(&import->built_in, name) ? "one of slurm-init's own services"
							      : "the name of another service");
		return NULL;
	}
	service = json_object_new_object();
	json_object_object_add(import->services, name, service);
	list_add(&command, kind);
	list_adopt(&command, string_format("%s%s", import->root, file));
	json_put_text(service, "type", is_oneshot ? "oneshot" : "longrun");
	put_list(service, "command", &command);
	if (is_oneshot && !text_equal(getenv("S6_BEHAVIOUR_IF_STAGE2_FAILS"), "2"))
		json_put_text(service, "optional", "true");
	return service;
}

/* Carries a file's number over as a key. Returns whether there is one. */
static bool put_number(const struct import *import, const char *directory, const char *name,
		       struct json_object *object, const char *key)
{
	AUTO_FREE char *value = read_value(import, directory, name);
	int64_t number;

	if (text_number(value, &number))
		json_put_text(object, key, value);
	else if (*value != '\0')
		buffer_line(import->warnings,
			    "s6-overlay: %s/%s is not a number, and has no effect", directory,
			    name);
	return text_number(value, &number);
}

static void describe_longrun(const struct import *import, const char *directory,
			     struct json_object *service)
{
	struct json_object *ready = json_object_new_object();
	AUTO_FREE char *fd = read_value(import, directory, "notification-fd");
	int64_t number, grace_ms;

	if (text_number(fd, &number) && (number < 3 || number > UINT8_MAX))
		buffer_line(import->warnings,
			    "s6-overlay: %s/notification-fd is not from 3 to 255, so the service "
			    "counts "
			    "as ready once it has started",
			    directory);
	else
		put_number(import, directory, "notification-fd", ready, "fd");
	json_object_object_add(service, "ready", ready);
	if (!text_number(text_or(getenv("S6_SERVICES_GRACETIME"), ""), &grace_ms))
		grace_ms = DEFAULT_GRACE_MS;
	if (!put_number(import, directory, "timeout-kill", service, "timeoutDown"))
		json_object_object_add(service, "timeoutDown", json_object_new_int64(grace_ms));
}

/* Declares the service of a directory whose program is the file `kind`: "run" or "up". */
static struct json_object *declare_directory(struct import *import, const char *name,
					     const char *directory, const char *kind)
{
	AUTO_FREE char *file = path_join(directory, kind);
	struct json_object *service;

	if (!has(import, directory, kind)) {
		buffer_line(import->warnings, "s6-overlay: %s is left out: it has no file %s",
			    directory, kind);
		return NULL;
	}
	if ((service = declare(import, name, kind, file)) == NULL)
		return NULL;
	put_number(import, directory, "timeout-up", service, "timeoutUp");
	if (text_equal(kind, "run"))
		describe_longrun(import, directory, service);
	for (size_t i = 0; i < COUNT_OF(unsupported); i++)
		if (has(import, directory, unsupported[i].name))
			buffer_line(import->warnings, "s6-overlay: %s/%s is not supported: %s",
				    directory, unsupported[i].name, unsupported[i].effect);
	return service;
}

static void import_source(struct import *import, const char *name, int depth, struct list *into);

static void import_members(struct import *import, const char *directory, const char *kind,
			   int depth, struct list *into)
{
	AUTO_LIST struct list members = {0};

	list_members(import, directory, kind, &members);
	FOR_EACH(const char, member, &members)
		import_source(import, member, depth, into);
}

static void import_atomic(struct import *import, const char *name, const char *directory,
			  bool is_oneshot)
{
	AUTO_LIST struct list depends = {0};
	struct json_object *service;

	import_members(import, directory, "dependencies", 0, &depends);
	if (has(import, directory, "consumer-for")) {
		buffer_line(import->warnings,
			    "s6-overlay: %s is left out: pipelines are not supported, and its "
			    "producers' "
			    "output goes to the container's log",
			    directory);
		import_members(import, directory, "consumer-for", 0, &depends);
	} else if ((service = declare_directory(import, name, directory,
						is_oneshot ? "up" : "run")) != NULL) {
		put_list(service, "depends", &depends);
	}
}

/* A pipeline's name stands for all its services. It is given in the last of them. */
static bool import_pipeline(struct import *import, const char *name, int depth, struct list *into)
{
	AUTO_LIST struct list sources = {0};

	list_visible(import, SOURCES, "", &sources);
	FOR_EACH(const char, source, &sources) {
		AUTO_FREE char *directory = path_join(SOURCES, source);
		AUTO_FREE char *pipeline = read_value(import, directory, "pipeline-name");

		if (!text_equal(pipeline, name))
			continue;
		import_source(import, source, depth, into);
		import_members(import, directory, "consumer-for", depth, into);
		return true;
	}
	return false;
}

/* Declares what an s6-rc name stands for, with its dependencies, and adds those services to `into`.
 * The scripts of s6-overlay's `base` come before all others anyway. */
static void import_source(struct import *import, const char *name, int depth, struct list *into)
{
	AUTO_LIST struct list base = list_of("base fix-attrs legacy-cont-init", " ");
	AUTO_FREE char *directory = path_join(SOURCES, name);
	AUTO_FREE char *bundle = path_join(USER_BUNDLES, name);
	AUTO_FREE char *type = read_value(import, directory, "type");
	AUTO_FREE char *declared = declared_name("", name);

	if (list_has(&base, name))
		return;
	if (depth > BUNDLE_DEPTH_LIMIT) {
		buffer_line(import->warnings, "s6-overlay: the bundle %s contains itself", name);
	} else if (text_equal(name, "legacy-services")) {
		list_extend(into, &import->legacy);
	} else if (text_equal(type, "bundle") || text_equal(name, "user") ||
		   text_equal(name, "user2")) {
		import_members(import, directory, "contents", depth + 1, into);
		import_members(import, bundle, "contents", depth + 1, into);
	} else if (text_equal(type, "oneshot") || text_equal(type, "longrun")) {
		if (!list_has(&import->seen, name)) {
			list_add(&import->seen, name);
			import_atomic(import, declared, directory, text_equal(type, "oneshot"));
		}
		if (list_has(&import->built_in, declared) ||
		    json_object_object_get_ex(import->services, declared, NULL))
			list_add_once(into, declared);
	} else if (!import_pipeline(import, name, depth + 1, into)) {
		buffer_line(import->warnings,
			    "s6-overlay: %s is left out: it has no type oneshot, longrun or bundle",
			    directory);
	}
}

static void import_init_scripts(struct import *import)
{
	AUTO_LIST struct list names = {0};

	list_visible(import, INIT_SCRIPTS, "", &names);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *declared = declared_name("cont-init.", name);
		AUTO_FREE char *file = path_join(INIT_SCRIPTS, name);

		declare(import, declared, "script", file);
	}
}

static void import_legacy_services(struct import *import, const struct list *earlier)
{
	AUTO_LIST struct list names = {0};

	list_visible(import, LEGACY_SERVICES, "", &names);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *declared =
			declared_name(has(import, SOURCES, name) ? "services." : "", name);
		AUTO_FREE char *directory = path_join(LEGACY_SERVICES, name);
		struct json_object *service;

		if (has(import, directory, "down")) {
			buffer_line(import->warnings,
				    "s6-overlay: %s is left out: it has a file down", directory);
		} else if ((service = declare_directory(import, declared, directory, "run")) !=
			   NULL) {
			put_list(service, "after", earlier);
			list_add(&import->legacy, declared);
		}
	}
}

static void name_the_rest(const struct import *import)
{
	for (size_t i = 0; i < COUNT_OF(unsupported_directories); i++) {
		AUTO_LIST struct list names = {0};

		list_visible(import, unsupported_directories[i], "", &names);
		FOR_EACH(const char, name, &names)
			buffer_line(import->warnings,
				    "s6-overlay: %s/%s is not supported: it is not run",
				    unsupported_directories[i], name);
	}
	for (char **variable = environ; *variable != NULL; variable++) {
		AUTO_FREE char *name = string_copy_part(*variable, strcspn(*variable, "="));
		bool is_known = !text_starts(name, "S6_");

		for (size_t i = 0; i < COUNT_OF(known_variables); i++)
			is_known |= text_equal(name, known_variables[i]);
		if (!is_known)
			buffer_line(import->warnings,
				    "s6-overlay: %s is not supported: it has no effect", name);
	}
}

/* An image's own slurmctld must not start on a compute node either. */
static void list_built_ins(const char *role, struct list *names)
{
	AUTO_SPEC struct spec own = {0};

	spec_load(&own, role, NULL, NULL);
	FOR_EACH(const char, each, &own.roles) {
		AUTO_SPEC struct spec spec = {0};

		spec_load(&spec, each, NULL, NULL);
		FOR_EACH(const struct entry, service, &spec.services)
			list_add_once(names, service->name);
	}
	/* These two are declared, but off unless asked for. */
	list_split(names, "sackd slurm-metrics", " ");
}

/* 1 or 0 as the last document says, or -1 if none does. */
static int read_setting(const char *directory)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	int enabled = -1;

	yaml_docs_parse_directory(&docs, directory, yaml_is_file_name, NULL);
	for (size_t i = 0; i < docs.documents.count; i++) {
		const struct yaml_node *value =
			yaml_find(docs.documents.members[i].value, fields->name);
		bool given;

		if (value != NULL && value->kind == YAML_SCALAR &&
		    text_boolean(value->text, &given))
			enabled = given;
	}
	return enabled;
}

static void point_out_services(const struct import *import)
{
	AUTO_LIST struct list names = {0};

	list_visible(import, INIT_SCRIPTS, "", &names);
	list_visible(import, LEGACY_SERVICES, "", &names);
	list_visible(import, SOURCES "/user", "contents.d", &names);
	list_visible(import, USER_BUNDLES "/user", "contents.d", &names);
	if (names.count > 0)
		buffer_line(import->warnings,
			    "this image has services for s6-overlay, which do not run unless "
			    "s6Overlay.enabled is true");
}

void s6_overlay_import(const char *root, const char *role, const char *directory,
		       struct buffer *warnings)
{
	struct import import = {.root = root, .warnings = warnings};
	AUTO_FREE char *path = path_join(directory, S6_OVERLAY_FILE);
	AUTO_LIST struct list started = {0};
	AUTO_BUFFER struct buffer text = {0};
	struct json_object *document;
	int enabled = read_setting(directory);

	if (enabled < 0)
		point_out_services(&import);
	if (enabled <= 0)
		return;
	document = json_object_new_object();
	import.services = json_object_new_object();
	json_object_object_add(document, "s6", import.services);
	list_built_ins(role, &import.built_in);
	import_init_scripts(&import);
	import_source(&import, "user", 0, &started);
	import_legacy_services(&import, &started);
	import_source(&import, "user2", 0, &started);
	name_the_rest(&import);
	json_write(document, &text);
	if (file_write(path, text.data, text.length, 0600) < 0)
		buffer_line(warnings, "s6-overlay: cannot write the declarations: %m");
	json_object_put(document);
	list_free(&import.built_in);
	list_free(&import.seen);
	list_free(&import.legacy);
}

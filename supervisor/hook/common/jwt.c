/* Validating the JWT key, and staging it beside the config. */
#include "hook/common/jwt.h"

#include <json-c/json.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/fileset.h"
#include "lib/base/text.h"

#define MOUNT "/config/jwt/"
#define PARAMETERS "AuthAltParameters"

enum { SHORTEST_KEY = 32 };

static int check_file(const struct file *file, struct buffer *error)
{
	struct json_object *json;
	bool has_keys;

	if (text_ends(file->path, ".key"))
		return file->content.length >= SHORTEST_KEY
			       ? 0
			       : buffer_line(error,
					     "%s is too short; a JWT key needs %d bytes or more",
					     file->path, SHORTEST_KEY);
	if (!text_ends(file->path, ".json") && !text_ends(file->path, ".jwks"))
		return buffer_line(error, "%s: name a key *.key, and a set of public keys *.json",
				   file->path);
	json = json_tokener_parse(buffer_text(&file->content));
	has_keys = json_object_is_type(json_object_object_get(json, "keys"), json_type_array);
	json_object_put(json);
	return has_keys ? 0
			: buffer_line(error, "%s is not a JWKS: JSON with a list named keys",
				      file->path);
}

static void rewrite_key_paths(struct conf *conf, const char *live_directory)
{
	const struct conf_line *line = conf_find(conf, PARAMETERS);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_CONF struct conf changed = {0};
	struct conf_line *slot, former;
	const char *rest;

	if (line == NULL || strstr(line->text, MOUNT) == NULL)
		return;
	for (rest = line->text; strstr(rest, MOUNT) != NULL;
	     rest = strstr(rest, MOUNT) + strlen(MOUNT))
		buffer_printf(&text, "%.*s%s/jwt/", (int)(strstr(rest, MOUNT) - rest), rest,
			      live_directory);
	buffer_add(&text, rest);
	conf_append(&changed, line->file, line->number, text.data);
	slot = &conf->lines[line - conf->lines];
	former = *slot;
	*slot = changed.lines[0];
	changed.lines[0] = former;
}

int jwt_render(struct hook *hook, struct conf *conf, const char *live_directory)
{
	AUTO_FREE char *layer = hook_sources(hook->candidate, "jwt");
	AUTO_FREE char *copy = path_join(hook->candidate, "jwt");
	AUTO_FILESET struct fileset set = {0};

	rewrite_key_paths(conf, live_directory);
	fileset_read(&set, layer);
	for (size_t i = 0; i < set.count; i++) {
		const struct fileset one = {&set.files[i], 1};

		if (one.files->path[0] == '.')
			continue;
		if (check_file(one.files, &hook->rejections) < 0)
			return -1;
		if (fileset_write(&one, copy) < 0)
			return buffer_line(&hook->rejections, "cannot stage %s: %m",
					   one.files->path);
	}
	return 0;
}

static void check_keys(const struct hook *hook, const struct conf *conf, const char *live_directory,
		       struct buffer *findings)
{
	static const char *const options[] = {"jwt_key", "jwks"};

	for (size_t i = 0;
	     conf_value_contains(conf, "AuthAltTypes", "jwt") && i < COUNT_OF(options); i++) {
		AUTO_FREE char *given = conf_get_option(conf, PARAMETERS, options[i]);
		bool ours = given != NULL && text_starts(given, live_directory);
		AUTO_FREE char *path = ours ? string_format("%s%s", hook->candidate,
							    given + strlen(live_directory))
					    : NULL;

		if (given != NULL && !file_exists(ours ? path : given))
			conf_say(conf_find(conf, PARAMETERS), findings,
				 "there is no %s %s; mount it at /config/jwt", options[i],
				 path_name(given));
	}
}

void jwt_require_key(struct hook *hook, const struct conf *conf, const char *live_directory)
{
	/* At boot the config is checked before the key is added, and the daemon waits for both. */
	if (!hook->offline && hook->current != NULL)
		check_keys(hook, conf, live_directory, &hook->holds);
}

void jwt_warn_of_key(struct hook *hook, const struct conf *conf, const char *live_directory)
{
	if (hook->offline)
		check_keys(hook, conf, live_directory, &hook->warnings);
}

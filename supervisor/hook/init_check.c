/* The check of the init watch. It validates the declarations, and the settings of every feature
 * while their files and lines are still known, and makes copies of the declarations without their
 * secrets. */
#include <json-c/json.h>

#include "hook/check/extra.h"
#include "hook/common/commands.h"
#include "hook/common/health_settings.h"
#include "hook/common/hook.h"
#include "hook/common/node_settings.h"
#include "hook/common/pyxis_settings.h"
#include "hook/common/s6_overlay.h"
#include "hook/common/settings.h"
#include "hook/ssh/sshd.h"
#include "hook/sssd/directory.h"
#include "lib/base/fileset.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/spec/spec.h"

static void validate_settings(const struct yaml_node *document, struct buffer *error)
{
	static const struct table *const tables[] = {
		&extra_settings_table,	&directory_settings_table, &sshd_settings_table,
		&health_settings_table, &pyxis_settings_table,	   &s6_overlay_settings_table,
		&settings_table};

	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		AUTO_FREE void *settings = memory_zeroed(tables[i]->size);

		if (settings_decode(document, tables[i], settings, error) == 0 &&
		    tables[i] == &directory_settings_table)
			directory_validate(settings, document, error);
		decode_free(tables[i], settings);
	}
	node_settings_validate(document, error);
}

static bool is_secret(const char *key, const struct yaml_node *value, const struct list *words)
{
	AUTO_BUFFER struct buffer line = {0};

	buffer_printf(&line, "%s: %s", key, value->text != NULL ? value->text : "...");
	return text_has_secret(&line, words);
}

/* Services and watches are copied whole, since they would misbehave with a key missing. If one of
 * them has a secret, the init does not store the copy either. */
static struct json_object *without_secrets(const struct yaml_node *node, const struct list *words)
{
	struct json_object *json;

	if (node->kind != YAML_MAP && node->kind != YAML_LIST)
		return yaml_to_json(node);
	json = node->kind == YAML_MAP ? json_object_new_object() : json_object_new_array();
	for (size_t i = 0; i < node->count; i++) {
		const struct yaml_node *value = node->members[i].value;
		const char *key = node->kind == YAML_MAP ? node->members[i].key->text : NULL;

		if (key == NULL)
			json_object_array_add(json, without_secrets(value, words));
		else if (text_same_word(key, "s6") || text_same_word(key, "watch"))
			json_object_object_add(json, key, yaml_to_json(value));
		else if (!is_secret(key, value, words))
			json_object_object_add(json, key, without_secrets(value, words));
	}
	return json;
}

static void add_redacted_copy(const struct file *file, const struct list *words,
			      struct fileset *copies)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	struct buffer *text;

	if (!yaml_is_file_name(file->path) ||
	    yaml_docs_parse(&docs, file->path, &file->content, NULL) < 0)
		return;
	text = &fileset_add(copies, file->path)->content;
	for (size_t i = 0; i < docs.documents.count; i++) {
		struct json_object *json = without_secrets(docs.documents.members[i].value, words);

		buffer_add(text, "---\n");
		json_write(json, text);
		json_object_put(json);
	}
}

/* The init does not store a declarations file that has a password. It stores this copy instead, so
 * that a container can still boot while the mounted file is broken. */
static void write_redacted_copies(const struct hook *hook, const struct spec *spec)
{
	AUTO_FREE char *directory = hook_beside(hook->candidate, GENERATION_REDACTED);
	AUTO_FILESET struct fileset files = {0};
	AUTO_FILESET struct fileset copies = {0};
	const struct watch_spec *watch = entries_find(&spec->watches, hook->watch);

	if (watch == NULL || fileset_read(&files, hook->candidate) < 0)
		return;
	for (size_t i = 0; i < files.count; i++)
		if (text_has_secret(&files.files[i].content, &watch->secret_words))
			add_redacted_copy(&files.files[i], &watch->secret_words, &copies);
	fileset_write(&copies, directory);
}

int init_check(char **argv)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_SPEC struct spec spec = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	s6_overlay_import("", hook.role, hook.candidate, &hook.warnings);
	if (spec_load(&spec, hook.role, hook.candidate, &hook.rejections) < 0)
		return hook_conclude(&hook);
	yaml_docs_parse_directory(&docs, hook.candidate, yaml_is_file_name, &hook.rejections);
	for (size_t i = 0; i < docs.documents.count; i++)
		validate_settings(docs.documents.members[i].value, &hook.rejections);
	write_redacted_copies(&hook, &spec);
	return hook_conclude(&hook);
}

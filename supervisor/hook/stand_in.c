/* Copies of the declarations without their secrets. */
#include "hook/stand_in.h"

#include <json-c/json.h>

#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/spec/spec.h"
#include "lib/base/fileset.h"

static bool is_secret(const char *key, const struct node *value, const struct list *words)
{
	AUTO_BUFFER struct buffer line = {0};

	buffer_printf(&line, "%s: %s", key, value->text != NULL ? value->text : "...");
	return text_has_secret(&line, words);
}

/* Services and watches are left whole, as they would fail in some other way without a part. If a
 * secret is among them, the store passes over the copy too. */
static struct json_object *scrub(const struct node *node, const struct list *words)
{
	struct json_object *json;

	if (node->kind != NODE_MAP && node->kind != NODE_LIST)
		return node_to_json(node);
	json = node->kind == NODE_MAP ? json_object_new_object() : json_object_new_array();
	for (size_t i = 0; i < node->count; i++) {
		const struct node *value = node->members[i].value;
		const char *key = node->kind == NODE_MAP ? node->members[i].key->text : NULL;

		if (key == NULL)
			json_object_array_add(json, scrub(value, words));
		else if (text_same_word(key, "s6") || text_same_word(key, "watch"))
			json_object_object_add(json, key, node_to_json(value));
		else if (!is_secret(key, value, words))
			json_object_object_add(json, key, scrub(value, words));
	}
	return json;
}

static void add_stand_in(const struct file *file, const struct list *words, struct fileset *copies)
{
	AUTO_FOREST struct forest forest = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	struct buffer *text;

	if (!forest_reads(file->path) ||
	    forest_parse(&forest, file->path, &file->content, &ignored) < 0)
		return;
	text = &fileset_add(copies, file->path)->content;
	for (size_t i = 0; i < forest.documents.count; i++) {
		struct json_object *json = scrub(forest.documents.members[i].value, words);

		buffer_add(text, "---\n");
		json_write(json, text);
		json_object_put(json);
	}
}

void stand_ins_write(const struct hook *hook)
{
	AUTO_FREE char *directory = hook_beside(hook->candidate, GENERATION_STAND_INS);
	AUTO_FILESET struct fileset files = {0};
	AUTO_FILESET struct fileset copies = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	AUTO_SPEC struct spec spec = {0};
	const struct watch_spec *watch;

	if (fileset_read(&files, hook->candidate) < 0 || files.count == 0 ||
	    spec_load(&spec, hook->role, hook->candidate, &ignored) < 0 ||
	    (watch = entries_find(&spec.watches, hook->watch)) == NULL)
		return;
	for (size_t i = 0; i < files.count; i++)
		if (text_has_secret(&files.files[i].content, &watch->secret_words))
			add_stand_in(&files.files[i], &watch->secret_words, &copies);
	fileset_write(&copies, directory);
}

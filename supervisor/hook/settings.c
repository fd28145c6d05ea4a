/* Reading the settings that a watch hands over, and the check of the init watch, which judges them
 * while their files and lines are still known. */
#include "hook/settings.h"

#include <stdlib.h>

#include "base/files.h"
#include "hook/commands.h"
#include "hook/hook.h"
#include "slurm/settings.h"

static const struct {
	const char *path;
	const struct table *table;
	int (*validate)(const void *settings, const struct node *node, struct buffer *error);
} sections[] = {
	{"extra", &extra_settings_table, NULL},
};

/* JSON is YAML. */
static const struct node *find(struct forest *forest, const char *sources, const char *path)
{
	AUTO_FREE char *file = path_join(sources, SETTINGS_FILE);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	if (file_read(file, &text) < 0 || forest_parse(forest, "/config/init", &text, &ignored) < 0 ||
	    forest->documents.count == 0)
		return NULL;
	return node_get(forest->documents.members[0].value, path);
}

int settings_read(const char *sources, const char *path, const struct table *table, void *target,
		  struct buffer *error)
{
	AUTO_FOREST struct forest forest = {0};
	const struct node *node = find(&forest, sources, path);

	return node != NULL ? decode_struct(table, node, target, error) : 0;
}

char *settings_text(const char *sources, const char *path)
{
	AUTO_FOREST struct forest forest = {0};
	const struct node *node = find(&forest, sources, path);

	return node != NULL ? string_copy(node->text) : NULL;
}

int settings_check(char **argv)
{
	AUTO_FOREST struct forest forest = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	forest_parse_directory(&forest, hook.candidate, &hook.rejections);
	for (size_t i = 0; i < forest.documents.count; i++) {
		for (size_t j = 0; j < COUNT_OF(sections); j++) {
			const struct node *node = node_find(forest.documents.members[i].value, sections[j].path);
			AUTO_FREE void *settings = memory_zeroed(sections[j].table->size);

			if (node != NULL && decode_struct(sections[j].table, node, settings, &hook.rejections) == 0 &&
			    sections[j].validate != NULL)
				sections[j].validate(settings, node, &hook.rejections);
			decode_free(sections[j].table, settings);
		}
	}
	return hook_conclude(&hook);
}

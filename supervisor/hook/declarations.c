/* The check of the init watch, which judges the settings while their files and lines are known. */

#include "lib/base/text.h"
#include "hook/commands.h"
#include "hook/stand_in.h"
#include "hook/sssd/directory.h"
#include "hook/common/node_resolve.h"
#include "hook/check/settings.h"

static const struct {
	const char *path;
	const struct table *table;
	int (*validate)(const void *settings, const struct node *node, struct buffer *error);
} sections[] = {
	{"extra", &extra_settings_table, NULL},
	{DIRECTORY_SETTING, &directory_settings_table, directory_validate},
};

static const struct {
	const char *path;
	enum field_type type;
} single_values[] = {
	{"login.sshdConfig", FIELD_TEXT},
	{"compute.sshdConfig", FIELD_TEXT},
	{"compute.ssh.enabled", FIELD_BOOL},
	{"accounting.config.slurmdbdExtraConfig", FIELD_TEXT},
	{"munge.deliveryTime", FIELD_DURATION},
	{"compute.generateTopology", FIELD_BOOL},
	{"compute.autoPartition.enabled", FIELD_BOOL},
	{"compute.removeAfter", FIELD_DURATION},
};

static void check_sections(const struct node *document, struct buffer *error)
{
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const struct node *node = node_find(document, sections[i].path);
		AUTO_FREE void *settings = memory_zeroed(sections[i].table->size);

		if (node != NULL && decode_struct(sections[i].table, node, settings, error) == 0 &&
		    sections[i].validate != NULL)
			sections[i].validate(settings, node, error);
		decode_free(sections[i].table, settings);
	}
}

static void check_single_values(const struct node *document, struct buffer *error)
{
	for (size_t i = 0; i < COUNT_OF(single_values); i++) {
		const struct node *node = node_find(document, single_values[i].path);
		enum field_type type = single_values[i].type;
		int64_t duration_ms;
		bool flag;

		if (node == NULL || node->kind == NODE_NULL)
			continue;
		if (node->kind != NODE_SCALAR ||
		    (type == FIELD_BOOL && !text_boolean(node->text, &flag)) ||
		    (type == FIELD_DURATION && !text_duration(node->text, 1000, &duration_ms)))
			node_error(node, error, "%s must be %s", single_values[i].path,
				   type == FIELD_BOOL	? "true or false"
				   : type == FIELD_TEXT ? "a text"
							: "a duration such as 90s");
	}
}

int settings_check(char **argv)
{
	AUTO_FOREST struct forest forest = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	forest_parse_directory(&forest, hook.candidate, forest_reads, &hook.rejections);
	for (size_t i = 0; i < forest.documents.count; i++) {
		check_sections(forest.documents.members[i].value, &hook.rejections);
		check_single_values(forest.documents.members[i].value, &hook.rejections);
		node_settings_validate(forest.documents.members[i].value, &hook.rejections);
	}
	stand_ins_write(&hook);
	return hook_conclude(&hook);
}

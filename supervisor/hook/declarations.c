/* The check of the init watch, which judges the settings while their files and lines are known. */

#include "hook/check/settings.h"
#include "hook/commands.h"
#include "hook/common/node_resolve.h"
#include "hook/redact.h"
#include "hook/sssd/directory.h"
#include "lib/base/duration.h"
#include "lib/base/text.h"

static const struct {
	const char *path;
	const struct table *table;
	int (*validate)(const void *settings, const struct yaml_node *node, struct buffer *error);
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

static void check_sections(const struct yaml_node *document, struct buffer *error)
{
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const struct yaml_node *node = yaml_find(document, sections[i].path);
		AUTO_FREE void *settings = memory_zeroed(sections[i].table->size);

		if (node != NULL && decode_struct(sections[i].table, node, settings, error) == 0 &&
		    sections[i].validate != NULL)
			sections[i].validate(settings, node, error);
		decode_free(sections[i].table, settings);
	}
}

static void check_single_values(const struct yaml_node *document, struct buffer *error)
{
	for (size_t i = 0; i < COUNT_OF(single_values); i++) {
		const struct yaml_node *node = yaml_find(document, single_values[i].path);
		enum field_type type = single_values[i].type;
		int64_t duration_ms;
		bool flag;

		if (node == NULL || node->kind == YAML_NULL)
			continue;
		if (node->kind != YAML_SCALAR ||
		    (type == FIELD_BOOL && !text_boolean(node->text, &flag)) ||
		    (type == FIELD_DURATION && !duration_parse(node->text, 1000, &duration_ms)))
			yaml_error(node, error, "%s must be %s", single_values[i].path,
				   type == FIELD_BOOL	? "true or false"
				   : type == FIELD_TEXT ? "a text"
							: "a duration such as 90s");
	}
}

int settings_check(char **argv)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	yaml_docs_parse_directory(&docs, hook.candidate, yaml_is_file_name, &hook.rejections);
	for (size_t i = 0; i < docs.documents.count; i++) {
		check_sections(docs.documents.members[i].value, &hook.rejections);
		check_single_values(docs.documents.members[i].value, &hook.rejections);
		node_settings_validate(docs.documents.members[i].value, &hook.rejections);
	}
	redact_declarations(&hook);
	return hook_conclude(&hook);
}

/* The check of the watch `syncer`. */
#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/node_settings.h"
#include "hook/common/settings.h"
#include "hook/common/syncer_key.h"
#include "lib/base/files.h"
#include "lib/base/fileset.h"
#include "lib/protocol/syncer.h"

int syncer_check(char **argv)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_FILESET struct fileset files = {0};
	AUTO_BUFFER struct buffer key = {0};
	AUTO_FREE char *sources = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	sources = hook_sources(hook.candidate, SYNCER_WATCH);
	fileset_read(&files, hook.candidate);
	/* The settings alone also serve nodes that drain by themselves. */
	if (files.count == 0)
		hook_turn_off(&hook, NULL);
	else if (syncer_read_key(hook.candidate, &key, &hook.rejections) == 0 &&
		 node_settings_resolve(&settings, settings_document(&docs, sources), &hook.notes,
				       &hook.rejections) == 0 &&
		 node_settings_write(&settings, hook.candidate) < 0)
		buffer_line(&hook.rejections, "cannot write the settings: %m");
	return hook_conclude(&hook);
}

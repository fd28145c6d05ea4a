/* The check of the watch `syncer`. */
#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/node_settings.h"
#include "hook/common/syncer_key.h"
#include "lib/base/files.h"
#include "lib/base/fileset.h"
#include "lib/protocol/syncer.h"

int syncer_check(char **argv)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_FILESET struct fileset files = {0};
	AUTO_BUFFER struct buffer key = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	fileset_read(&files, hook.candidate);
	/* The settings alone also serve nodes that drain by themselves. */
	if (files.count == 0)
		hook_turn_off(&hook, NULL);
	else if (syncer_read_key(hook.candidate, &key, &hook.rejections) == 0)
		node_settings_stage(&settings, SYNCER_WATCH, &hook);
	return hook_conclude(&hook);
}

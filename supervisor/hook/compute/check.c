/* The check of the watch slurm-node: works this node's settings out, and says what they take. */
#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/node_settings.h"
#include "hook/common/self.h"
#include "hook/common/settings.h"
#include "hook/compute/node_jobs.h"
#include "lib/base/text.h"

/* slurmd is told these when it starts. The rest is read when it is needed. */
static void decide(struct hook *hook, const struct node_settings *next)
{
	AUTO_NODE_SETTINGS struct node_settings now = {0};
	bool dynamic = self_is_dynamic(), new_gres, new_labels;

	node_settings_read(&now, hook->current);
	new_gres = dynamic &&
		   (!list_equal(&now.gres, &next->gres) || !text_equal(now.gpus, next->gpus));
	new_labels = dynamic && (!list_equal(&now.features, &next->features) ||
				 !text_equal(now.weight, next->weight));
	if (new_gres || new_labels || !text_equal(now.group, next->group) ||
	    !text_equal(now.switch_path, next->switch_path))
		hook_require(hook, VERDICT_APPLY);
	if (new_gres && node_jobs_any_step())
		buffer_line(&hook->holds, "this node's GRES would change while it has jobs; let "
					  "them end, or start with: slurm-init drain");
}

int node_check(char **argv)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_FREE char *sources = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	sources = hook_sources(hook.candidate, AGENT_SERVICE);
	if (node_settings_resolve(&settings, settings_document(&docs, sources), &hook.notes,
				  &hook.rejections) < 0)
		return hook_conclude(&hook);
	if (node_settings_write(&settings, hook.candidate) < 0)
		buffer_line(&hook.rejections, "cannot write the settings: %m");
	else if (hook.current != NULL && !hook.offline)
		decide(&hook, &settings);
	return hook_conclude(&hook);
}

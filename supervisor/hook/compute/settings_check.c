/* The check of the watch slurm-node, which has a compute node's settings. */
#include "hook/common/bundle.h"
#include "hook/common/commands.h"
#include "hook/common/fetched.h"
#include "hook/common/hook.h"
#include "hook/common/init_client.h"
#include "hook/common/self.h"
#include "hook/common/settings.h"
#include "hook/compute/node_jobs.h"
#include "lib/base/text.h"

/* A slurmd runs on, for example, when a device has gone that it would need to start. */
static void protect_working_slurmd(struct hook *hook)
{
	AUTO_BUFFER struct buffer running = {0};
	AUTO_BUFFER struct buffer why = {0};

	if (!init_client_service_is("slurmd", "ready"))
		return;
	if (fetched_is_in_use()) {
		AUTO_FETCHED struct fetched fetched = fetched_open();

		buffer_add(&why, fetched.refusal.why);
	}
	bundle_read(&running, fetched_is_in_use() ? FETCHED_CONF_DIR : LIVE_CONF_DIR, "compute");
	if (why.length > 0 ||
	    (running.length > 0 && fetched_check(&running, &(struct buffer){0}, &why) < 0))
		buffer_line(&hook->holds,
			    "slurmd would have to restart, but this node cannot run the cluster's "
			    "config: %s",
			    why.data);
}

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
	if (hook->action == VERDICT_APPLY)
		protect_working_slurmd(hook);
	if (new_gres && node_jobs_any_step())
		buffer_line(&hook->holds, "this node's GRES would change while it has jobs; let "
					  "them end, or start with: slurm-init drain");
}

/* Works this node's settings out, and says what they take. */
int node_check(char **argv)
{
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	if (node_settings_stage(&settings, AGENT_SERVICE, &hook) == 0 && hook.current != NULL &&
	    !hook.offline)
		decide(&hook, &settings);
	return hook_conclude(&hook);
}

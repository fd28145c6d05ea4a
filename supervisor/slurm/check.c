/* The check of the slurm watch. */
#include "base/files.h"
#include "hook/commands.h"
#include "hook/hook.h"
#include "slurm/identity.h"
#include "slurm/parse.h"
#include "slurm/statedir.h"

int slurm_check(char **argv)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_NODES struct nodes nodes = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_FREE char *path = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	path = path_join(hook.candidate, "slurm.conf");
	if (!file_exists(path)) {
		buffer_line(hook.current != NULL ? &hook.rejections : &hook.holds,
			    "there is no slurm.conf in /config/slurm");
		return hook_conclude(&hook);
	}
	if (conf_read(&conf, hook.candidate, "slurm.conf", &hook.rejections) < 0)
		return hook_conclude(&hook);
	conf_render(&conf, &text);
	file_write(path, text.data, text.length, 0644);
	if (parse_with_client(&conf, path, &hook.rejections) < 0 ||
	    nodes_read(&nodes, &conf, &hook.rejections) < 0 || hook.offline)
		return hook_conclude(&hook);
	if (hook_is_role(&hook, "compute"))
		identity_check_node(&nodes, &hook.rejections);
	if (hook_is_role(&hook, "controller")) {
		identity_check_controller(&conf, &hook.rejections);
		statedir_check(&conf, &hook.holds);
	}
	hook_require(&hook, VERDICT_APPLY);
	return hook_conclude(&hook);
}

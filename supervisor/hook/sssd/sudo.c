/* The check of the sudo watch, which writes the sudoers file for directoryService.sudoGroups. */
#include "hook/commands.h"
#include "hook/common/hook.h"
#include "hook/common/settings.h"
#include "hook/sssd/directory.h"

int sudo_check(char **argv)
{
	AUTO_FREE char *sources = NULL;
	AUTO_LIST struct list groups = {0};
	AUTO_BUFFER struct buffer text = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	sources = hook_sources(hook.candidate, "sudo");
	settings_list(sources, DIRECTORY_SETTING ".sudoGroups", &groups);
	/* directory_validate() has refused what could end the quotes. Users who log in with a key
	 * have no password to give. */
	for (size_t i = 0; i < groups.count; i++)
		buffer_printf(&text, "\"%%%s\" ALL=(ALL:ALL) NOPASSWD: ALL\n", groups.items[i]);
	if (groups.count > 0)
		hook_write(&hook, "sudoers", text.data, 0440);
	return hook_conclude(&hook);
}

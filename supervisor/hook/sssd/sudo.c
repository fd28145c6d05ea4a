/* The check of the sudo watch, which writes the sudoers file for directoryService.sudoGroups. */
#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/settings.h"
#include "hook/sssd/directory.h"

int sudo_check(char **argv)
{
	AUTO_FREE char *sources = NULL;
	AUTO_BUFFER struct buffer already_rejected = {0};
	struct directory_settings settings;
	AUTO_BUFFER struct buffer text = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	sources = hook_sources(hook.candidate, "sudo");
	settings_read(sources, &directory_settings_table, &settings, &already_rejected);
	/* directory_validate() has rejected any name that could end the quotes. NOPASSWD is needed
	 * because users who log in with a key have no password. */
	for (size_t i = 0; i < settings.sudo_groups.count; i++)
		buffer_printf(&text, "\"%%%s\" ALL=(ALL:ALL) NOPASSWD: ALL\n",
			      settings.sudo_groups.items[i]);
	if (settings.sudo_groups.count > 0)
		hook_write(&hook, "sudoers", text.data, 0440);
	decode_free(&directory_settings_table, &settings);
	return hook_conclude(&hook);
}

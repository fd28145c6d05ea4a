/* The check of the munge watch. */
#include "hook/common/commands.h"
#include "hook/munge/rotation.h"
#include "lib/base/files.h"

#define KEY_FILE "munge.key"

enum { SHORTEST_KEY = 32 };

static int read_key(const char *directory, struct buffer *key)
{
	AUTO_FREE char *path = path_join(directory, KEY_FILE);

	return file_read(path, key);
}

static void take_new_key(struct hook *hook)
{
	hook_require(hook, VERDICT_APPLY);
	if (hook->offline)
		return;
	if (!hook_is_role(hook, "controller"))
		rotation_follow(hook);
	else if (hook->current != NULL)
		rotation_lead(hook);
}

int munge_check(char **argv)
{
	AUTO_BUFFER struct buffer key = {0};
	AUTO_BUFFER struct buffer old_key = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	if (read_key(hook.candidate, &key) < 0)
		buffer_line(hook.current != NULL ? &hook.rejections : &hook.holds,
			    "there is no " KEY_FILE
			    " in /config/munge; mount the cluster's key there");
	else if (key.length == 0)
		buffer_line(&hook.rejections, KEY_FILE " is empty; munge needs %d bytes or more",
			    SHORTEST_KEY);
	else if (key.length < SHORTEST_KEY)
		buffer_line(&hook.rejections,
			    KEY_FILE " is too short; munge needs %d bytes or more", SHORTEST_KEY);
	else if (hook.current == NULL || read_key(hook.current, &old_key) < 0 ||
		 !buffer_equal(&key, &old_key))
		take_new_key(&hook);
	return hook_conclude(&hook);
}

/* The context of a watch's check. */
#include "hook/common/hook.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value != NULL && *value != '\0' ? value : NULL;
}

void hook_begin(struct hook *hook)
{
	*hook = (struct hook){
		.role = variable(ENV_ROLE),
		.watch = variable(ENV_WATCH),
		.candidate = variable(ENV_CANDIDATE),
		.current = variable(ENV_CURRENT),
		.force = variable(ENV_FORCE) != NULL,
		.push = variable(ENV_PUSH) != NULL,
		.offline = variable(ENV_OFFLINE) != NULL,
		.dry_run = variable(ENV_DRY_RUN) != NULL,
		.action = VERDICT_NO_ACTION,
	};
	if (hook->role != NULL && hook->watch != NULL && hook->candidate != NULL)
		return;
	fputs("this is a watch's command; to judge files by hand, use slurm-init check\n", stderr);
	_exit(2);
}

bool hook_is_role(const struct hook *hook, const char *role)
{
	return text_equal(hook->role, role);
}

char *hook_beside(const char *files, const char *relative)
{
	AUTO_FREE char *generation = path_parent(files);

	return path_join(generation, relative);
}

char *hook_sources(const char *files, const char *layer)
{
	AUTO_FREE char *generation = path_parent(files);

	return string_format("%s/" GENERATION_SOURCE "/%s", generation, layer);
}

void hook_require(struct hook *hook, enum verdict action)
{
	if (hook->action == VERDICT_NO_ACTION || action == VERDICT_RESTART)
		hook->action = action;
}

/* --force overrides no hold at boot, where a hold means that something needed is missing. */
static bool is_held(const struct hook *hook)
{
	return hook->holds.length > 0 && !(hook->force && hook->current != NULL);
}

bool hook_is_stopped(const struct hook *hook)
{
	return hook->rejections.length > 0 || is_held(hook);
}

int hook_write(struct hook *hook, const char *name, const char *text, mode_t mode)
{
	AUTO_FREE char *path = path_join(hook->candidate, name);

	if (file_write_text(path, text, mode) < 0)
		return buffer_line(&hook->rejections, "cannot write %s: %m", name);
	return 0;
}

void hook_turn_off(struct hook *hook, const char *why)
{
	tree_remove(hook->candidate);
	directory_make(hook->candidate, 0755);
	if (why != NULL)
		buffer_line(&hook->notes, "off: %s", why);
}

void hook_forget(struct hook *hook)
{
	buffer_free(&hook->rejections);
	buffer_free(&hook->holds);
	buffer_free(&hook->notes);
	buffer_free(&hook->warnings);
}

int hook_conclude(struct hook *hook)
{
	char *rest = hook->warnings.data, *line;
	int code = (int)hook->action;

	if (hook->rejections.length > 0) {
		puts(hook->rejections.data);
		code = VERDICT_REJECT;
	} else if (is_held(hook)) {
		puts(hook->holds.data);
		code = VERDICT_HOLD;
	} else {
		if (hook->notes.length > 0)
			puts(hook->notes.data);
		if (hook->holds.length > 0)
			printf("forced, although: %s\n", hook->holds.data);
	}
	while ((line = text_next_line(&rest)) != NULL)
		if (*line != '\0')
			printf(WARNING_PREFIX "%s\n", line);
	hook_forget(hook);
	return code;
}

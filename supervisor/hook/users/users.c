/* The users watch: its check, and what the controller does after a change. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/init_client.h"
#include "hook/common/scripts.h"
#include "hook/common/standby.h"
#include "hook/common/users.h"
#include "hook/slurm/client/jobs.h"
#include "hook/users/accounts.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static bool image_reads_users(void)
{
	AUTO_FREE char *target = link_read(USERS_NSS_DIRECTORY);

	return text_equal(target, USERS_LIVE_DIRECTORY);
}

static void check_names(struct hook *hook)
{
	AUTO_LIST struct list names = {0};

	tree_list(hook->candidate, &names);
	FOR_EACH(const char, name, &names) {
		struct nearest nearest = {.typo = name};

		if (text_equal(name, "passwd") || text_equal(name, "group") ||
		    !scripts_is_script(name))
			continue;
		nearest_offer(&nearest, "passwd");
		nearest_offer(&nearest, "group");
		buffer_line(&hook->rejections,
			    "there is a file %s, but only passwd and group are read", name);
		nearest_suggest(&nearest, &hook->rejections);
	}
}

static void render(struct hook *hook, enum account_file file, struct accounts *accounts)
{
	AUTO_ACCOUNTS struct accounts image = {0};
	AUTO_BUFFER struct buffer text = {0};

	if (file_read_in(hook->candidate, account_file_names[file], &text) < 0)
		return;
	accounts_list(&image, "/etc", file);
	accounts_parse(accounts, file, &text, &image, &hook->rejections, &hook->warnings);
	hook_write(hook, account_file_names[file], buffer_text(&accounts->text), 0644);
}

/* slurmctld looks a job's uid up for each credential, and fails the job if it finds no user. */
static void protect_jobs(struct hook *hook, const struct accounts *next)
{
	AUTO_ACCOUNTS struct accounts now = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_LIST struct list affected = {0};
	AUTO_JOBS struct jobs jobs = {0};
	AUTO_FREE char *summary = NULL;
	bool loses_one = false;

	accounts_list(&now, hook->current, FILE_PASSWD);
	for (size_t i = 0; !loses_one && i < now.count; i++)
		loses_one = accounts_find_id(next, now.items[i].id) == NULL;
	if (!loses_one)
		return;
	if (jobs_query(&jobs, NULL, NULL, &error) != SLURM_ANSWERED)
		buffer_line(&hook->holds, "a user goes, and the queue cannot be listed: %s",
			    buffer_text(&error));
	for (size_t i = 0; i < jobs.count; i++) {
		const struct listed_account *owner = accounts_find_id(&now, jobs.items[i].uid);

		if (owner != NULL && accounts_find_id(next, owner->id) == NULL)
			list_adopt(&affected,
				   string_format("%s (%s)", jobs.items[i].id, owner->name));
	}
	summary = list_summary(&affected);
	if (affected.count > 0)
		buffer_line(&hook->holds, "passwd: job%s %s would fail: no user would have its uid",
			    affected.count > 1 ? "s" : "", summary);
}

int users_check(char **argv)
{
	AUTO_ACCOUNTS struct accounts users = {0};
	AUTO_ACCOUNTS struct accounts groups = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	check_names(&hook);
	render(&hook, FILE_PASSWD, &users);
	render(&hook, FILE_GROUP, &groups);
	if (hook.offline)
		return hook_conclude(&hook);
	if (users.count + groups.count > 0 && !image_reads_users())
		buffer_line(&hook.rejections,
			    "this image does not read these users; run `slurm-init setup` in it");
	if (hook.rejections.length == 0 && hook.current != NULL &&
	    hook_is_role(&hook, CONTROLLER_ROLE))
		protect_jobs(&hook, &users);
	return hook_conclude(&hook);
}

/* slurmctld caches users' groups, the members of AllowGroups and the uids of its associations. */
int users_reload_controller(char **argv)
{
	(void)argv;
	return init_client_service_is("slurmctld", "waiting") ? EXIT_SUCCESS
							      : standby_reload_controller("users");
}

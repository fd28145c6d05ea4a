/* The daemons' users, and the NSS module that reads /config/users. */
#include <dlfcn.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "hook/common/users.h"
#include "hook/setup/setup.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

#define MODULE "libnss_extrausers.so.2"
#define NSS_CONFIG "/etc/nsswitch.conf"

enum { SLURM_UID = 401, USERADD_TIMEOUT_MS = 30000 };

/* The shipped images and the chart have these ids. */
static const struct {
	const char *name;
	unsigned id;
	const char *program; /* without which the user is not needed, or NULL */
} daemon_users[] = {
	{"munge", 400, NULL}, {"slurm", SLURM_UID, NULL}, {"slurmrestd", 402, "slurmrestd"}};

/* An id that is taken is left for the tools to choose. */
static void add_user(struct setup *setup, const char *name, unsigned id)
{
	AUTO_FREE char *group_line = getgrgid(id) == NULL
					     ? string_format("groupadd -r -g %u %s", id, name)
					     : string_format("groupadd -r %s", name);
	AUTO_FREE char *uid = getpwuid(id) == NULL ? string_format("-u %u", id) : string_copy("");
	AUTO_FREE char *user_line = string_format(
		"useradd -r %s -g %s -d /nonexistent -s /usr/sbin/nologin %s", uid, name, name);
	AUTO_LIST struct list group = list_of(group_line, " ");
	AUTO_LIST struct list user = list_of(user_line, " ");
	AUTO_BUFFER struct buffer output = {0};

	if ((getgrnam(name) == NULL &&
	     child_run((const char *const *)group.items, NULL, USERADD_TIMEOUT_MS, &output) != 0) ||
	    child_run((const char *const *)user.items, NULL, USERADD_TIMEOUT_MS, &output) != 0)
		buffer_line(&setup->errors, "cannot add the user %s: %s", name,
			    buffer_text(&output));
	else
		printf("added the user %s\n", name);
}

void setup_accounts(struct setup *setup)
{
	const struct passwd *slurm;

	for (size_t i = 0; i < COUNT_OF(daemon_users); i++)
		if (getpwnam(daemon_users[i].name) == NULL &&
		    (daemon_users[i].program == NULL || setup_has_program(daemon_users[i].program)))
			add_user(setup, daemon_users[i].name, daemon_users[i].id);
	slurm = getpwnam("slurm");
	if (slurm != NULL && slurm->pw_uid != SLURM_UID)
		buffer_line(&setup->lacks,
			    "uid %d for the user slurm, who has %u; a cluster's containers must "
			    "agree, so "
			    "beside slurm-init's own images, first run: usermod -u %d slurm",
			    SLURM_UID, slurm->pw_uid, SLURM_UID);
}

/* The loader looks for a module beside glibc, whatever the distribution. */
static bool provide_module(struct setup *setup)
{
	AUTO_FREE char *own = paths_installed("lib/slurm-init/" MODULE);
	AUTO_FREE char *directory = NULL;
	AUTO_FREE char *link = NULL;
	Dl_info libc;

	if (dlopen(MODULE, RTLD_LAZY) != NULL)
		return true;
	if (!file_exists(own) || dladdr(dlsym(RTLD_NEXT, "getpwnam"), &libc) == 0)
		return false;
	directory = path_parent(libc.dli_fname);
	link = path_join(directory, MODULE);
	setup_link(setup, link, own);
	return true;
}

/* The module comes right after the image's own files, so that no directory server can delay it. */
static void add_source(const char *database, const char *line, struct buffer *text)
{
	AUTO_FREE char *plain = string_copy_part(line, strcspn(line, "#"));
	AUTO_LIST struct list sources = list_of(plain + strlen(database), " \t");
	bool added = list_has(&sources, "extrausers");

	buffer_add(text, database);
	for (size_t i = 0; i < sources.count; i++) {
		bool is_local = text_equal(sources.items[i], "files") ||
				text_equal(sources.items[i], "compat");
		bool has_action = i + 1 < sources.count && *sources.items[i + 1] == '[';

		buffer_printf(text, " %s", sources.items[i]);
		if (!added && is_local && !has_action) {
			buffer_add(text, " extrausers");
			added = true;
		}
	}
	buffer_add(text, added ? "\n" : " extrausers\n");
}

static void add_to_database(const char *database, struct buffer *text)
{
	AUTO_FREE char *former = buffer_take(text);
	bool found = false;

	for (char *rest = former, *line; (line = text_next_line(&rest)) != NULL;) {
		const char *start = line + strspn(line, " \t");

		found |= text_starts(start, database);
		if (text_starts(start, database))
			add_source(database, start, text);
		else
			buffer_printf(text, "%s\n", line);
	}
	if (!found)
		buffer_printf(text, "%s files extrausers\n", database);
}

void setup_name_service(struct setup *setup)
{
	AUTO_BUFFER struct buffer text = {0};

	if (!provide_module(setup)) {
		buffer_line(&setup->lacks, "the NSS module extrausers, for /config/users");
		return;
	}
	file_read(NSS_CONFIG, &text);
	add_to_database("passwd:", &text);
	add_to_database("group:", &text);
	setup_write(setup, NSS_CONFIG, text.data, 0644);
	setup_link(setup, USERS_NSS_DIRECTORY, USERS_LIVE_DIRECTORY);
}

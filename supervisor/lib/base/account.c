/* Users and groups. */
#include "lib/base/account.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/text.h"

static bool is_id(const char *text, int64_t *id)
{
	return text_number(text, id) && *id < UINT32_MAX;
}

static int find_group(const char *name, gid_t *gid, struct buffer *error)
{
	const struct group *group;
	int64_t id;

	if (is_id(name, &id))
		*gid = (gid_t)id;
	else if ((group = getgrnam(name)) != NULL)
		*gid = group->gr_gid;
	else
		return buffer_line(error, "there is no group %s", name);
	return 0;
}

int account_find(const char *name, struct account *account, struct buffer *error)
{
	AUTO_FREE char *copy = string_copy(name);
	char *group = copy;
	const char *user = strsep(&group, ":");
	const struct passwd *entry;
	int64_t id;

	*account = (struct account){geteuid(), getegid()};
	if (name == NULL || geteuid() != 0)
		return 0;
	if (is_id(user, &id)) {
		entry = getpwuid((uid_t)id);
		*account = (struct account){(uid_t)id, entry != NULL ? entry->pw_gid : (gid_t)id};
	} else if ((entry = getpwnam(user)) != NULL) {
		*account = (struct account){entry->pw_uid, entry->pw_gid};
	} else {
		return buffer_line(error, "there is no user %s", user);
	}
	return group != NULL ? find_group(group, &account->gid, error) : 0;
}

int account_become(const struct account *account, struct buffer *error)
{
	const struct passwd *entry;

	if (account->uid == geteuid() && account->gid == getegid())
		return 0;
	entry = getpwuid(account->uid);
	if (entry != NULL) {
		setenv("HOME", entry->pw_dir, 1);
		setenv("USER", entry->pw_name, 1);
		setenv("LOGNAME", entry->pw_name, 1);
	}
	if ((entry != NULL ? initgroups(entry->pw_name, account->gid) : setgroups(0, NULL)) < 0 ||
	    setgid(account->gid) < 0 || setuid(account->uid) < 0)
		return buffer_line(error, "cannot become uid %u: %m", account->uid);
	return 0;
}

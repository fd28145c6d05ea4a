/* The directories that Slurm's daemons write to, above all StateSaveLocation. */
#include "hook/common/statedir.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "hook/slurm/client/accounting.h"
#include "lib/base/disk_space.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum { SPARE_BYTES = 1 << 20 };

const char *statedir_path(const struct conf *conf)
{
	return text_or(conf_get(conf, "StateSaveLocation"), "/var/spool");
}

int statedir_check(const struct conf *conf, struct buffer *error)
{
	AUTO_FREE char *nearest = path_join(statedir_path(conf), ".");

	while (access(nearest, W_OK | X_OK) < 0) {
		char *parent = path_parent(nearest);

		if (errno != ENOENT) {
			free(parent);
			return buffer_line(
				error,
				"cannot write to the state directory %s as uid %u: %m; mount a "
				"volume that this uid can write at StateSaveLocation",
				statedir_path(conf), geteuid());
		}
		free(nearest);
		nearest = parent;
	}
	return 0;
}

bool statedir_is_state_file(const char *name)
{
	return text_ends(name, "_state") || text_ends(name, "_usage") ||
	       text_starts(name, "last_") || text_starts(name, "priority_") ||
	       text_equal(name, "clustername");
}

void statedir_list_saved(const char *state, struct list *names)
{
	directory_list(state, names);
	for (size_t i = names->count; i-- > 0;) {
		char *name = names->items[i];

		if (text_ends(name, ".old"))
			*strrchr(name, '.') = '\0';
		if (!statedir_is_state_file(name) || text_equal(name, "clustername"))
			list_remove(names, i);
	}
	list_sort_unique(names);
}

bool statedir_is_blank(const char *state, const char *name)
{
	AUTO_FREE char *path = path_join(state, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t head = 0;

	if (fd < 0)
		return errno == ENOENT;
	return read(fd, &head, sizeof(head)) != (ssize_t)sizeof(head) ||
	       (head == 0 && text_ends(name, "_state"));
}

bool statedir_looks_damaged(const char *state)
{
	AUTO_LIST struct list names = {0};

	statedir_list_saved(state, &names);
	FOR_EACH(const char, name, &names)
		if (statedir_is_blank(state, name))
			return true;
	return false;
}

static struct account state_owner;

static int give_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)type, (void)walk;
	return status->st_uid == state_owner.uid ? 0
						 : lchown(path, state_owner.uid, state_owner.gid);
}

static bool belongs_to_state(const char *name)
{
	AUTO_FREE char *stem = string_copy_part(name, strcspn(name, "."));

	return statedir_is_state_file(stem) || text_starts(name, "hash.") ||
	       text_equal(name, "dbd.messages");
}

int statedir_make_readable(const struct conf *conf, struct buffer *error)
{
	AUTO_LIST struct list names = {0};

	if (account_find(conf_get(conf, "SlurmUser"), &state_owner, error) < 0)
		return -1;
	directory_list(statedir_path(conf), &names);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *path = path_join(statedir_path(conf), name);
		struct stat status;

		if (!belongs_to_state(name) || lstat(path, &status) < 0)
			continue;
		if (geteuid() != 0 && access(path, R_OK) < 0)
			return buffer_line(
				error, "cannot read %s as uid %u: %m; give the state to that uid",
				path, geteuid());
		if (geteuid() == 0 && state_owner.uid != 0 && status.st_uid != state_owner.uid &&
		    nftw(path, give_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0)
			return buffer_line(error, "cannot give %s to uid %u: %m", path,
					   state_owner.uid);
	}
	return 0;
}

bool statedir_is_transient(const char *state)
{
	struct statx own, root;
	struct statfs system;

	if (statfs(state, &system) == 0 && system.f_type == TMPFS_MAGIC)
		return true;
	return statx(AT_FDCWD, state, 0, STATX_MNT_ID, &own) == 0 &&
	       statx(AT_FDCWD, "/", 0, STATX_MNT_ID, &root) == 0 &&
	       (own.stx_mask & STATX_MNT_ID) != 0 && own.stx_mnt_id == root.stx_mnt_id;
}

/* This asks for room to save a state of twice the present size. */
int statedir_check_space(const struct conf *conf, struct buffer *error)
{
	const char *path = statedir_path(conf);
	AUTO_LIST struct list names = {0};

	directory_list(path, &names);
	for (size_t i = names.count; i-- > 0;)
		if (!statedir_is_state_file(names.items[i]))
			list_remove(&names, i);
	if (disk_space_check(path, SPARE_BYTES + 2 * disk_space_taken(path, &names), error) == 0)
		return 0;
	return buffer_line(error,
			   "slurmctld might not save its state, and would then forget jobs or "
			   "run them again; make room on the volume");
}

/* slurmctld dies if that id differs from the one that it made up and saved in this file. It writes
 * the file again, and our own check guards the cluster's name, which is also in it. */
void statedir_prepare_for_accounting(const struct conf *now, const struct conf *next)
{
	AUTO_FREE char *path = path_join(statedir_path(now), "clustername");

	if (!accounting_is_on(now) && accounting_is_on(next))
		unlink(path);
}

/* A parent with %n or %h in it is left to the daemon, which fills those in. */
void statedir_make_parent(const struct conf *conf, const char *key, const struct account *owner)
{
	const char *path = conf_get(conf, key);
	AUTO_FREE char *parent = path != NULL && path[0] == '/' ? path_parent(path) : NULL;

	if (parent == NULL || strchr(parent, '%') != NULL || file_exists(parent))
		return;
	if (directory_make(parent, 0755) < 0 ||
	    (owner != NULL && chown(parent, owner->uid, owner->gid) < 0))
		fprintf(stderr, "cannot make %s for %s: %m\n", parent, key);
}

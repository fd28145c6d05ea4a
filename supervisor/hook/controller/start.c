/* Starting slurmctld. With --systemd it does not change to SlurmUser by itself. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/gate_files.h"
#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/scripts.h"
#include "hook/common/slurm_key.h"
#include "hook/common/standby.h"
#include "hook/common/statedir.h"
#include "hook/controller/duplicate_jobid.h"
#include "hook/controller/lock/permission.h"
#include "hook/controller/upgrade.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/launch.h"

#define GATE_USED_FILE "gate-used"

/* A fresh volume is root's, and so may be a copy of a state. A system directory such as /var/spool
 * stays root's. */
static int make_state_directory(const char *path, const struct account *account,
				struct buffer *error)
{
	AUTO_LIST struct list names = {0};
	struct stat status;

	if (directory_make(path, 0755) < 0 || stat(path, &status) < 0)
		return buffer_line(error, "cannot make the state directory %s: %m", path);
	directory_list(path, &names);
	if (geteuid() == 0 && status.st_uid == 0 &&
	    (names.count == 0 || (names.count == 1 && list_has(&names, "lost+found")) ||
	     list_has(&names, "init") || list_has(&names, "clustername")) &&
	    chown(path, account->uid, account->gid) < 0)
		return buffer_line(error, "cannot give %s to uid %u: %m", path, account->uid);
	return 0;
}

/* SlurmUser gets the notify socket, so that slurmctld can report that it is ready, and the log, so
 * that its prolog and epilog runners can write there. */
static int become_slurm_user(const struct conf *conf, const struct account *account,
			     struct buffer *error)
{
	const char *notify_socket = getenv("NOTIFY_SOCKET");

	statedir_make_parent(conf, "SlurmctldLogFile", account);
	if (notify_socket != NULL && (chown(notify_socket, account->uid, account->gid) < 0 ||
				      fchown(STDERR_FILENO, account->uid, account->gid) < 0))
		return buffer_line(error, "cannot give the notify socket to uid %u: %m",
				   account->uid);
	return account_become(account, error);
}

/* A reconfigure ends the scripts that still run. Before Slurm 26.05, slurmscriptd then detaches
 * threads that have exited, and crashes if glibc has unmapped their stacks; slurmctld waits for it
 * for ever. A cached stack stays mapped, but gives back its pages. The user's tunables win. */
static void keep_thread_stacks(void)
{
	const char *given = getenv("GLIBC_TUNABLES");
	AUTO_FREE char *tunables =
		string_format("glibc.pthread.stack_cache_size=0x1000000000%s%s",
			      given != NULL ? ":" : "", given != NULL ? given : "");

	setenv("GLIBC_TUNABLES", tunables, 1);
}

/* /run may outlast a container, whose config then says nothing about this one's. */
static int prepare_gate(const struct account *account, const char *name, struct buffer *error)
{
	AUTO_FREE char *program = program_find(name);

	if (program == NULL)
		return buffer_line(error, "there is no %s in PATH", name);
	if (!state_file_read(IN_RUN_DIR, GATE_USED_FILE, NULL))
		tree_remove(GATE_DIRECTORY);
	state_file_write_line(IN_RUN_DIR, GATE_USED_FILE, "", NULL);
	if (directory_make(GATE_DIRECTORY, 0700) < 0 ||
	    (geteuid() == 0 && chown(GATE_DIRECTORY, account->uid, account->gid) < 0) ||
	    link_replace(GATE_PROGRAM, program) < 0)
		return buffer_line(error, "cannot make " GATE_DIRECTORY ": %m");
	return 0;
}

static _Noreturn void enter_gate(char **argv)
{
	argv[0] = paths_installed(GATE_LINK);
	setenv(GATE_STARTING, "1", 1);
	program_exec(argv);
}

/* Two slurmctlds on one state would lose jobs, and so would a backup on an older config. */
static int prepare_state(const struct conf *conf, struct permission permission,
			 struct buffer *error)
{
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);
	AUTO_FREE char *followed = hook_beside(text_or(live, LIVE_CONF_DIR), STANDBY_FOLLOWED_NOTE);
	AUTO_FREE char *warning = string_format(
		"the state in %s is on no volume that lasts, so all jobs are forgotten when this "
		"container is replaced; mount one at /var/lib/slurm, and keep StateSaveLocation on "
		"it",
		statedir_path(conf));
	int code;

	/* Another controller has judged these files, and the state has moved on since. */
	if (file_exists(followed))
		unlink(GATE_LATEST);
	if (statedir_is_transient(statedir_path(conf)))
		init_client_warn("slurmctld", warning);
	if (!init_client_has_service(LOCK_SERVICE) && identity_controller_rank(conf) > 0) {
		buffer_line(error, "a backup controller needs the service " LOCK_SERVICE);
		return LAUNCH_EXIT_PERMANENT;
	}
	if (!permission.in_control)
		return 0;
	code = upgrade_prepare(conf, error);
	state_file_write_line(IN_RUN_DIR, STATEDIR_UNPROVEN_FILE, "", NULL);
	return code;
}

int slurm_start_controller(char **argv)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer error = {0};
	const struct permission permission = permission_await();
	struct account account;
	int code = 0;

	duplicate_jobid_note_start();
	keep_thread_stacks();
	if (conf_read_live(&conf, &error) == 0 && scripts_add_live_runners(&conf, &error) == 0 &&
	    account_find(conf_get(&conf, "SlurmUser"), &account, &error) == 0 &&
	    make_state_directory(statedir_path(&conf), &account, &error) == 0 &&
	    (code = prepare_state(&conf, permission, &error)) == 0 &&
	    slurm_key_prepare_daemon(&conf, "/run/slurmctld", &account, &error) == 0 &&
	    prepare_gate(&account, argv[0], &error) == 0 &&
	    become_slurm_user(&conf, &account, &error) == 0 && statedir_check(&conf, &error) == 0)
		enter_gate(argv);
	if (error.length > 0)
		fprintf(stderr, "%s\n", error.data);
	return code != 0 ? code : EXIT_FAILURE;
}

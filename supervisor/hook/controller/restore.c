/* `slurm-init restore`. The command only leaves a request on the volume and restarts slurmctld. The
 * start carries the request out, and does so again if it is cut short. */
#include "hook/controller/restore.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/backup.h"
#include "hook/common/commands.h"
#include "hook/common/gate_files.h"
#include "hook/common/init_client.h"
#include "hook/common/standby.h"
#include "hook/common/statedir.h"
#include "hook/controller/upgrade.h"
#include "hook/slurm/client/jobs.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"
#include "lib/protocol/launch.h"

/* On the volume: the backup to restore, and the last value of the variable that was acted on. */
#define REQUEST_FILE "restore"
#define RESTORED_FILE "restored"

/* A name may be given as a path. The caller frees it. */
static char *backup_name(const char *given)
{
	AUTO_LIST struct list parts = list_of(given, "/ \t\r\n");

	return string_copy(parts.count > 0 ? parts.items[parts.count - 1] : "");
}

static int check_backup(const char *name, struct buffer *error)
{
	AUTO_FREE char *path = backup_path(name);
	AUTO_LIST struct list names = {0};
	AUTO_FREE char *known = NULL;
	int saved = release_of_state(path), installed = release_of_installed();
	AUTO_FREE char *release = release_name(saved);

	backup_list(&names);
	known = list_join(&names, ", ");
	if (!list_has(&names, name))
		return buffer_line(error, "there is no backup %s; %s%s", name,
				   names.count > 0 ? "the backups are " : "none has been made",
				   known);
	if (access(path, R_OK | X_OK) < 0)
		return buffer_line(error, "cannot read %s as uid %u: %m", path, geteuid());
	if (saved == 0)
		return buffer_line(error, "the backup %s has no saved jobs or nodes", name);
	if (installed > 0 && saved > installed)
		return buffer_line(error,
				   "the backup %s was saved by Slurm %s, which is newer than "
				   "this container's",
				   name, release);
	return 0;
}

/* The value is remembered, so a variable that is left set does not undo every start. */
static int take_variable(struct buffer *error)
{
	AUTO_FREE char *name = backup_name(getenv(START_RESTORED));
	AUTO_FREE char *used = file_read_line_in(paths_store(), RESTORED_FILE);

	if (*name == '\0' || text_equal(name, used))
		return 0;
	if (check_backup(name, error) < 0)
		return LAUNCH_EXIT_PERMANENT;
	return state_file_write_line(ON_VOLUME, REQUEST_FILE, name, error) < 0 ||
	       state_file_write_line(ON_VOLUME, RESTORED_FILE, name, error) < 0;
}

int restore_if_asked(const char *state, struct buffer *error)
{
	int code = take_variable(error);
	AUTO_FREE char *name = file_read_line_in(paths_store(), REQUEST_FILE);
	AUTO_FREE char *path = backup_path(text_or(name, ""));
	AUTO_FREE char *warning = string_format(
		"the state is restored from the backup %s; jobs submitted since are forgotten, and "
		"those that have ended since may run again",
		text_or(name, ""));

	if (code != 0 || name == NULL)
		return code;
	if (check_backup(name, error) < 0) {
		state_file_remove(ON_VOLUME, REQUEST_FILE);
		return EXIT_FAILURE;
	}
	if (backup_move(state, "before-restore", error) < 0 ||
	    backup_copy_to(path, state, error) < 0)
		return EXIT_FAILURE;
	state_file_remove(ON_VOLUME, REQUEST_FILE);
	file_sync(paths_store());
	unlink(GATE_LATEST);
	init_client_warn("slurmctld", warning);
	return 0;
}

static int list_backups(void)
{
	AUTO_LIST struct list names = {0};

	backup_list(&names);
	FOR_EACH(const char, name, &names)
		puts(name);
	if (names.count == 0)
		log_info("there is no backup in %s/backups", paths_store());
	return EXIT_SUCCESS;
}

static int check_queue(struct buffer *error)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_JOBS struct jobs jobs = {0};
	AUTO_LIST struct list ids = {0};
	AUTO_FREE char *summary = NULL;

	if (conf_read_live(&conf, NULL) < 0 ||
	    endpoint_probe_controller(&conf, NULL) != SLURM_ANSWERED)
		return 0;
	if (jobs_query(&jobs, LIVE_CONF, NULL, NULL) != SLURM_ANSWERED)
		return buffer_line(error, "slurmctld cannot be asked for its jobs; use --force");
	for (size_t i = 0; i < jobs.count; i++)
		list_add(&ids, jobs.items[i].id);
	summary = list_summary(&ids);
	return ids.count == 0
		       ? 0
		       : buffer_line(error,
				     "a restore kills or forgets every job that the backup "
				     "lacks, and there are jobs: %s; use --force to do it anyway",
				     summary);
}

static int restore(const char *name, bool force, struct buffer *error)
{
	AUTO_FREE char *role = init_client_status_value("/role");

	if (!text_equal(role, CONTROLLER_ROLE))
		return buffer_line(error,
				   "restore works only in a running controller container; if that "
				   "does not stay up, start it with " START_RESTORED "=%s",
				   name);
	if (standby_refuse("restore", error) < 0 || check_backup(name, error) < 0 ||
	    (!force && check_queue(error) < 0) ||
	    state_file_write_line(ON_VOLUME, REQUEST_FILE, name, error) < 0)
		return -1;
	if (init_client_restart("slurmctld", error) == EXIT_SUCCESS)
		return 0;
	return buffer_line(error, "slurmctld has not started on the backup; see slurm-init status");
}

int restore_command(char **argv)
{
	const struct forwarded arguments = forward_parse(argv);
	AUTO_FREE char *name = backup_name(arguments.operand);
	AUTO_BUFFER struct buffer error = {0};

	if (arguments.operand == NULL)
		return list_backups();
	if (restore(name, arguments.force, &error) < 0) {
		log_error("%s", buffer_text(&error));
		return EXIT_FAILURE;
	}
	printf("slurmctld runs on the backup %s; the state from before is a backup too\n", name);
	return EXIT_SUCCESS;
}

/* What the service slurm-lock finds out in each of its turns. */
#include "hook/controller/lock/situation.h"

#include <fcntl.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/identity.h"
#include "hook/common/init_client.h"
#include "hook/common/slurm_key.h"
#include "hook/common/standby.h"
#include "hook/controller/lock/succession.h"
#include "hook/slurm/client/slurm_query.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/stage/store.h"

enum { ALIVE_MS = 5000 };

void situation_read_config(struct situation *situation)
{
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);
	AUTO_FREE char *keys = realpath(SLURM_KEY_DIRECTORY, NULL);
	AUTO_FREE char *links = string_format("%s %s", text_or(live, ""), text_or(keys, ""));
	AUTO_FILESET struct fileset files = {0};

	if (text_equal(links, situation->live_links))
		return;
	string_replace(&situation->live_links, links);
	conf_free(&situation->conf);
	conf_read(&situation->conf, text_or(live, LIVE_CONF_DIR), SLURM_CONF, NULL);
	situation->controllers = endpoint_list_controllers(&situation->conf);
	situation->rank = identity_controller_rank(&situation->conf);
	situation->slurmctld_timeout_s =
		keys_number(keys_value(&situation->conf, "SlurmctldTimeout"));
	situation->timeout_ms = succession_timeout_ms(situation->slurmctld_timeout_s);
	if (!situation_has_backups(situation))
		return;
	fileset_read(&files, text_or(live, LIVE_CONF_DIR));
	file_read(SLURM_KEY_FILE, &fileset_add(&files, SLURM_KEY_FILE)->content);
	fileset_digest(&files, false, situation->files);
}

/* As STORE_STAMP_NOTE has it. */
static char *read_stamp(enum store_slot slot)
{
	AUTO_FREE char *path = store_path(CONTROLLER_ROLE, "slurm", slot);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char stamp[DIGEST_SIZE - 1];

	if (fd < 0 || lseek(fd, -DIGEST_SIZE, SEEK_END) < 0 ||
	    read(fd, stamp, sizeof(stamp)) != (ssize_t)sizeof(stamp))
		return NULL;
	return string_copy_part(stamp, sizeof(stamp));
}

void situation_read_store(struct situation *situation)
{
	AUTO_FREE char *live = realpath(LIVE_CONF_DIR, NULL);
	AUTO_FREE char *generation = path_parent(text_or(live, LIVE_CONF_DIR));
	AUTO_FREE char *checked = path_join(generation, STANDBY_FOLLOWED_NOTE);
	AUTO_FREE char *reverted = path_join(generation, STANDBY_REVERTED_NOTE);

	free(situation->live_stamp);
	free(situation->latest_stamp);
	free(situation->fallback_stamp);
	situation->live_stamp = file_read_line_in(generation, STORE_STAMP_NOTE);
	situation->latest_stamp = read_stamp(STORE_LATEST);
	situation->fallback_stamp = read_stamp(STORE_FALLBACK);
	situation->is_checked = file_exists(checked);
	situation->is_reverted = file_exists(reverted);
}

void situation_read_daemon(struct situation *situation)
{
	struct json_object *status = init_client_status();
	const char *state = slurm_query_text(status, "/services/slurmctld/state");
	struct process process;

	/* An init that does not answer says nothing about slurmctld. */
	if (status == NULL)
		return;
	situation->pid = (pid_t)slurm_query_number(status, "/services/slurmctld/pid");
	situation->exited_cleanly =
		text_equal(slurm_query_text(status, "/services/slurmctld/exitCode"), "0");
	if (situation->pid <= 0)
		situation->daemon = text_equal(state, "stopped") || text_equal(state, "waiting")
					    ? DAEMON_STOPPED
					    : DAEMON_DOWN;
	else if (permission_is_asked_by(situation->pid))
		situation->daemon = DAEMON_ASKING;
	else if (process_read(situation->pid, &process) && process.state == 'T')
		situation->daemon = DAEMON_FROZEN;
	else
		situation->daemon = text_equal(state, "ready") ? DAEMON_READY : DAEMON_STARTING;
	json_object_put(status);
}

void watched_record_update(struct watched_record *watched, const struct buffer *record,
			   int64_t passed_ms)
{
	bool same = buffer_equal(&watched->record, record);

	watched->has_changed |= !same && watched->record.length > 0;
	watched->unchanged_ms = same ? watched->unchanged_ms + passed_ms : 0;
	buffer_copy(&watched->record, record);
}

void situation_read_others(struct situation *situation, const char *own_path, int64_t passed_ms)
{
	AUTO_FREE char *directory = path_parent(own_path);
	AUTO_LIST struct list names = {0};

	for (size_t i = 0; i < MOST_CONTROLLERS; i++)
		situation->others[i].unchanged_ms += passed_ms;
	directory_list(directory, &names);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *path = path_join(directory, name);
		AUTO_BUFFER struct buffer record = {0};
		int64_t rank;

		if (text_starts(name, CONTROLLER_ROLE "@") && !text_equal(path, own_path) &&
		    lock_is_held(path) && file_read(path, &record) == 0 &&
		    text_number(record_get(&record, "rank"), &rank) && rank < MOST_CONTROLLERS)
			watched_record_update(&situation->others[rank], &record, 0);
	}
}

bool situation_has_backups(const struct situation *situation)
{
	return situation->controllers.count > 1;
}

bool situation_daemon_runs(const struct situation *situation)
{
	return situation->daemon >= DAEMON_STARTING;
}

/* A server keeps the lock of a lost host for a while, so only a record that changes proves life. */
const struct buffer *situation_other(const struct situation *situation, size_t rank)
{
	const struct watched_record *other = &situation->others[rank];

	return other->has_changed && other->unchanged_ms < ALIVE_MS ? &other->record : NULL;
}

/* auth/slurm in this container. */
#include "hook/common/slurm_key.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/hook.h"
#include "hook/common/init_client.h"
#include "hook/slurm/client/endpoint.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

static bool names_plugin(const struct conf *conf, const char *key, const char *plugin)
{
	return text_same_word(path_name(keys_value(conf, key)), plugin);
}

bool slurm_key_is_used_by(const struct conf *conf)
{
	return names_plugin(conf, "AuthType", "slurm");
}

/* Only a slurm.conf has a ClusterName, and only its daemons make credentials for jobs. */
bool slurm_key_needs_munge(const struct conf *conf)
{
	return names_plugin(conf, "AuthType", "munge") ||
	       (conf_get(conf, "ClusterName") != NULL && names_plugin(conf, "CredType", "munge"));
}

static bool is_mounted(void)
{
	AUTO_FREE char *pattern = path_join(paths_config(), "slurm{,.d/*}/slurm.{key,jwks}");
	glob_t found = {0};
	bool matches = glob(pattern, GLOB_BRACE, NULL, &found) == 0;

	globfree(&found);
	return matches || file_exists(SLURM_KEY_FILE);
}

static bool read_or_empty(struct conf *conf, const char *directory)
{
	conf_free(conf);
	return conf_read(conf, directory, SLURMDBD_CONF, NULL) == 0;
}

bool slurm_key_find_conf(struct conf *conf)
{
	AUTO_FREE char *mount = path_join(paths_config(), "slurmdbd");

	if (read_or_empty(conf, SLURMDBD_CONF_DIR) ||
	    (endpoint_find_conf(conf) && conf_get(conf, "ClusterName") != NULL) ||
	    read_or_empty(conf, mount))
		return slurm_key_is_used_by(conf);
	conf_append(conf, SLURM_CONF, 0, is_mounted() ? "AuthType=auth/slurm" : "");
	return slurm_key_is_used_by(conf);
}

bool slurm_key_is_used(void)
{
	AUTO_CONF struct conf conf = {0};

	return file_exists(SLURM_KEY_FILE) && slurm_key_find_conf(&conf);
}

/* When Slurm 24.11 fetches its config, a slurm.jwks in /etc/slurm wins over the variable. Under the
 * other name it only tells Slurm's programs to use auth/slurm. */
void slurm_key_offer_to_daemon(void)
{
	if (!file_exists(SLURM_KEY_FILE))
		return;
	setenv("SLURM_SACK_JWKS", SLURM_KEY_FILE, 1);
	if (!file_exists(LIVE_CONF))
		rename(LIVE_CONF_DIR "/slurm.jwks", LIVE_CONF_DIR "/slurm.key");
}

int slurm_key_prepare_daemon(const struct conf *conf, const char *directory,
			     const struct account *account, struct buffer *error)
{
	if (!slurm_key_is_used_by(conf))
		return 0;
	slurm_key_offer_to_daemon();
	if (directory_make(directory, 0755) < 0 || chown(directory, account->uid, account->gid) < 0)
		return buffer_line(error, "cannot make %s for uid %u: %m", directory, account->uid);
	return 0;
}

void slurm_key_announce(struct buffer *position)
{
	AUTO_FREE char *live = realpath(SLURM_KEY_DIRECTORY, NULL);
	AUTO_FREE char *reached = live != NULL ? hook_beside(live, SLURM_KEY_REACHED_NOTE) : NULL;
	AUTO_FREE char *path = live != NULL ? hook_beside(live, SLURM_KEY_POSITION_NOTE) : NULL;

	if (live != NULL && file_exists(reached))
		file_read(path, position);
}

void slurm_key_describe(struct buffer *record)
{
	AUTO_BUFFER struct buffer position = {0};

	slurm_key_announce(&position);
	record_put(record, "key", record_get(&position, "key"));
	record_put(record, "key-stage", record_get(&position, "key-stage"));
}

/* A container that has started in the middle of a change has only the new key, and goes back. */
bool slurm_key_aim_at(const struct buffer *position)
{
	int64_t stage = record_get_number(position, "key-stage");
	AUTO_BUFFER struct buffer own = {0};
	AUTO_BUFFER struct buffer goal = {0};

	slurm_key_announce(&own);
	if (own.length == 0 || !text_equal(record_get(&own, "key"), record_get(position, "key")) ||
	    stage < STAGE_ADDED || stage > STAGE_ALONE ||
	    stage == record_get_number(&own, "key-stage"))
		return false;
	record_put(&goal, "key", record_get(position, "key"));
	record_put_number(&goal, "key-stage", stage);
	record_put(&goal, "key-old", record_get(position, "key-old"));
	return state_file_write(IN_RUN_DIR, SLURM_KEY_GOAL_FILE, &goal, NULL) == 0;
}

void slurm_key_follow(const struct buffer *position)
{
	AUTO_BUFFER struct buffer reply = {0};

	if (slurm_key_aim_at(position))
		init_client_command("apply", SLURM_KEY_WATCH, SLURM_KEY_WATCH, &reply);
}

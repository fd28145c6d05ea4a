/* auth/slurm in this container: whether it is in use, where its keys are, and how far a new key has
 * got. docs/features/auth-slurm.md describes the stages. */
#pragma once

#include "hook/slurm/conf/conf.h"
#include "lib/base/account.h"
#include "lib/protocol/check.h"

#define SLURM_KEY_WATCH "slurm-key"
#define SLURM_KEY_DIRECTORY "/run/config/slurm-key"
#define SLURM_KEY_FILE SLURM_KEY_DIRECTORY "/slurm.jwks"

enum key_stage {
	STAGE_ADDED = 1, /* the new key verifies, and the old one signs */
	STAGE_SWITCHED,	 /* the other way round */
	STAGE_ALONE,	 /* the old key is dropped */
};

/* A position is a record: the name of the mounted `key`, its `key-stage`, and before the last stage
 * `key-old`, which is the old keys encrypted for the new one. */
#define SLURM_KEY_POSITION_NOTE GENERATION_NOTES "/position"
/* It is beside that once the daemons run on the generation. */
#define SLURM_KEY_REACHED_NOTE GENERATION_NOTES "/reached"
/* IN_RUN_DIR: the position that the next check is to go to. */
#define SLURM_KEY_GOAL_FILE "slurm-key-goal"

/* `conf` may also be a slurmdbd.conf. */
bool slurm_key_is_used_by(const struct conf *conf);
bool slurm_key_needs_munge(const struct conf *conf);
/* Reads the config that says how this container authenticates, and returns whether that is by
 * auth/slurm. With no config yet, a mounted key means that it is, as it does to Slurm. */
bool slurm_key_find_conf(struct conf *conf);
bool slurm_key_is_used(void);

/* Has the daemon that this process becomes read its keys from SLURM_KEY_FILE. */
void slurm_key_offer_to_daemon(void);
/* The same if `conf` uses them. It also makes the directory for the daemon's socket. */
int slurm_key_prepare_daemon(const struct conf *conf, const char *directory,
			     const struct account *account, struct buffer *error);

/* Adds the position that the daemons here have reached, if they have. */
void slurm_key_announce(struct buffer *position);
/* The same without the old keys. */
void slurm_key_describe(struct buffer *record);
/* Whether a position is about the key that is mounted here, and is the one to go to. If so, it
 * becomes the goal. */
bool slurm_key_aim_at(const struct buffer *position);
/* Goes to the controller's position, and waits for that. */
void slurm_key_follow(const struct buffer *position);

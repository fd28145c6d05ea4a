/* The contract between the init and a watch's commands. docs/features/changes.md describes it. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* A check's exit code. Any other means rejected. */
enum verdict {
	VERDICT_APPLY = 0,
	VERDICT_REJECT = 1,
	VERDICT_RESTART = 10,
	VERDICT_NO_ACTION = 11,
	VERDICT_HOLD = 75,
};

static inline bool verdict_accepts(int code)
{
	return code == VERDICT_APPLY || code == VERDICT_RESTART || code == VERDICT_NO_ACTION;
}

/* With this, `run` or `verify` refuses a change. Any other failure is retried. */
enum { EXIT_REFUSED = 65 };

/* A check's output may end with lines that start with this. */
#define WARNING_PREFIX "warning: "

/* The warnings at the end of a check's output, or NULL. `output` may be NULL. */
static inline const char *verdict_warnings(const char *output)
{
	const char *later = output != NULL ? strstr(output, "\n" WARNING_PREFIX) : NULL;

	if (output != NULL && strncmp(output, WARNING_PREFIX, strlen(WARNING_PREFIX)) == 0)
		return output;
	return later != NULL ? later + 1 : NULL;
}

#define ENV_CANDIDATE "CANDIDATE"
#define ENV_CURRENT "CURRENT" /* empty if nothing is in use yet */
#define ENV_ROLE "SLURM_INIT_ROLE"
#define ENV_WATCH "SLURM_INIT_WATCH" /* the watch, or layer, that changed */
/* These are "1" or not set. */
#define ENV_FORCE "SLURM_INIT_FORCE"
#define ENV_PUSH "SLURM_INIT_PUSH"
#define ENV_OFFLINE "SLURM_INIT_OFFLINE"
#define ENV_DRY_RUN "SLURM_INIT_DRY_RUN"
#define ENV_TIMED_OUT "SLURM_INIT_TIMED_OUT" /* for `verify`: the services have not answered */

/* A generation is a directory of these. $CANDIDATE and $CURRENT name its GENERATION_FILES. */
#define GENERATION_FILES "files"   /* what goes live; the check may rewrite it */
#define GENERATION_SOURCE "source" /* source/WATCH: each layer's files as they were mounted */
#define GENERATION_NOTES "notes"   /* the check's own, stored with the generation */
/* Files that go live at boot in place of secret ones, which are not stored. */
#define GENERATION_REDACTED GENERATION_NOTES "/stand-ins"
/* In source/WATCH, as JSON by dotted path. No mounted file can have such a name. */
#define SETTINGS_FILE "..settings"
/* In source/WATCH: the digest of the rest. */
#define DIGEST_FILE "..digest"

/* What this container itself must have for a config to work in it. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hook/check/cgroup_check.h"
#include "hook/check/trial/preload.h"
#include "hook/check/trial/trial_config.h"
#include "hook/common/identity.h"
#include "hook/common/slurm_key.h"
#include "hook/common/statedir.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"

enum { SLURMD_TIMEOUT_MS = 15000 };

/* access() alone would pass a directory. */
static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return access(path, X_OK);
	errno = EISDIR;
	return -1;
}

/* A path that is relative or under /etc/slurm is one of the candidate's own files. The controller
 * sends only the relative ones, and they are unpacked where nothing may be executable. A container
 * with its own copy checks the others when that copy arrives. */
static int check_program(const struct review *review, const char *given)
{
	bool is_live = text_starts(given, LIVE_CONF_DIR "/");
	AUTO_FREE char *own = review_locate(review, given);

	if (!review->received)
		return check_executable(own);
	if (*given != '/')
		return access(own, F_OK);
	return is_live && file_exists(LIVE_CONF) ? 0 : check_executable(given);
}

/* Slurm expands a pattern, and takes one that matches nothing. */
static void check_programs(const struct review *review, const char *key, const char *harm,
			   struct buffer *findings)
{
	const struct conf *conf = &review->next.conf;

	for (size_t i = 0; i < conf->count; i++) {
		const char *given = conf_line_get(&conf->lines[i], key);

		if (given != NULL && strpbrk(given, "*?[") == NULL &&
		    check_program(review, given) < 0)
			conf_say(&conf->lines[i], findings, "%s %s cannot be run here (%m), %s",
				 key, given, harm);
	}
}

/* Whether the setting names a JWT key, and every such file is here. */
static bool has_jwt_keys(const struct review *review, const char *setting)
{
	static const char *const options[] = {"jwt_key", "jwks"};
	size_t named = 0, found = 0;

	for (size_t i = 0; i < COUNT_OF(options); i++) {
		AUTO_FREE char *path = conf_get_option(&review->next.conf, setting, options[i]);

		named += path != NULL;
		found += path != NULL && file_exists(path);
	}
	return named > 0 && found == named;
}

/* slurmd loads all this only after it has reported a good start, and `slurmd -G` never does. */
static void check_http_auth(const struct review *review)
{
	static const char *const settings[] = {"SlurmdHttpAuthParameters", "AuthAltParameters"};
	const struct conf *conf = &review->next.conf;
	const struct conf_line *line = keys_line(conf, settings[0]);

	if (*text_or(conf_get(conf, settings[0]), "") == '\0')
		return;
	if (!plugins_has(conf, "auth/jwt")) {
		conf_say(line, &review->hook->rejections,
			 "%s needs the plugin auth/jwt, which is not here, so slurmd would end",
			 settings[0]);
		return;
	}
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if (!has_jwt_keys(review, settings[i]))
			conf_say(line, &review->hook->rejections,
				 "with %s, slurmd would end unless %s has a jwt_key or jwks that "
				 "is here",
				 settings[0], settings[i]);
}

static int run_slurmd(const struct review *review, const struct config *config, const char *name,
		      const char *node, struct buffer *output)
{
	const char *argv[] = {
		"slurmd", "-G", "-N", node, identity_node(&config->nodes) == NULL ? "-Z" : NULL,
		NULL};
	AUTO_FREE char *directory = path_join(review->scratch, name);
	AUTO_FREE char *preload = paths_installed(PRELOAD_LIBRARY); /* in place of munged */
	AUTO_LIST struct list settings = {0};

	if (trial_config_write(review, config, TRIAL_CONFIG_SLURMD, directory) < 0 ||
	    cgroup_check_disable(directory) < 0)
		return CHILD_CANNOT_RUN;
	list_adopt(&settings, string_format("SLURM_CONF=%s/" SLURM_CONF, directory));
	list_adopt(&settings, string_format("LD_PRELOAD=%s", preload));
	return child_run(argv, &settings, SLURMD_TIMEOUT_MS, output);
}

/* `slurmd -G` loads cgroup.conf and gres.conf as the daemon would, and then exits. */
static void ask_slurmd(struct review *review, const char *node)
{
	AUTO_BUFFER struct buffer output = {0};
	int code = run_slurmd(review, &review->next, "next", node, &output);

	if (code == 0)
		return;
	if (code < 0 || code == CHILD_CANNOT_RUN ||
	    (review->has_now && run_slurmd(review, &review->now, "now", node, NULL) != 0)) {
		buffer_line(&review->hook->warnings, "slurmd's own check was inconclusive");
		return;
	}
	trial_config_explain(review, buffer_text(&output), &review->hook->rejections);
	if (review->hook->rejections.length == 0)
		buffer_line(&review->hook->rejections, "slurmd does not start on it: %.500s",
			    buffer_text(&output));
}

static void check_node(struct review *review)
{
	static const char *const keys[] = {"Prolog", "Epilog", "TaskProlog"};
	struct buffer *rejections = &review->hook->rejections;
	AUTO_FREE char *name = identity_name(&review->next.nodes);

	/* The controller's rehearsal shows whether there is room for a dynamic node. */
	if (!review->received &&
	    identity_check_node(&review->next.conf, &review->next.nodes, rejections) < 0)
		return;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		check_programs(review, keys[i], "so jobs would fail and the node drain",
			       rejections);
	check_programs(review, "TaskEpilog", "so it would fail for every task",
		       &review->hook->warnings);
	gres_check_devices(&review->next.gres, name, rejections);
	gpu_detection_check(review, name);
	cgroup_check(review, "");
	check_http_auth(review);
	node_fit_check(review);
	if (rejections->length == 0 && (!review->has_now || review->needs_rehearsal))
		ask_slurmd(review, name);
}

static void check_cli_filter(const struct review *review)
{
	const struct conf_line *line = conf_find(&review->next.conf, "CliFilterPlugins");
	AUTO_FREE char *script = path_join(review->next.directory, "cli_filter.lua");

	if (line != NULL && strstr(conf_line_get(line, "CliFilterPlugins"), "lua") != NULL &&
	    conf_get(&review->next.conf, "CliFilterParameters") == NULL && !file_exists(script))
		conf_say(line, &review->hook->rejections,
			 "there is no cli_filter.lua, so every submission would fail");
}

static void warn_of_node_programs(const struct review *review)
{
	check_programs(review, "Prolog", "and will drain any node that lacks it too",
		       &review->hook->warnings);
	check_programs(review, "Epilog", "and will drain any node that lacks it too",
		       &review->hook->warnings);
}

static void check_controller(struct review *review)
{
	struct hook *hook = review->hook;
	const struct conf *conf = &review->next.conf;
	bool moves = review->has_now &&
		     strcmp(statedir_path(conf), statedir_path(&review->now.conf)) != 0;

	identity_check_controller(conf, &hook->rejections);
	check_programs(review, "PrologSlurmctld", "so no job would start", &hook->rejections);
	check_programs(review, "EpilogSlurmctld", "so it would fail for every job",
		       &hook->rejections);
	/* Unless the edit has named another directory, it is the volume that needs correcting. */
	statedir_check(conf, moves ? &hook->rejections : &hook->holds);
}

/* At boot the daemons wait for the keys, whose own watches say what is missing. */
static void check_keys(const struct review *review)
{
	const struct conf *conf = &review->next.conf;
	const struct conf_line *line = keys_line(conf, "AuthType");
	struct buffer *holds = &review->hook->holds;

	if (!review->has_now)
		return;
	if (slurm_key_is_used_by(conf) && !file_exists(SLURM_KEY_FILE))
		conf_say(line, holds,
			 "auth/slurm needs a slurm.key or a slurm.jwks in /config/slurm");
	if (slurm_key_needs_munge(conf) && !slurm_key_needs_munge(&review->now.conf) &&
	    !file_exists("/etc/munge/munge.key"))
		conf_say(line, holds, "munge needs a munge.key in /config/munge");
	if (!slurm_key_is_used_by(conf) && conf_value_contains(conf, "CredType", "slurm"))
		conf_say(keys_line(conf, "CredType"), holds,
			 "cred/slurm needs AuthType=auth/slurm");
}

void local_check(struct review *review)
{
	if (review->hook->offline) {
		warn_of_node_programs(review);
		return;
	}
	if (!hook_is_role(review->hook, "rest")) {
		plugins_check_plugstack(review);
		check_keys(review);
	}
	if (hook_is_role(review->hook, "compute") || hook_is_role(review->hook, "login"))
		check_cli_filter(review);
	if (hook_is_role(review->hook, "compute"))
		check_node(review);
	if (hook_is_role(review->hook, "controller"))
		check_controller(review);
}

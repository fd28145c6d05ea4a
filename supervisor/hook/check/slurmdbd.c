/* The check of the slurmdbd watch, and whether slurmdbd answers. Its conf holds a password, so no
 * finding quotes a line. */
#include <string.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/identity.h"
#include "hook/common/jwt.h"
#include "hook/common/settings.h"
#include "hook/common/slurm_key.h"
#include "hook/common/verify.h"
#include "hook/slurm/client/accounting.h"
#include "hook/slurm/client/parse.h"
#include "lib/base/child.h"
#include "lib/base/files.h"

enum { PARSE_TIMEOUT_MS = 10000 };

static int probe(struct buffer *error)
{
	AUTO_CONF struct conf conf = {0};
	struct endpoint slurmdbd;

	if (conf_read(&conf, SLURMDBD_CONF_DIR, SLURMDBD_CONF, error) < 0)
		return -1;
	slurmdbd = endpoint_make(NULL, conf_get(&conf, "DbdPort"), ACCOUNTING_PORT);
	/* slurmdbd listens only once it has its database. */
	if (endpoint_probe(&slurmdbd) != SLURM_ANSWERED ||
	    !accounting_ping(SLURMDBD_CONF_DIR "/slurm.conf"))
		return buffer_line(error, "slurmdbd does not answer, or has no database");
	return 0;
}

static int check_lines(const struct conf *conf, struct buffer *error)
{
	for (size_t i = 0; i < conf->count; i++) {
		const struct conf_line *line = &conf->lines[i];

		if (line->rest != NULL ||
		    (conf_line_get(line, "StoragePass") != NULL &&
		     strcasecmp(line->pairs[line->count - 1].key, "StoragePass") != 0))
			return conf_say(
				line, error,
				"expected Key=Value; put a value with spaces in double quotes");
	}
	return 0;
}

/* slurmdbd would insist that SlurmUser owns the copy. Offline, the archive's paths need not exist.
 */
static void render_copy(const struct conf *conf, bool offline, struct buffer *text)
{
	for (const struct conf_line *line = conf->lines; line < conf->lines + conf->count; line++) {
		for (const struct pair *pair = line->pairs; pair < line->pairs + line->count;
		     pair++)
			if (strcasecmp(pair->key, "SlurmUser") != 0 &&
			    strcasecmp(pair->key, "StoragePass") != 0 &&
			    !(offline && (strcasecmp(pair->key, "ArchiveDir") == 0 ||
					  strcasecmp(pair->key, "ArchiveScript") == 0)))
				conf_render_pair(pair, text);
		conf_render_line_ends(line, text);
	}
}

/* slurmdbd reads its conf before its options, so -V is a check. */
static int ask_slurmdbd(struct hook *hook, const struct conf *conf)
{
	const char *argv[] = {"slurmdbd", "-V", NULL};
	AUTO_FREE char *scratch = hook_beside(hook->candidate, "scratch");
	AUTO_FREE char *path = path_join(scratch, SLURMDBD_CONF);
	AUTO_LIST struct list settings = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer output = {0};
	int code = 0;

	render_copy(conf, hook->offline, &text);
	if (hook->offline)
		buffer_printf(&text, "ArchiveDir=%s\n", scratch);
	list_adopt(&settings, string_format("SLURM_CONF=%s/slurm.conf", scratch));
	if (directory_make(scratch, 0700) < 0 || file_write(path, text.data, text.length, 0600) < 0)
		buffer_line(&hook->rejections, "cannot write " SLURMDBD_CONF ": %m");
	else
		code = child_run(argv, &settings, PARSE_TIMEOUT_MS, &output);
	tree_remove(scratch);
	if (code == 0 || code == CHILD_CANNOT_RUN)
		return 0;
	parse_translate((const struct conf *[]){conf, NULL}, buffer_text(&output),
			&hook->rejections);
	return hook->rejections.length > 0
		       ? -1
		       : buffer_line(&hook->rejections, "slurmdbd cannot read " SLURMDBD_CONF);
}

static void check_host(struct hook *hook, const struct conf *conf)
{
	const char *host = conf_get(conf, "DbdHost");

	if (!hook->offline && host != NULL && !identity_is_this_host(host))
		conf_say(conf_find(conf, "DbdHost"), &hook->rejections,
			 "DbdHost is %s, but this container's hostname is %s; change one, or use "
			 "localhost",
			 host, identity_host());
}

/* sacctmgr needs a slurm.conf, and slurmdbd polls for its own conf beside that. */
static void write_live_files(struct hook *hook, struct conf *conf)
{
	const char *port = conf_get(conf, "DbdPort");
	AUTO_BUFFER struct buffer text = {0};

	buffer_printf(&text,
		      "ClusterName=none\nSlurmUser=slurm\nSlurmctldHost="
		      "localhost\nAccountingStorageType=accounting_storage/slurmdbd\n"
		      "AccountingStorageHost=localhost\nAccountingStoragePort=%s\n",
		      port != NULL ? port : ACCOUNTING_PORT);
	if (slurm_key_is_used_by(conf))
		buffer_add(&text, "AuthType=auth/slurm\nCredType=cred/slurm\n");
	hook_write(hook, "slurm.conf", text.data, 0600);
	if (conf_get(conf, "SlurmUser") == NULL)
		conf_append(conf, SLURMDBD_CONF, 0, "SlurmUser=slurm");
	if (conf_get(conf, "PidFile") == NULL)
		conf_append(conf, SLURMDBD_CONF, 0, "PidFile=/run/slurmdbd/slurmdbd.pid");
	buffer_truncate(&text, 0);
	conf_render(conf, &text);
	hook_write(hook, SLURMDBD_CONF, text.data, 0600);
}

static void judge(struct hook *hook, const char *sources)
{
	AUTO_SETTINGS struct settings settings = settings_load(sources);
	const char *extra = settings.slurmdbd_extra;
	AUTO_CONF struct conf conf = {0};
	const char *user;

	if (conf_read(&conf, sources, SLURMDBD_CONF, &hook->rejections) < 0)
		return;
	conf_append(&conf, "slurmdbdExtraConfig", 1, extra != NULL ? extra : "");
	/* It does not start unless it can write there, which by default is /tmp. */
	if (conf_get(&conf, "ArchiveDir") == NULL && access("/tmp", W_OK) < 0)
		conf_append(&conf, SLURMDBD_CONF, 0, "ArchiveDir=/run");
	if (check_lines(&conf, &hook->rejections) < 0 ||
	    jwt_render(hook, &conf, SLURMDBD_CONF_DIR) < 0 || ask_slurmdbd(hook, &conf) < 0)
		return;
	user = conf_get(&conf, "SlurmUser");
	if (user != NULL && strcmp(user, "slurm") != 0)
		conf_say(conf_find(&conf, "SlurmUser"), &hook->rejections,
			 "slurmdbd runs as slurm here; set SlurmUser=slurm");
	check_host(hook, &conf);
	jwt_require_key(hook, &conf, SLURMDBD_CONF_DIR);
	write_live_files(hook, &conf);
	verify_prepare(hook, probe);
}

int slurmdbd_check(char **argv)
{
	AUTO_FREE char *sources = NULL;
	AUTO_FREE char *path = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	sources = hook_sources(hook.candidate, "slurmdbd");
	path = path_join(sources, SLURMDBD_CONF);
	if (file_exists(path))
		judge(&hook, sources);
	else if (!hook.offline)
		buffer_line(hook.current != NULL ? &hook.rejections : &hook.holds,
			    "there is no " SLURMDBD_CONF " in /config/slurmdbd");
	return hook_conclude(&hook);
}

int slurmdbd_start(char **argv)
{
	AUTO_CONF struct conf conf = {0};

	if (conf_read(&conf, SLURMDBD_CONF_DIR, SLURMDBD_CONF, NULL) == 0 &&
	    slurm_key_is_used_by(&conf))
		slurm_key_offer_to_daemon();
	program_exec(argv);
}

int slurmdbd_ready(char **argv)
{
	(void)argv;
	return probe_command(probe);
}

int slurmdbd_verify(char **argv)
{
	(void)argv;
	return verify_command(probe);
}

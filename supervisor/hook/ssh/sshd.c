/* sshd: the ssh watch's check, which writes its config, and the commands that its service runs. */
#include "hook/ssh/sshd.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/settings.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"

#define SSHD_DIR "/run/config/ssh"
#define SSHD_MAIN_FILE "main_config"
#define SETTING_FILE "sshdConfig"

enum { SSHD_TIMEOUT_MS = 15000, KEYGEN_TIMEOUT_MS = 30000 };

/* sshd takes the first value of an option, so these defaults come after the user's files. */
static const char defaults[] = "PasswordAuthentication no\n"
			       "KbdInteractiveAuthentication no\n"
			       "PermitRootLogin no\n"
			       "UsePAM yes\n"
			       "PrintMotd no\n"
			       "PidFile none\n"
			       "AcceptEnv LANG LC_*\n"
			       "AuthorizedKeysCommand /usr/bin/slurm-init-hook authorized-keys %u\n"
			       "AuthorizedKeysCommandUser nobody\n"
			       "Subsystem sftp internal-sftp\n";

struct sshd_settings {
	char *login_config, *compute_config;
	bool enabled;
};

#define AT(member) .offset = offsetof(struct sshd_settings, member)
static const struct field fields[] = {
	{"login.sshdConfig", FIELD_TEXT, AT(login_config)},
	{"compute.sshdConfig", FIELD_TEXT, AT(compute_config)},
	{"compute.ssh.enabled", FIELD_BOOL, AT(enabled)},
};
const struct table sshd_settings_table = TABLE_OF(struct sshd_settings, fields, NULL);

/* Replicas may share the volume. Each makes its key in a directory of its own, and the first to
 * link() it into place wins. */
static int make_key(const char *directory, const char *type, const char *path, struct buffer *error)
{
	AUTO_FREE char *scratch = path_join(directory, "draft.XXXXXX");
	AUTO_FREE char *draft = mkdtemp(scratch) != NULL ? path_join(scratch, "key") : NULL;
	const char *argv[] = {"ssh-keygen", "-q", "-t", type,  "-N", "",
			      "-C",	    "",	  "-f", draft, NULL};
	AUTO_BUFFER struct buffer output = {0};
	int result = 0;

	if (draft == NULL)
		return buffer_line(error, "cannot write to %s: %m", directory);
	if (child_run(argv, NULL, KEYGEN_TIMEOUT_MS, &output) != 0)
		result = buffer_line(error, "cannot make a host key: %s", buffer_text(&output));
	else if (file_sync(draft) < 0 || (link(draft, path) < 0 && errno != EEXIST))
		result = buffer_line(error, "cannot keep the host key as %s: %m", path);
	tree_remove(scratch);
	return result;
}

/* Generates the host keys that are missing, and adds the paths of all of them. They are kept on the
 * volume. Without a volume they go to the run directory, and `notes` gets a warning. */
static int provide_host_keys(struct list *paths, struct buffer *notes, struct buffer *error)
{
	static const char *const types[] = {"ed25519", "ecdsa"};
	AUTO_FREE char *directory = volume_path("ssh");

	if (volume_prepare(NULL) < 0 || directory_make(directory, 0700) < 0) {
		free(directory);
		directory = path_join(paths_runtime(), "ssh");
		directory_make(directory, 0700);
		buffer_line(notes,
			    "the host keys change at each start; to keep them, mount a volume at "
			    "/var/lib/slurm or keys at /config/ssh");
	}
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		AUTO_FREE char *path = string_format("%s/ssh_host_%s_key", directory, types[i]);

		if (!file_exists(path) && make_key(directory, types[i], path, error) < 0)
			return -1;
		/* Kubernetes' fsGroup makes the key group-readable, and sshd then refuses it. */
		chmod(path, 0600);
		list_add(paths, path);
	}
	return 0;
}

static int write_normalised(const struct hook *hook, const char *name, struct buffer *text)
{
	AUTO_FREE char *path = path_join(hook->candidate, name);

	text_normalise(text);
	buffer_trim_end(text);
	buffer_add(text, "\n");
	return file_write(path, text->data, text->length, 0600);
}

static void collect_parts(struct hook *hook, const char *setting, const struct list *names,
			  struct list *configs, struct list *keys)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, setting != NULL ? setting : "");
	if (setting != NULL && write_normalised(hook, SETTING_FILE, &text) == 0)
		list_add(configs, SETTING_FILE);
	FOR_EACH(const char, name, names) {
		bool is_key = fnmatch("ssh_host_*_key", name, FNM_PATHNAME) == 0;
		bool is_config = strcmp(name, "sshd_config") == 0 || text_ends(name, ".conf");

		buffer_truncate(&text, 0);
		if ((!is_key && !is_config) || text_starts(name, "authorized_keys/") ||
		    file_read_in(hook->candidate, name, &text) < 0)
			continue;
		if (strpbrk(name, "\"\\*?[\n") != NULL || write_normalised(hook, name, &text) < 0)
			buffer_line(&hook->rejections,
				    "cannot use the file %s; give it a plain name", name);
		list_add(is_key ? keys : configs, name);
	}
}

/* A Match block ends with the file that it is in, so each part is included, not pasted. The parts
 * and the mounted keys are relative to `directory`, and a generated key's path is absolute. */
static int write_main(const struct list *configs, const struct list *keys, const char *directory,
		      const char *path)
{
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < configs->count; i++)
		buffer_printf(&text, "Include \"%s/%s\"\n", directory, configs->items[i]);
	for (size_t i = 0; i < keys->count; i++)
		if (strchr(keys->items[i], '/') != NULL)
			buffer_printf(&text, "HostKey \"%s\"\n", keys->items[i]);
		else
			buffer_printf(&text, "HostKey \"%s/%s\"\n", directory, keys->items[i]);
	buffer_add(&text, defaults);
	return file_write(path, text.data, text.length, 0644);
}

/* sshd only warns about a host key that it cannot load. That is rejected here, since clients would
 * be offered a different key. */
static void test_config(struct hook *hook, const char *path)
{
	AUTO_FREE char *program = program_find("sshd");
	const char *argv[] = {program, hook->offline ? "-G" : "-t", "-f", path, NULL};
	AUTO_BUFFER struct buffer output = {0};
	int code;

	if (program == NULL) {
		buffer_line(&hook->notes,
			    "not checked, as there is no sshd here; the login image has one");
		return;
	}
	directory_make("/run/sshd", 0755);
	code = child_run(argv, NULL, SSHD_TIMEOUT_MS, &output);
	buffer_remove(&output, "\r");
	if (hook->offline && strstr(buffer_text(&output), "option -- G") != NULL)
		buffer_line(&hook->notes, "not checked, as that takes OpenSSH 9.3 or later");
	else if (code < 0)
		buffer_line(&hook->holds,
			    "sshd -t timed out or was killed; it will be tried again");
	else if (code != 0 || strstr(buffer_text(&output), "Unable to load host key") != NULL)
		buffer_line(&hook->rejections, "%s",
			    output.length > 0 ? output.data : "sshd -t failed");
}

/* The container's environment does not reach a session by itself. Only Slurm's own settings and the
 * locale are passed on, since the rest may hold secrets. */
static void write_environment(const struct hook *hook)
{
	AUTO_FREE char *path = path_join(hook->candidate, "environment");
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list prefixes =
		list_of("SLURM_ SBATCH_ SALLOC_ SRUN_ SQUEUE_ SINFO_ SACCT_ TZ= LANG= LC_", " ");

	file_read(path, &text);
	text_normalise(&text);
	for (char **variable = environ; *variable != NULL; variable++)
		FOR_EACH(const char, prefix, &prefixes)
			if (text_starts(*variable, prefix) &&
			    !text_starts(*variable, "SLURM_INIT_") &&
			    !text_starts(*variable, "SLURM_JWT=") &&
			    strpbrk(*variable, "\n#\\") == NULL)
				buffer_line(&text, "%s", *variable);
	buffer_add(&text, "\n");
	file_write(path, text.data, text.length, 0644);
}

static void render(struct hook *hook, const char *setting, const struct list *names)
{
	AUTO_FREE char *path = path_join(hook->candidate, SSHD_MAIN_FILE);
	AUTO_LIST struct list configs = {0};
	AUTO_LIST struct list keys = {0};

	collect_parts(hook, setting, names, &configs, &keys);
	if (keys.count == 0 && !hook->offline)
		provide_host_keys(&keys, &hook->notes, &hook->rejections);
	if (hook->rejections.length == 0 && write_main(&configs, &keys, hook->candidate, path) == 0)
		test_config(hook, path);
	if (write_main(&configs, &keys, SSHD_DIR, path) < 0)
		buffer_line(&hook->rejections, "cannot write " SSHD_MAIN_FILE ": %m");
	write_environment(hook);
}

int sshd_check(char **argv)
{
	AUTO_FREE char *sources = NULL;
	struct sshd_settings settings = {0};
	AUTO_LIST struct list names = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	sources = hook_sources(hook.candidate, "ssh");
	tree_list(hook.candidate, &names);
	settings.enabled = names.count > 0 || hook_is_role(&hook, "login");
	settings_read(sources, &sshd_settings_table, &settings, NULL);
	if (!settings.enabled)
		hook_turn_off(&hook, NULL);
	else if (geteuid() != 0 && !hook.offline)
		hook_turn_off(&hook, "sshd needs root, so there are no ssh logins");
	else
		render(&hook,
		       hook_is_role(&hook, "login") ? settings.login_config
						    : settings.compute_config,
		       &names);
	decode_free(&sshd_settings_table, &settings);
	return hook_conclude(&hook);
}

/* Restores the generated host keys, unless keys are mounted. A stored config goes live without a
 * check, and the volume's fsGroup may have changed the modes of the keys that it names. */
int sshd_prepare(char **argv)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer messages = {0};
	AUTO_LIST struct list paths = {0};

	(void)argv;
	directory_make("/run/sshd", 0755);
	file_read(SSHD_DIR "/" SSHD_MAIN_FILE, &text);
	if (strstr(buffer_text(&text), "HostKey \"" SSHD_DIR) != NULL ||
	    provide_host_keys(&paths, &messages, &messages) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", messages.data);
	return EXIT_FAILURE;
}

/* sshd's AuthorizedKeysCommand. AuthorizedKeysFile would not do, because sshd refuses a file below
 * a directory that others may write to, such as an emptyDir at /run. */
int sshd_authorized_keys(char **argv)
{
	const char *from_directory[] = {"sss_ssh_authorizedkeys", "--", argv[1], NULL};
	AUTO_BUFFER struct buffer keys = {0};

	if (argv[1] == NULL || strchr(argv[1], '/') != NULL)
		return EXIT_FAILURE;
	file_read_in(SSHD_DIR "/authorized_keys", argv[1], &keys);
	text_normalise(&keys);
	puts(buffer_text(&keys));
	fflush(stdout);
	if (file_exists("/var/lib/sss/pipes/ssh"))
		program_run((char *const *)from_directory);
	return EXIT_SUCCESS;
}

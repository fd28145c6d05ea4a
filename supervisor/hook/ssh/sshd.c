/* sshd: the ssh watch's check, which writes its config, and the commands that its service runs. */
#include "hook/ssh/sshd.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/settings.h"
#include "hook/ssh/host_keys.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define SSHD_DIR "/run/config/ssh"
#define SSHD_MAIN_FILE "main_config"
#define SETTING_FILE "sshdConfig"

enum { SSHD_TIMEOUT_MS = 15000 };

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

struct parts {
	struct list configs;	    /* relative to the directory of the config */
	struct list mounted_keys;   /* relative to the directory of the config */
	struct list generated_keys; /* absolute paths */
};

static int write_normalised(const struct hook *hook, const char *name, struct buffer *text)
{
	AUTO_FREE char *path = path_join(hook->candidate, name);

	text_normalise(text);
	buffer_trim_end(text);
	buffer_add(text, "\n");
	return file_write(path, text->data, text->length, 0600);
}

static void collect_parts(struct hook *hook, const char *setting, const struct list *names,
			  struct parts *parts)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, setting != NULL ? setting : "");
	if (setting != NULL && write_normalised(hook, SETTING_FILE, &text) == 0)
		list_add(&parts->configs, SETTING_FILE);
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];
		bool is_key = fnmatch("ssh_host_*_key", name, FNM_PATHNAME) == 0;
		bool is_config = strcmp(name, "sshd_config") == 0 || text_ends(name, ".conf");
		AUTO_FREE char *path = path_join(hook->candidate, name);

		buffer_truncate(&text, 0);
		if ((!is_key && !is_config) || text_starts(name, "authorized_keys/") ||
		    file_read(path, &text) < 0)
			continue;
		if (strpbrk(name, "\"\\*?[\n") != NULL || write_normalised(hook, name, &text) < 0)
			buffer_line(&hook->rejections,
				    "cannot use the file %s; give it a plain name", name);
		list_add(is_key ? &parts->mounted_keys : &parts->configs, name);
	}
}

/* A Match block ends with the file that it is in, so each part is included, not pasted. */
static int write_main(const struct parts *parts, const char *directory, const char *path)
{
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < parts->configs.count; i++)
		buffer_printf(&text, "Include \"%s/%s\"\n", directory, parts->configs.items[i]);
	for (size_t i = 0; i < parts->mounted_keys.count; i++)
		buffer_printf(&text, "HostKey \"%s/%s\"\n", directory,
			      parts->mounted_keys.items[i]);
	for (size_t i = 0; i < parts->generated_keys.count; i++)
		buffer_printf(&text, "HostKey \"%s\"\n", parts->generated_keys.items[i]);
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
	if (code < 0)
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
	AUTO_LIST struct list prefixes = {0};

	list_split(&prefixes, "SLURM_ SBATCH_ SALLOC_ SRUN_ SQUEUE_ SINFO_ SACCT_ TZ= LANG= LC_",
		   " ");
	file_read(path, &text);
	text_normalise(&text);
	for (char **variable = environ; *variable != NULL; variable++)
		for (size_t i = 0; i < prefixes.count; i++)
			if (text_starts(*variable, prefixes.items[i]) &&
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
	struct parts parts = {0};

	collect_parts(hook, setting, names, &parts);
	if (parts.mounted_keys.count == 0 && !hook->offline)
		host_keys_provide(&parts.generated_keys, &hook->notes, &hook->rejections);
	if (hook->rejections.length == 0 && write_main(&parts, hook->candidate, path) == 0)
		test_config(hook, path);
	if (write_main(&parts, SSHD_DIR, path) < 0)
		buffer_line(&hook->rejections, "cannot write " SSHD_MAIN_FILE ": %m");
	write_environment(hook);
	list_free(&parts.configs);
	list_free(&parts.mounted_keys);
	list_free(&parts.generated_keys);
}

int sshd_check(char **argv)
{
	AUTO_FREE char *sources = NULL;
	AUTO_BUFFER struct buffer already_rejected = {0};
	struct sshd_settings settings = {0};
	AUTO_LIST struct list names = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	sources = hook_sources(hook.candidate, "ssh");
	tree_list(hook.candidate, &names);
	settings.enabled = names.count > 0 || hook_is_role(&hook, "login");
	settings_read(sources, &sshd_settings_table, &settings, &already_rejected);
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
	    host_keys_provide(&paths, &messages, &messages) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", messages.data);
	return EXIT_FAILURE;
}

/* sshd's AuthorizedKeysCommand. AuthorizedKeysFile would not do, because sshd refuses a file below
 * a directory that others may write to, such as an emptyDir at /run. */
int sshd_authorized_keys(char **argv)
{
	const char *from_directory[] = {"sss_ssh_authorizedkeys", "--", argv[1], NULL};
	AUTO_FREE char *path =
		argv[1] != NULL ? path_join(SSHD_DIR "/authorized_keys", argv[1]) : NULL;
	AUTO_BUFFER struct buffer keys = {0};

	if (path == NULL || strchr(argv[1], '/') != NULL)
		return EXIT_FAILURE;
	file_read(path, &keys);
	text_normalise(&keys);
	puts(buffer_text(&keys));
	fflush(stdout);
	if (file_exists("/var/lib/sss/pipes/ssh"))
		program_run((char *const *)from_directory);
	return EXIT_SUCCESS;
}

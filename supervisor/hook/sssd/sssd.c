/* sssd: the commands that its service runs, and the sssd watch's check. The check builds one
 * sssd.conf from the mounted files and the settings, and validates it. `sssctl config-check` is not
 * used: it accepts a bad URI, CA or schema, and rejects harmless options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/settings.h"
#include "hook/common/verify.h"
#include "hook/sssd/directory.h"
#include "hook/sssd/ini.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"

#define SSSD_STATE "/var/lib/sss"
#define MAIN_FILE "sssd.conf"
#define SSSD_CANARY_FILE "canaries" /* the users who must resolve, one to a line */

enum { LOOKUP_TIMEOUT_MS = 8000 };

static int probe(struct buffer *error)
{
	AUTO_CLOSE int pipe = socket_connect(SSSD_STATE "/pipes/nss", SOCK_STREAM);
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list canaries = {0};
	AUTO_LIST struct list settings = {0};

	if (pipe < 0)
		return buffer_line(error, "sssd is not listening");
	/* The memory cache would answer even with sssd gone. */
	list_add(&settings, "SSS_NSS_USE_MEMCACHE=NO");
	file_read(SSSD_DIR "/" SSSD_CANARY_FILE, &text);
	list_split(&canaries, buffer_text(&text), "\n");
	FOR_EACH(const char, canary, &canaries) {
		const char *argv[] = {"getent", "-s", "sss", "--", "passwd", canary, NULL};

		if (child_run(argv, &settings, LOOKUP_TIMEOUT_MS, NULL) != 0)
			return buffer_line(error, "the canary user %s does not resolve", canary);
	}
	return 0;
}

/* sssd would resolve the canary from its cache even with a wrong password, so a new config starts
 * with an empty cache. After a crash the cache is kept, in case the LDAP server is unreachable. */
static void clear_cache_on_new_files(void)
{
	AUTO_FREE char *note = path_join(paths_runtime(), "sssd-generation");
	AUTO_FREE char *last = file_read_line(note);
	AUTO_FREE char *generation = realpath(SSSD_DIR, NULL);
	AUTO_LIST struct list names = {0};

	if (generation == NULL || text_equal(last, generation))
		return;
	directory_list(SSSD_STATE "/db", &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(SSSD_STATE "/db", names.items[i]);

		if (text_ends(path, ".ldb"))
			unlink(path);
	}
	file_write_text(note, generation, 0644);
}

int sssd_prepare(char **argv)
{
	static const struct {
		const char *path;
		mode_t mode;
	} directories[] = {
		{SSSD_STATE "/db", 0700},      {SSSD_STATE "/mc", 0755},
		{SSSD_STATE "/pipes", 0755},   {SSSD_STATE "/pipes/private", 0750},
		{SSSD_STATE "/pubconf", 0755}, {"/run/sssd", 0755},
	};

	(void)argv;
	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		if (directory_make(directories[i].path, directories[i].mode) < 0 ||
		    access(directories[i].path, W_OK) < 0) {
			fprintf(stderr,
				"cannot write to %s: %m; mount an emptyDir at " SSSD_STATE "\n",
				directories[i].path);
			return EXIT_FAILURE;
		}
	}
	/* If a stale PID file names any live process, sssd exits, with code 0. */
	unlink("/run/sssd.pid");
	unlink("/run/sssd/sssd.pid");
	clear_cache_on_new_files();
	return EXIT_SUCCESS;
}

int sssd_ready(char **argv)
{
	(void)argv;
	return probe_command(probe);
}

int sssd_verify(char **argv)
{
	(void)argv;
	return verify_command(probe);
}

static int parse_file(struct hook *hook, const char *name, struct ini *ini)
{
	AUTO_FREE char *path = path_join(hook->candidate, name);
	AUTO_BUFFER struct buffer text = {0};

	if (file_read(path, &text) < 0)
		return buffer_line(&hook->rejections, "cannot read %s: %m", name);
	if (strlen(buffer_text(&text)) != text.length)
		return buffer_line(&hook->rejections,
				   "%s: has NUL bytes, as UTF-16 does; save it as UTF-8", name);
	unlink(path);
	text_normalise(&text);
	return ini_parse(ini, name, buffer_text(&text), &hook->rejections);
}

/* Whether a file is a part of sssd.conf. A password file is not, even if it is named *.conf. */
static bool is_snippet(const struct directory_settings *settings, const char *name)
{
	FOR_EACH(const struct directory, directory, &settings->directories) {
		const char *key = directory->user.existing_secret_file;

		if (directory->user.existing_secret != NULL &&
		    text_equal(name, key != NULL ? key : DEFAULT_PASSWORD_FILE))
			return false;
	}
	return text_ends(name, ".conf") && strcmp(name, MAIN_FILE) != 0 &&
	       (strchr(name, '/') == NULL || text_starts(name, "conf.d/"));
}

static void check_entry(struct hook *hook, const struct ini_entry *entry)
{
	static const char *const path_keys[] = {"ldap_tls_cacert", "ldap_tls_cert", "ldap_tls_key"};
	static const char *const schemas[] = {"rfc2307", "rfc2307bis", "ipa", "ad"};
	bool known = false;

	for (size_t i = 0; i < COUNT_OF(schemas); i++)
		known |= strcasecmp(entry->value, schemas[i]) == 0;
	if (strcmp(entry->key, "ldap_schema") == 0 && !known)
		buffer_line(&hook->rejections,
			    "%s: ldap_schema must be rfc2307 (for POSIX), rfc2307bis, ipa or ad",
			    entry->place);
	if ((strcmp(entry->key, "ldap_uri") == 0 || strcmp(entry->key, "ldap_backup_uri") == 0) &&
	    !ini_is_ldap_uri(entry->value))
		buffer_line(&hook->rejections,
			    "%s: %s must be like ldap://host or ldaps://host:636", entry->place,
			    entry->key);
	for (size_t i = 0; i < COUNT_OF(path_keys); i++) {
		bool ours = text_starts(entry->value, SSSD_DIR "/");
		AUTO_FREE char *path =
			ours ? path_join(hook->candidate, entry->value + strlen(SSSD_DIR "/"))
			     : NULL;

		if (strcmp(entry->key, path_keys[i]) == 0 && !hook->offline &&
		    !file_exists(ours ? path : entry->value))
			buffer_line(&hook->rejections, "%s: %s names %s, which is not there",
				    entry->place, entry->key, entry->value);
	}
}

/* Checks the enabled domains, and shortens their offline_timeout unless the user has set it. By
 * default, sssd stays offline for a minute or more after its server is back. */
static void check_domains(struct hook *hook, struct ini *ini)
{
	AUTO_LIST struct list names = list_of(ini_get(ini, "sssd", "domains"), ", \t");

	for (size_t i = 0; i < ini->count; i++)
		if (text_starts(ini->entries[i].section, "domain/") &&
		    strcmp(ini->entries[i].key, "enabled") == 0 &&
		    strcasecmp(ini->entries[i].value, "true") == 0)
			list_add_once(&names, ini->entries[i].section + strlen("domain/"));
	if (names.count == 0)
		buffer_line(&hook->rejections,
			    MAIN_FILE ": no domain is enabled; list one in domains under [sssd]");
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *section = string_format("domain/%s", names.items[i]);
		AUTO_FREE char *quick =
			string_format("[%s]\noffline_timeout = 2\noffline_timeout_max = "
				      "2\noffline_timeout_random_offset = 0\n",
				      section);

		if (ini_get(ini, section, "id_provider") == NULL)
			buffer_line(&hook->rejections,
				    MAIN_FILE ": [%s] is missing, or has no id_provider", section);
		if (ini_get(ini, section, "offline_timeout") == NULL)
			ini_parse(ini, MAIN_FILE, quick, &hook->rejections);
	}
}

static void assemble(struct hook *hook, struct directory_settings *settings,
		     const struct list *names)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_INI struct ini ini = {0};
	AUTO_FREE char *canaries = NULL;
	AUTO_FREE char *snippets = path_join(hook->candidate, "conf.d"); /* sssd warns if missing */

	if (directory_any_enabled(settings)) {
		directory_render(settings, hook->candidate, &text, &settings->canaries,
				 &hook->holds);
		ini_parse(&ini, DIRECTORY_SETTING, text.data, &hook->rejections);
	} else {
		parse_file(hook, MAIN_FILE, &ini);
	}
	for (size_t i = 0; i < names->count; i++)
		if (is_snippet(settings, names->items[i]))
			parse_file(hook, names->items[i], &ini);
	if (hook->rejections.length > 0)
		return;
	for (size_t i = 0; i < ini.count; i++)
		if (ini_get(&ini, ini.entries[i].section, ini.entries[i].key) ==
		    ini.entries[i].value)
			check_entry(hook, &ini.entries[i]);
	check_domains(hook, &ini);
	buffer_truncate(&text, 0);
	ini_render(&ini, &text);
	hook_write(hook, MAIN_FILE, buffer_text(&text), 0600);
	directory_make(snippets, 0711);
	canaries = list_join(&settings->canaries, "\n");
	hook_write(hook, SSSD_CANARY_FILE, canaries, 0600);
	/* An offline check often runs on a repository, which has no Secrets, so it only notes. */
	if (hook->offline && hook->holds.length > 0) {
		buffer_line(&hook->notes, "%s", hook->holds.data);
		buffer_free(&hook->holds);
	}
}

int sssd_check(char **argv)
{
	struct directory_settings settings;
	AUTO_FREE char *sources = NULL;
	AUTO_LIST struct list names = {0};
	struct hook hook;
	bool mounted;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	sources = hook_sources(hook.candidate, "sssd");
	tree_list(hook.candidate, &names);
	mounted = list_has(&names, MAIN_FILE);
	settings_read(sources, &directory_settings_table, &settings, &hook.rejections);
	if (mounted && directory_any_enabled(&settings)) {
		buffer_line(&hook.rejections,
			    "there is both a mounted " MAIN_FILE
			    " and an enabled directory in " DIRECTORY_SETTING "; keep one");
	} else if (!mounted && !directory_any_enabled(&settings)) {
		hook_turn_off(&hook, names.count + settings.directories.count > 0
					     ? "there is no " MAIN_FILE
					       ", and no directory has enabled: true"
					     : NULL);
	} else if (geteuid() != 0 && !hook.offline) {
		hook_turn_off(&hook, "sssd needs root; run it in a sidecar, with --only sssd");
	} else {
		assemble(&hook, &settings, &names);
		verify_prepare(&hook, probe);
	}
	decode_free(&directory_settings_table, &settings);
	return hook_conclude(&hook);
}

/* The check of the sudo watch, which writes the sudoers file for directoryService.sudoGroups. */
int sudo_check(char **argv)
{
	AUTO_FREE char *sources = NULL;
	struct directory_settings settings;
	AUTO_BUFFER struct buffer text = {0};
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	sources = hook_sources(hook.candidate, "sudo");
	settings_read(sources, &directory_settings_table, &settings, NULL);
	/* directory_validate() has rejected any name that could end the quotes. NOPASSWD is needed
	 * because users who log in with a key have no password. */
	FOR_EACH(const char, group, &settings.sudo_groups)
		buffer_printf(&text, "\"%%%s\" ALL=(ALL:ALL) NOPASSWD: ALL\n", group);
	if (settings.sudo_groups.count > 0)
		hook_write(&hook, "sudoers", text.data, 0440);
	decode_free(&directory_settings_table, &settings);
	return hook_conclude(&hook);
}

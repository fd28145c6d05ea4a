/* The check of the sssd watch: makes one sssd.conf of what is mounted and what is set, and judges
 * it. `sssctl config-check` would pass a bad URI, CA or schema, and fail harmless options. */
#include <string.h>
#include <unistd.h>

#include "hook/commands.h"
#include "hook/common/settings.h"
#include "hook/sssd/directory.h"
#include "hook/sssd/ini.h"
#include "hook/sssd/sssd.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define MAIN_FILE "sssd.conf"

static int parse_file(const struct hook *hook, const char *name, struct ini *ini,
		      struct buffer *error)
{
	AUTO_FREE char *path = path_join(hook->candidate, name);
	AUTO_BUFFER struct buffer text = {0};

	if (file_read(path, &text) < 0)
		return buffer_line(error, "cannot read %s: %m", name);
	unlink(path);
	text_normalise(&text);
	return ini_parse(ini, name, buffer_text(&text), error);
}

/* A Secret's key may end in .conf and yet hold a bare password. */
static bool is_snippet(const struct directory_settings *settings, const char *name)
{
	for (size_t i = 0; i < settings->directories.count; i++) {
		const struct directory *directory = settings->directories.items[i];
		const char *key = directory->user.existing_secret_file;

		if (directory->user.existing_secret != NULL &&
		    text_equal(name, key != NULL ? key : USUAL_PASSWORD_FILE))
			return false;
	}
	return text_ends(name, ".conf") && strcmp(name, MAIN_FILE) != 0 &&
	       (strchr(name, '/') == NULL || text_starts(name, "conf.d/"));
}

static void check_entry(struct hook *hook, const struct ini_entry *entry)
{
	static const char *const path_keys[] = {"ldap_tls_cacert", "ldap_tls_cert", "ldap_tls_key"};
	AUTO_LIST struct list schemas = {0};
	bool known = false;

	list_split(&schemas, "rfc2307 rfc2307bis ipa ad", " ");
	for (size_t i = 0; i < schemas.count; i++)
		known |= strcasecmp(entry->value, schemas.items[i]) == 0;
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

/* Left alone, sssd stays offline for a minute or more after its server is back. */
static void check_domains(struct hook *hook, struct ini *ini)
{
	const char *listed = ini_get(ini, "sssd", "domains");
	AUTO_LIST struct list names = {0};

	list_split(&names, listed != NULL ? listed : "", ", \t");
	for (size_t i = 0; i < ini->count; i++)
		if (text_starts(ini->entries[i].section, "domain/") &&
		    strcmp(ini->entries[i].key, "enabled") == 0 &&
		    strcasecmp(ini->entries[i].value, "true") == 0)
			list_add_once(&names, ini->entries[i].section + strlen("domain/"));
	if (names.count == 0)
		buffer_line(&hook->rejections,
			    MAIN_FILE ": no domain is on; list one in domains under [sssd]");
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
	AUTO_FREE char *snippets = path_join(hook->candidate, "conf.d"); /* or sssd complains */

	if (directory_any_enabled(settings)) {
		directory_render(settings, hook->candidate, &text, &settings->canaries,
				 &hook->holds);
		ini_parse(&ini, DIRECTORY_SETTING, text.data, &hook->rejections);
	} else {
		parse_file(hook, MAIN_FILE, &ini, &hook->rejections);
	}
	for (size_t i = 0; i < names->count; i++)
		if (is_snippet(settings, names->items[i]))
			parse_file(hook, names->items[i], &ini, &hook->rejections);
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
	/* Secrets are not in a repository, so their absence is no fault of the tree. */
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
		verify_prepare(&hook, sssd_probe);
	}
	decode_free(&directory_settings_table, &settings);
	return hook_conclude(&hook);
}

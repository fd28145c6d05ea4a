/* From the directoryService settings to sssd.conf. Every value is a single line, and sssd's format
 * has no escapes or comments within one, so each stays one value. */
#include <string.h>

#include "hook/sssd/directory.h"
#include "hook/sssd/ini.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define SYSTEM_CA "/etc/ssl/certs/ca-certificates.crt"

static const char *const schema_names[] = {"ad", "rfc2307", "rfc2307", "rfc2307bis", "ipa"};

static void put(struct buffer *text, const char *key, const char *value)
{
	if (value != NULL)
		buffer_printf(text, "%s = %s\n", key, value);
}

static const char *or_else(const char *value, const char *otherwise)
{
	return value != NULL ? value : otherwise;
}

/* A Secret is mounted as a directory with its name, or merged into the mount. Gives the path
 * relative to the mount, which the caller frees, or NULL. */
static char *find_in_secret(const char *files, const char *secret, const char *key)
{
	AUTO_FREE char *relative = path_join(or_else(secret, ""), key);
	AUTO_FREE char *nested = path_join(files, relative);
	AUTO_FREE char *merged = path_join(files, key);

	return string_copy(file_exists(nested) ? relative : file_exists(merged) ? key : NULL);
}

static char *need_from_secret(const char *files, const char *secret, const char *key,
			      struct buffer *missing)
{
	char *relative = find_in_secret(files, secret, key);

	if (relative == NULL)
		buffer_line(missing, "there is no %s; mount the Secret %s at /config/sssd/%s", key,
			    secret, secret);
	return relative;
}

static void put_path(struct buffer *text, const char *key, const char *relative)
{
	if (relative != NULL)
		buffer_printf(text, "%s = " SSSD_DIR "/%s\n", key, relative);
}

static void put_tls(const struct directory *directory, const char *files, struct buffer *text,
		    struct buffer *missing)
{
	const char *secret = directory->certificate;
	AUTO_FREE char *authority = find_in_secret(files, secret, "ca.crt");
	AUTO_FREE char *certificate =
		secret != NULL ? need_from_secret(files, secret, "tls.crt", missing) : NULL;
	AUTO_FREE char *key =
		secret != NULL ? need_from_secret(files, secret, "tls.key", missing) : NULL;

	put(text, "ldap_id_use_start_tls", directory->start_tls ? "true" : "false");
	put(text, "ldap_tls_cacert", authority == NULL ? SYSTEM_CA : NULL);
	put_path(text, "ldap_tls_cacert", authority);
	put_path(text, "ldap_tls_cert", certificate);
	put_path(text, "ldap_tls_key", key);
}

/* The Secret holds a snippet of sssd.conf, or just the password. */
static void put_password(const struct directory *directory, const char *files, struct buffer *text,
			 struct buffer *missing)
{
	const struct directory_user *user = &directory->user;
	const char *name = or_else(user->existing_secret_file, USUAL_PASSWORD_FILE);
	AUTO_FREE char *relative =
		user->existing_secret != NULL
			? need_from_secret(files, user->existing_secret, name, missing)
			: NULL;
	AUTO_FREE char *path = relative != NULL ? path_join(files, relative) : NULL;
	AUTO_FREE char *section = string_format("domain/%s", directory->entry.name);
	AUTO_BUFFER struct buffer content = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	AUTO_INI struct ini snippet = {0};

	if (path == NULL || file_read(path, &content) < 0) {
		put(text, "ldap_default_authtok", user->password);
		return;
	}
	text_normalise(&content);
	buffer_trim_end(&content);
	if (strchr(buffer_text(&content), '\n') == NULL &&
	    strstr(buffer_text(&content), "ldap_default_authtok") == NULL) {
		put(text, "ldap_default_authtok", buffer_text(&content));
		return;
	}
	if (ini_parse(&snippet, relative, content.data, &ignored) < 0 ||
	    ini_get(&snippet, section, "ldap_default_authtok") == NULL)
		buffer_line(missing, "%s has no ldap_default_authtok under [%s]", relative,
			    section);
	for (size_t i = 0; i < snippet.count; i++)
		if (strcmp(snippet.entries[i].section, section) == 0)
			put(text, snippet.entries[i].key, snippet.entries[i].value);
}

/* additionalConfig comes last, and of two lines with one key sssd takes the later. */
static void put_domain(const struct directory *directory, bool primary, const char *files,
		       struct buffer *text, struct buffer *missing)
{
	put(text, "id_provider", "ldap");
	put(text, "auth_provider", "ldap");
	put(text, "ldap_uri", directory->uri);
	put(text, "ldap_schema", schema_names[directory->schema]);
	put(text, "ldap_referrals", "false");
	put(text, "ldap_search_base", directory->user.search_base);
	put(text, "ldap_group_search_base", directory->user.group_search_base);
	put(text, "ldap_default_bind_dn", directory->user.bind_dn);
	put_password(directory, files, text, missing);
	put_tls(directory, files, text, missing);
	put(text, "use_fully_qualified_names", primary ? "false" : "true");
	put(text, "ignore_group_members", directory->ignore_group_members ? "true" : "false");
	put(text, "default_shell", or_else(directory->default_shell, "/bin/bash"));
	put(text, "fallback_homedir", or_else(directory->fallback_home, "/home/%u"));
	put(text, "override_homedir", directory->override_home);
	put(text, "ldap_user_uid_number", directory->uid_attribute);
	put(text, "ldap_user_gid_number", directory->gid_attribute);
	put(text, "ldap_user_name", or_else(directory->override_user_name, directory->user_name));
	put(text, "ldap_group_name", directory->group_name);
	put(text, "ldap_user_object_class", directory->user_class);
	put(text, "ldap_group_object_class", directory->group_class);
	put(text, "ldap_user_ssh_public_key", "sshPublicKey");
	/* Active Directory has no uids unless someone has put them into attributes. */
	put(text, "ldap_id_mapping",
	    directory->schema == 0 && directory->uid_attribute == NULL ? "true" : NULL);
	buffer_printf(text, "%s\n", or_else(directory->additional, ""));
}

/* Users of the primary directory go by their bare names: the one named default, or else the first.
 */
static const struct directory *find_primary(const struct directory_settings *settings,
					    struct list *names)
{
	const struct directory *primary = NULL;

	for (size_t i = 0; i < settings->directories.count; i++) {
		const struct directory *directory = settings->directories.items[i];

		if (!directory->enabled)
			continue;
		list_add(names, directory->entry.name);
		if (primary == NULL || strcmp(directory->entry.name, "default") == 0)
			primary = directory;
	}
	return primary;
}

void directory_render(const struct directory_settings *settings, const char *files,
		      struct buffer *text, struct list *canaries, struct buffer *missing)
{
	AUTO_LIST struct list names = {0};
	const struct directory *primary = find_primary(settings, &names);
	AUTO_FREE char *domains = list_join(&names, ", ");
	AUTO_FREE char *debug =
		string_format("debug_level = %s\n", or_else(settings->debug_level, "0x0070"));

	buffer_printf(text, "[sssd]\nservices = nss, pam, ssh\ndomains = %s\n%s", domains, debug);
	buffer_printf(text, "\n[nss]\nentry_negative_timeout = %jd\n%s",
		      (intmax_t)settings->negative_cache_s, debug);
	buffer_printf(text, "\n[pam]\n%s\n[ssh]\n%s", debug, debug);
	for (size_t i = 0; i < names.count; i++) {
		const struct directory *directory =
			entries_find(&settings->directories, names.items[i]);
		const char *canary = directory->user.canary;

		buffer_printf(text, "\n[domain/%s]\n%s", names.items[i], debug);
		put_domain(directory, directory == primary, files, text, missing);
		if (canary != NULL && directory != primary && strchr(canary, '@') == NULL)
			list_adopt(canaries, string_format("%s@%s", canary, names.items[i]));
		else if (canary != NULL)
			list_add(canaries, canary);
	}
}

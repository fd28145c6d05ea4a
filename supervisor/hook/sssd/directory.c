/* The directoryService settings: their keys, their validation, and the sssd.conf that they give.
 * Every value is one line, and sssd.conf has no escapes or trailing comments, so a value can be
 * written out as it is. */
#include "hook/sssd/directory.h"

#include <stdlib.h>
#include <string.h>

#include "hook/sssd/ini.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define SYSTEM_CA "/etc/ssl/certs/ca-certificates.crt"

#define USER(member) .offset = offsetof(struct directory_user, member)
static const struct field user_fields[] = {
	{"bindDn", FIELD_LINE, USER(bind_dn)},
	{"password", FIELD_LINE, USER(password)},
	{"existingSecret", FIELD_LINE, USER(existing_secret)},
	{"existingSecretFileName", FIELD_LINE, USER(existing_secret_file)},
	{"searchBase", FIELD_LINE, USER(search_base)},
	{"groupSearchBase", FIELD_LINE, USER(group_search_base)},
	{"canary", FIELD_LINE, USER(canary)},
};
static const struct table user_table = TABLE_OF(struct directory_user, user_fields, NULL);

#define DIRECTORY(member) .offset = offsetof(struct directory, member)
static const char *const schemas[] = {"AD", "POSIX", "rfc2307", "rfc2307bis", "IPA", NULL};
static const struct field directory_fields[] = {
	{"enabled", FIELD_BOOL, DIRECTORY(enabled)},
	{"ldapUri", FIELD_LINE, DIRECTORY(uri)},
	{"schema", FIELD_CHOICE, DIRECTORY(schema), .choices = schemas},
	{"startTLS", FIELD_BOOL, DIRECTORY(start_tls)},
	{"ldapsCert", FIELD_LINE, DIRECTORY(certificate)},
	{"user", FIELD_STRUCT, DIRECTORY(user), .table = &user_table},
	{"defaultShell", FIELD_LINE, DIRECTORY(default_shell)},
	{"fallbackHomeDir", FIELD_LINE, DIRECTORY(fallback_home)},
	{"overrideHomeDir", FIELD_LINE, DIRECTORY(override_home)},
	{"overrideUidAttr", FIELD_LINE, DIRECTORY(uid_attribute)},
	{"overrideGidAttr", FIELD_LINE, DIRECTORY(gid_attribute)},
	{"overrideUserNameAttr", FIELD_LINE, DIRECTORY(override_user_name)},
	{"userNameAttr", FIELD_LINE, DIRECTORY(user_name)},
	{"groupNameAttr", FIELD_LINE, DIRECTORY(group_name)},
	{"userObjectClass", FIELD_LINE, DIRECTORY(user_class)},
	{"groupObjectClass", FIELD_LINE, DIRECTORY(group_class)},
	{"ignoreGroupMembers", FIELD_BOOL, DIRECTORY(ignore_group_members)},
	{"additionalConfig", FIELD_TEXT, DIRECTORY(additional)},
};
static char default_name[] = "default";
static const struct directory directory_defaults = {.entry.name = default_name,
						    .ignore_group_members = true};
static const struct table directory_table =
	TABLE_OF(struct directory, directory_fields, &directory_defaults);

#define SETTING(member) .offset = offsetof(struct directory_settings, member)
static const struct field settings_fields[] = {
	{"directories", FIELD_ENTRIES, SETTING(directories), .table = &directory_table},
	{"debugLevel", FIELD_LINE, SETTING(debug_level)},
	{"negativeCacheTimeout", FIELD_NUMBER, SETTING(negative_cache_s)},
	{"watchInterval", FIELD_NUMBER, SETTING(watch_interval_s)},
	{"sudoGroups", FIELD_LIST, SETTING(sudo_groups)},
	{"canary", FIELD_LIST, SETTING(canaries)},
};
static const struct table section_table =
	TABLE_OF(struct directory_settings, settings_fields, NULL);
static const struct field top_fields[] = {
	{DIRECTORY_SETTING, FIELD_STRUCT, .table = &section_table}};
static const struct directory_settings defaults = {.negative_cache_s = 600};
const struct table directory_settings_table =
	TABLE_OF(struct directory_settings, top_fields, &defaults);

/* The name becomes a section's name in sssd.conf, or a part of a path. */
static bool is_plain_name(const char *name)
{
	return name == NULL || (*name != '\0' && *name != '.' && text_is_made_of(name, "._-"));
}

static int validate_additional(const struct directory *directory, struct buffer *error)
{
	AUTO_INI struct ini ini = {0};
	AUTO_BUFFER struct buffer why = {0};
	AUTO_FREE char *text = string_format("[domain]\n%s", directory->additional);

	if (ini_parse(&ini, "additionalConfig", text, &why) == 0 && ini.sections == 1)
		return 0;
	return yaml_error(entry_place(&directory->entry, "additionalConfig"), error,
			  "additionalConfig takes only lines of key = value, for this one domain");
}

static int validate_directory(const struct directory *directory, struct buffer *error)
{
	const struct entry *entry = &directory->entry;

	if (!is_plain_name(entry->name) || !is_plain_name(directory->certificate) ||
	    !is_plain_name(directory->user.existing_secret) ||
	    !is_plain_name(directory->user.existing_secret_file))
		return yaml_error(entry->key, error,
				  "the names of a directory and its Secrets take letters, digits, "
				  "'.', '_' and '-'");
	if (!directory->enabled)
		return 0;
	if (directory->uri == NULL || !ini_is_ldap_uri(directory->uri))
		return yaml_error(entry_place(entry, "ldapUri"), error,
				  "%s: ldapUri must be like ldap://host or ldaps://host:636",
				  entry->name);
	return directory->additional != NULL ? validate_additional(directory, error) : 0;
}

int directory_validate(const struct directory_settings *settings, const struct yaml_node *document,
		       struct buffer *error)
{
	const struct yaml_node *node = yaml_get(document, DIRECTORY_SETTING);
	char *end = NULL;

	if (settings->debug_level != NULL &&
	    (strtol(settings->debug_level, &end, 0) < 0 || *end != '\0'))
		return yaml_error(yaml_get(node, "debugLevel"), error,
				  "debugLevel must be a number, such as 6 or 0x01F0");
	FOR_EACH(const char, group, &settings->sudo_groups)
		if (*group == '\0' || strchr("#:%+", *group) != NULL ||
		    strpbrk(group, "\"\\\r\n") != NULL)
			return yaml_error(yaml_get(node, "sudoGroups"), error,
					  "a sudo group is a plain name on one line, with no quote "
					  "or backslash");
	for (size_t i = 0; i < settings->directories.count; i++)
		if (validate_directory(settings->directories.items[i], error) < 0)
			return -1;
	return 0;
}

bool directory_any_enabled(const struct directory_settings *settings)
{
	for (size_t i = 0; i < settings->directories.count; i++)
		if (((const struct directory *)settings->directories.items[i])->enabled)
			return true;
	return false;
}

static const char *const schema_names[] = {"ad", "rfc2307", "rfc2307", "rfc2307bis", "ipa"};

static void put(struct buffer *text, const char *key, const char *value)
{
	if (value != NULL)
		buffer_printf(text, "%s = %s\n", key, value);
}

/* Finds a Secret's key, in a directory named after the Secret or at the top of the mount. Returns
 * the path relative to the mount, which the caller frees, or NULL. */
static char *find_in_secret(const char *files, const char *secret, const char *key)
{
	AUTO_FREE char *relative = path_join(text_or(secret, ""), key);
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
	const char *name = text_or(user->existing_secret_file, DEFAULT_PASSWORD_FILE);
	AUTO_FREE char *relative =
		user->existing_secret != NULL
			? need_from_secret(files, user->existing_secret, name, missing)
			: NULL;
	AUTO_FREE char *path = relative != NULL ? path_join(files, relative) : NULL;
	AUTO_FREE char *section = string_format("domain/%s", directory->entry.name);
	AUTO_BUFFER struct buffer content = {0};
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
	if (ini_parse(&snippet, relative, content.data, NULL) < 0 ||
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
	put(text, "default_shell", text_or(directory->default_shell, "/bin/bash"));
	put(text, "fallback_homedir", text_or(directory->fallback_home, "/home/%u"));
	put(text, "override_homedir", directory->override_home);
	put(text, "ldap_user_uid_number", directory->uid_attribute);
	put(text, "ldap_user_gid_number", directory->gid_attribute);
	put(text, "ldap_user_name", text_or(directory->override_user_name, directory->user_name));
	put(text, "ldap_group_name", directory->group_name);
	put(text, "ldap_user_object_class", directory->user_class);
	put(text, "ldap_group_object_class", directory->group_class);
	put(text, "ldap_user_ssh_public_key", "sshPublicKey");
	/* Active Directory has no uids unless someone has put them into attributes. */
	put(text, "ldap_id_mapping",
	    directory->schema == 0 && directory->uid_attribute == NULL ? "true" : NULL);
	buffer_printf(text, "%s\n", text_or(directory->additional, ""));
}

/* Lists the enabled directories and returns the primary one, whose users need no @domain. That is
 * the directory named default, or else the first. */
static const struct directory *find_primary(const struct directory_settings *settings,
					    struct list *names)
{
	const struct directory *primary = NULL;

	FOR_EACH(const struct directory, directory, &settings->directories) {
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
		string_format("debug_level = %s\n", text_or(settings->debug_level, "0x0070"));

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

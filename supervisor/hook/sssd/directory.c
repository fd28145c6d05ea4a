/* The directoryService settings: their keys, and what makes them sound. */
#include "hook/sssd/directory.h"

#include <stdlib.h>
#include <string.h>

#include "hook/sssd/ini.h"
#include "lib/base/text.h"
#include "lib/spec/validate.h"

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
static const struct field section[] = {{DIRECTORY_SETTING, FIELD_STRUCT, .table = &section_table}};
static const struct directory_settings defaults = {.negative_cache_s = 600};
const struct table directory_settings_table =
	TABLE_OF(struct directory_settings, section, &defaults);

/* It becomes a section's name, or part of a path. */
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

int directory_validate(const void *decoded, const struct yaml_node *document, struct buffer *error)
{
	const struct yaml_node *node = yaml_get(document, DIRECTORY_SETTING);
	const struct directory_settings *settings = decoded;
	char *end = NULL;

	if (settings->debug_level != NULL &&
	    (strtol(settings->debug_level, &end, 0) < 0 || *end != '\0'))
		return yaml_error(yaml_get(node, "debugLevel"), error,
				  "debugLevel must be a number, such as 6 or 0x01F0");
	for (size_t i = 0; i < settings->sudo_groups.count; i++) {
		const char *group = settings->sudo_groups.items[i];

		if (*group == '\0' || strchr("#:%+", *group) != NULL ||
		    strpbrk(group, "\"\\\r\n") != NULL)
			return yaml_error(yaml_get(node, "sudoGroups"), error,
					  "a sudo group is a plain name on one line, with no quote "
					  "or backslash");
	}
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

/* The directoryService settings, and the sssd.conf that they give. */
#pragma once

#include "lib/yaml/decode.h"

#define DIRECTORY_SETTING "directoryService"
#define SSSD_DIR "/etc/sssd"
#define DEFAULT_PASSWORD_FILE "ldap-password.conf"

struct directory_user {
	char *bind_dn, *password, *search_base, *group_search_base, *canary;
	char *existing_secret, *existing_secret_file;
};

struct directory {
	struct entry entry;
	bool enabled;
	char *uri;
	int schema;
	bool start_tls, ignore_group_members;
	char *certificate;
	char *default_shell, *fallback_home, *override_home;
	char *uid_attribute, *gid_attribute, *override_user_name;
	char *user_class, *group_class, *user_name, *group_name;
	char *additional;
	struct directory_user user;
};

struct directory_settings {
	struct entries directories;
	char *debug_level;
	int64_t negative_cache_s;
	int64_t watch_interval_s;
	struct list sudo_groups;
	struct list canaries; /* for a mounted sssd.conf */
};

extern const struct table directory_settings_table;

/* Checks the settings that were decoded from a document for what their types cannot express. */
int directory_validate(const struct directory_settings *settings, const struct yaml_node *document,
		       struct buffer *error);
bool directory_any_enabled(const struct directory_settings *settings);
/* Writes sssd.conf's text and adds the canaries. `files` is the directory with the mounted Secrets.
 * `missing` gets a line for each Secret that is not there yet. */
void directory_render(const struct directory_settings *settings, const char *files,
		      struct buffer *text, struct list *canaries, struct buffer *missing);

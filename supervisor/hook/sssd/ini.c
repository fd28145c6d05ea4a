/* sssd's INI files. */
#include "hook/sssd/ini.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"

enum { ENTRY_LIMIT = 5000, SECTION_NAME_LIMIT = 255 };

int ini_parse(struct ini *ini, const char *file, const char *text, struct buffer *error)
{
	AUTO_FREE char *copy = string_copy(text);
	const char *section = NULL;
	char *rest = copy, *line;

	for (size_t number = 1; (line = text_next_line(&rest)) != NULL; number++) {
		char *equals;

		line = text_trim(line);
		equals = strchr(line, '=');
		if (*line == '\0' || *line == '#' || *line == ';')
			continue;
		if (*line == '[' && text_ends(line, "]")) {
			line[strlen(line) - 1] = '\0';
			section = text_trim(line + 1);
			ini->sections++;
			continue;
		}
		if (equals == NULL || equals == line || section == NULL)
			return buffer_line(error,
					   "%s:%zu: expected [section], or key = value below one",
					   file, number);
		if (ini->count >= ENTRY_LIMIT || strlen(section) > SECTION_NAME_LIMIT)
			return buffer_line(error,
					   "%s:%zu: more than %d keys, or a section's name of over "
					   "%d characters",
					   file, number, ENTRY_LIMIT, SECTION_NAME_LIMIT);
		*equals = '\0';
		*ARRAY_PUSH(ini->entries, ini->count) = (struct ini_entry){
			string_copy(section), string_copy(text_trim(line)),
			string_copy(text_trim(equals + 1)), string_format("%s:%zu", file, number)};
	}
	return 0;
}

const char *ini_get(const struct ini *ini, const char *section, const char *key)
{
	for (size_t i = ini->count; i-- > 0;)
		if (strcmp(ini->entries[i].section, section) == 0 &&
		    strcasecmp(ini->entries[i].key, key) == 0)
			return ini->entries[i].value;
	return NULL;
}

static bool opens_section(const struct ini *ini, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (strcmp(ini->entries[i].section, ini->entries[index].section) == 0)
			return false;
	return true;
}

/* Writes each section once, and each key once, with its last value. */
void ini_render(const struct ini *ini, struct buffer *text)
{
	for (size_t i = 0; i < ini->count; i++) {
		const char *section = ini->entries[i].section;

		if (!opens_section(ini, i))
			continue;
		buffer_printf(text, "%s[%s]\n", i > 0 ? "\n" : "", section);
		for (size_t j = i; j < ini->count; j++) {
			const struct ini_entry *entry = &ini->entries[j];

			if (strcmp(entry->section, section) == 0 &&
			    ini_get(ini, section, entry->key) == entry->value)
				buffer_printf(text, "%s = %s\n", entry->key, entry->value);
		}
	}
}

void ini_free(struct ini *ini)
{
	for (size_t i = 0; i < ini->count; i++) {
		free(ini->entries[i].section);
		free(ini->entries[i].key);
		free(ini->entries[i].value);
		free(ini->entries[i].place);
	}
	free(ini->entries);
	*ini = (struct ini){0};
}

bool ini_is_ldap_uri(const char *value)
{
	static const char *const starts[] = {"ldap://", "ldaps://", "ldapi://"};
	AUTO_LIST struct list servers = list_of(value, ", \t");
	size_t valid = 0;

	for (size_t i = 0; i < servers.count; i++) {
		valid += strcmp(servers.items[i], "_srv_") == 0;
		for (size_t j = 0; j < COUNT_OF(starts); j++)
			valid += strncasecmp(servers.items[i], starts[j], strlen(starts[j])) == 0 &&
				 servers.items[i][strlen(starts[j])] != '\0';
	}
	return valid > 0 && valid == servers.count;
}

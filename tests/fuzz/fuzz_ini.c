/* sssd's INI files: the text that is written out gives every key the value that it had. */
#include "fuzz.h"

#include "hook/sssd/ini.h"

static void require_values_in(const struct ini *ini, const struct ini *other)
{
	for (size_t i = 0; i < ini->count; i++) {
		const struct ini_entry *entry = &ini->entries[i];

		REQUIRE(text_equal(ini_get(ini, entry->section, entry->key),
				   ini_get(other, entry->section, entry->key)));
	}
}

static void fuzz(const struct buffer *input)
{
	AUTO_INI struct ini ini = {0};
	AUTO_INI struct ini again = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_BUFFER struct buffer text = {0};

	if (ini_is_ldap_uri(input->data))
		REQUIRE(strstr(input->data, "://") != NULL || strstr(input->data, "_srv_") != NULL);
	if (!accepted(ini_parse(&ini, "sssd.conf", input->data, &error), &error))
		return;
	ini_render(&ini, &text);
	REQUIRE(ini_parse(&again, "again", buffer_text(&text), &error) == 0);
	require_values_in(&ini, &again);
	require_values_in(&again, &ini);
}

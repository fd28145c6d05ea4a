/* The operator's settings for the slurm watch. */
#include "hook/check/settings.h"

#include <strings.h>

#include "hook/check/extra.h"

#define EXTRA(member) offsetof(struct extra_settings, member)
static const struct field extra_fields[] = {
	{"reservedKeys", FIELD_NAMES, EXTRA(reserved_keys), .help = "Replaces the default list."},
	{"reserve", FIELD_NAMES, EXTRA(reserve), .help = "More keys that a tenant may not set."},
	{"allow", FIELD_NAMES, EXTRA(allow),
	 .help = "Reserved keys that a tenant may set after all."},
};
const struct table extra_settings_table = TABLE_OF(struct extra_settings, extra_fields, NULL);

int settings_reserved_keys(const char *sources, struct list *keys, struct buffer *error)
{
	struct extra_settings settings = {0};
	int result;

	/* The default goes in first, so that an empty list can replace it. */
	extra_default_reserved(&settings.reserved_keys);
	result = settings_read(sources, "extra", &extra_settings_table, &settings, error);
	list_extend(keys, &settings.reserved_keys);
	list_extend(keys, &settings.reserve);
	for (size_t i = keys->count; i-- > 0;) {
		for (size_t j = 0; j < settings.allow.count; j++) {
			if (strcasecmp(keys->items[i], settings.allow.items[j]) == 0) {
				list_remove(keys, i);
				break;
			}
		}
	}
	decode_free(&extra_settings_table, &settings);
	return result;
}

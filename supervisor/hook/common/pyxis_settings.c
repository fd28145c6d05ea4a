/* The settings under compute.pyxis. */
#include "hook/common/pyxis_settings.h"

#define AT(member) .offset = offsetof(struct pyxis_settings, member)
static const struct field fields[] = {
	{"compute.pyxis.enabled", FIELD_BOOL, AT(enabled)},
	{"compute.pyxis.mountHome", FIELD_BOOL, AT(mount_home)},
	{"compute.pyxis.remapRoot", FIELD_BOOL, AT(remap_root)},
	{"compute.pyxis.plugstackOptions", FIELD_LIST, AT(options)},
};
static const struct pyxis_settings defaults = {.mount_home = true, .remap_root = true};
const struct table pyxis_settings_table = TABLE_OF(struct pyxis_settings, fields, &defaults);

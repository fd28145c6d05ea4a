/* The services of an image that was made for s6-overlay, as declarations. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/yaml/decode.h"

/* It sorts before the user's files, so that those can overlay it. */
#define S6_OVERLAY_FILE "+s6-overlay.yaml"

struct s6_overlay_settings {
	bool enabled;
};

extern const struct table s6_overlay_settings_table;

/* If the declarations in `directory` set s6Overlay.enabled, adds S6_OVERLAY_FILE to them. `root` is
 * "", or a test's directory. What cannot be carried over is named in `warnings`, a line each. */
void s6_overlay_import(const char *root, const char *role, const char *directory,
		       struct buffer *warnings);

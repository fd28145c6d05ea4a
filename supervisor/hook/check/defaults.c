/* What slurm-init adds to Slurm's files, where they leave it open, because the nodes are
 * containers. */
#include "hook/check/review.h"
#include "hook/common/pyxis_settings.h"
#include "hook/common/scripts.h"
#include "hook/common/settings.h"
#include "lib/base/files.h"

static void set_unless_given(struct conf *conf, const char *key, const char *value)
{
	AUTO_BUFFER struct buffer line = {0};

	if (conf_find(conf, key) != NULL)
		return;
	buffer_printf(&line, "%s=%s", key, value);
	conf_append(conf, SLURM_CONF, 0, line.data);
}

/* Each container has a line of its own for pyxis, since images keep the plugin in different places.
 */
static void include_pyxis(struct review *review)
{
	struct pyxis_settings settings = {0};
	AUTO_BUFFER struct buffer text = {0};

	settings_read(review->sources, &pyxis_settings_table, &settings, NULL);
	if (settings.enabled && conf_find(&review->next.conf, "PlugStackConfig") != NULL) {
		conf_say(conf_find(&review->next.conf, "PlugStackConfig"), &review->hook->warnings,
			 "for compute.pyxis, that file needs the line: " PYXIS_INCLUDE);
	} else if (settings.enabled) {
		file_read_in(review->hook->candidate, "plugstack.conf", &text);
		buffer_add(&text, "\n" PYXIS_INCLUDE "\n");
		hook_write(review->hook, "plugstack.conf", text.data, 0644);
	}
	decode_free(&pyxis_settings_table, &settings);
}

void defaults_render(struct review *review)
{
	struct conf *conf = &review->next.conf;
	AUTO_FREE char *reboot = scripts_runner_path(REBOOT_RUNNER);

	/* The service slurmstepd-log takes these messages. */
	set_unless_given(conf, "SlurmdSyslogDebug", "info");
	if (!conf_has_option(conf, "SlurmctldParameters", "reboot_from_controller"))
		set_unless_given(conf, "RebootProgram", reboot);
	include_pyxis(review);
}

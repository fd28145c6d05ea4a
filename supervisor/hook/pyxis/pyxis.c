/* The pyxis watch: it writes this container's line for plugstack.conf, and enroot's settings. */
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/commands.h"
#include "hook/common/hook.h"
#include "hook/common/pyxis_settings.h"
#include "hook/common/settings.h"
#include "hook/common/slurm_tree.h"
#include "hook/slurm/client/parse.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/fileset.h"
#include "lib/base/text.h"

#define PLUGIN "spank_pyxis.so"
#define ENROOT_FILE "enroot.conf"

/* The caller frees it. */
static char *find_plugin(void)
{
	glob_t found = {0};
	char *path;

	glob(SLURM_PLUGIN_DIRECTORIES "/" PLUGIN, GLOB_BRACE, NULL, &found);
	path = found.gl_pathc > 0 ? realpath(found.gl_pathv[0], NULL) : NULL;
	globfree(&found);
	return path;
}

static void check_options(struct hook *hook, const struct list *options)
{
	FOR_EACH(const char, option, options)
		if (strchr(option, '=') == NULL || !text_is_made_of(option, "=._-/:,+@% "))
			buffer_line(
				&hook->rejections,
				"compute.pyxis.plugstackOptions: expected NAME=value, not \"%.*s\"",
				(int)strcspn(option, "\r\n"), option);
}

/* Every job and every sbatch would fail on a plugin that was built for another Slurm, or that
 * refuses its options. */
static void load_plugin(struct hook *hook, const char *line)
{
	AUTO_FREE char *scratch = hook_beside(hook->candidate, "scratch");
	AUTO_FILESET struct fileset files = {0};
	AUTO_BUFFER struct buffer output = {0};

	buffer_add(&fileset_add(&files, "slurm.conf")->content,
		   "ClusterName=any\nSlurmctldHost=localhost\n");
	buffer_add(&fileset_add(&files, "plugstack.conf")->content, line);
	if (fileset_write(&files, scratch) < 0)
		buffer_line(&hook->rejections, "cannot write to %s: %m", scratch);
	else if (!parse_loads_plugstack(scratch, &output))
		buffer_line(&hook->rejections, "pyxis does not load here, so jobs would fail: %.*s",
			    (int)strcspn(output.data, "\n"), output.data);
	tree_remove(scratch);
}

static void render(struct hook *hook, const struct pyxis_settings *settings)
{
	AUTO_FREE char *plugin = find_plugin();
	AUTO_FREE char *enroot = program_find("enroot");
	AUTO_FREE char *options = list_join(&settings->options, " ");
	AUTO_FREE char *line = string_format("required %s %s\n", text_or(plugin, PLUGIN), options);
	/* enroot's own default for the last is a directory of /run, where a user cannot write. */
	AUTO_FREE char *enroot_settings =
		string_format("ENROOT_MOUNT_HOME %s\nENROOT_REMAP_ROOT %s\n"
			      "ENROOT_RUNTIME_PATH /tmp/enroot-$(id -u)\n",
			      settings->mount_home ? "y" : "n", settings->remap_root ? "y" : "n");

	if (plugin == NULL)
		buffer_line(&hook->rejections,
			    "compute.pyxis.enabled is true, but this image has no pyxis (" PLUGIN
			    ")");
	if (enroot == NULL && hook_is_role(hook, "compute"))
		buffer_line(&hook->rejections,
			    "compute.pyxis.enabled is true, but this image has no enroot");
	if (hook->rejections.length > 0)
		return;
	load_plugin(hook, line);
	hook_write(hook, path_name(PYXIS_PLUGSTACK), line, 0644);
	hook_write(hook, ENROOT_FILE, enroot_settings, 0644);
}

int pyxis_check(char **argv)
{
	struct pyxis_settings settings = {0};
	AUTO_FREE char *sources = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	hook_require(&hook, VERDICT_APPLY);
	sources = hook_sources(hook.candidate, "pyxis");
	settings_read(sources, &pyxis_settings_table, &settings, NULL);
	check_options(&hook, &settings.options);
	if (settings.enabled && !hook.offline)
		render(&hook, &settings);
	decode_free(&pyxis_settings_table, &settings);
	return hook_conclude(&hook);
}

/* The watch's `finally`. enroot reads PREFIX/etc/enroot, or /etc/enroot if its prefix is /usr. */
int pyxis_link_settings(char **argv)
{
	AUTO_FREE char *enroot = program_find("enroot");
	AUTO_FREE char *program = enroot != NULL ? realpath(enroot, NULL) : NULL;
	AUTO_FREE char *bin = NULL;
	AUTO_FREE char *directory = NULL;
	AUTO_FREE char *link = NULL;

	(void)argv;
	if (program == NULL || !file_exists(PYXIS_PLUGSTACK))
		return EXIT_SUCCESS;
	bin = path_parent(program);
	directory = string_format("%s/etc/enroot/enroot.conf.d",
				  text_equal(bin, "/usr/bin") ? "" : dirname(bin));
	link = path_join(directory, "slurm-init.conf");
	if (directory_make(directory, 0755) == 0 &&
	    link_replace(link, PYXIS_DIRECTORY "/" ENROOT_FILE) == 0)
		return EXIT_SUCCESS;
	printf("cannot make the link %s: %m\n", link);
	return EXIT_FAILURE;
}

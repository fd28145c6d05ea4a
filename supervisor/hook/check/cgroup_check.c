/* The Slurm check's steps for cgroup.conf. */
#include "hook/check/cgroup_check.h"

#include <strings.h>
#include <unistd.h>

#include "hook/common/cgroup.h"
#include "hook/common/cgroup_conf.h"
#include "hook/common/identity.h"
#include "lib/base/files.h"

/* With IgnoreSystemd, a slurmd in a cgroup namespace moves the other processes a level down at
 * each start, and after a reconfigure cannot get back into its own cgroup. With EnableControllers
 * it writes to every cgroup from the mount point down. cgroup_delegate() does the work of both. */
static bool is_dropped_key(const char *key)
{
	return strcasecmp(key, "IgnoreSystemd") == 0 || strcasecmp(key, "EnableControllers") == 0;
}

/* Returns whether the line had a key to drop. */
static bool render_line(const struct conf_line *line, struct buffer *text)
{
	bool found = false;

	for (size_t i = 0; i < line->count; i++)
		found |= is_dropped_key(line->pairs[i].key);
	for (size_t i = 0; found && i < line->count; i++)
		if (!is_dropped_key(line->pairs[i].key))
			buffer_printf(text, "%s=\"%s\" ", line->pairs[i].key, line->pairs[i].value);
	buffer_printf(text, "%s\n", found ? "# slurm-init prepares the cgroups" : line->text);
	return found;
}

int cgroup_check_adapt(struct review *review)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer text = {0};
	bool changed = false;

	if (!hook_is_role(review->hook, "compute") &&
	    !conf_has_option(&review->next.conf, "SlurmctldParameters", "enable_configless"))
		return 0;
	cgroup_conf_read(&conf, &review->next.conf, review->next.directory);
	for (size_t i = 0; i < conf.count; i++)
		changed |= render_line(&conf.lines[i], &text);
	return changed ? hook_write(review->hook, CGROUP_CONF, text.data, 0644) : 0;
}

int cgroup_check_disable(const char *directory)
{
	AUTO_FREE char *path = path_join(directory, CGROUP_CONF);
	AUTO_BUFFER struct buffer text = {0};

	file_read(path, &text);
	buffer_add(&text, "\nCgroupPlugin=disabled\n");
	unlink(path);
	return file_write(path, text.data, text.length, 0644);
}

/* Slurm loads its device filter only on a node where some GRES has a device file. */
static void check_devices(const struct conf *conf, const struct config *config,
			  struct buffer *findings)
{
	AUTO_FREE char *node = identity_name(&config->nodes);

	if (gres_has_devices(&config->gres, node) && cgroup_conf_is_on(conf, "ConstrainDevices") &&
	    !cgroup_can_filter_devices())
		conf_say(conf_find(conf, "ConstrainDevices"), findings,
			 "ConstrainDevices needs a BPF program, which this container may not load "
			 "(%m); run it privileged, or with CAP_SYS_ADMIN");
}

void cgroup_check(struct review *review, const char *root)
{
	const struct conf *slurm = &review->next.conf;
	AUTO_CONF struct conf conf = {0};

	cgroup_conf_read(&conf, slurm, review->sources);
	cgroup_conf_note_ignored(&conf, slurm, &review->hook->notes);
	if (cgroup_conf_compare(&conf, slurm, root, &review->hook->rejections) == 0 &&
	    conf_value_contains(slurm, "TaskPlugin", "cgroup"))
		check_devices(&conf, &review->next, &review->hook->rejections);
}

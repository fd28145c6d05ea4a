/* What slurm.conf and cgroup.conf ask of a node's cgroup. */
#include "hook/check/cgroup_conf.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "hook/common/cgroup.h"
#include "hook/common/identity.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define CGROUP_CONF "cgroup.conf"
#define DO_WITHOUT                                                                                 \
	"to do without, use ProctrackType=proctrack/linuxproc and no other cgroup plugin, and "    \
	"put CgroupPlugin=disabled in " CGROUP_CONF

static const struct {
	const char *key, *controller;
} constraints[] = {
	{"ConstrainCores", "cpuset"},
	{"ConstrainRAMSpace", "memory"},
	{"ConstrainSwapSpace", "memory"},
	{"ConstrainDevices", NULL},
};

/* Having none is fine, and one that is broken has been rejected before. */
static void read_conf(struct conf *conf, const struct conf *slurm, const char *directory)
{
	AUTO_BUFFER struct buffer ignored = {0};

	conf->cluster = conf_get(slurm, "ClusterName");
	conf_read(conf, directory, CGROUP_CONF, &ignored);
}

static bool is_on(const struct conf *conf, const char *key)
{
	const char *value = conf_get(conf, key);

	return value != NULL && (strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0 ||
				 strcasecmp(value, "up") == 0 || strcmp(value, "1") == 0);
}

static bool mentions(const struct conf *conf, const char *key, const char *word)
{
	const char *value = conf_get(conf, key);

	return value != NULL && strcasestr(value, word) != NULL;
}

static const char *mount_point(const struct conf *conf)
{
	const char *point = conf_get(conf, "CgroupMountpoint");

	return point != NULL ? point : CGROUP_MOUNT;
}

/* With IgnoreSystemd, a slurmd in a cgroup namespace moves its neighbours a level down at each
 * start, and after a reconfigure cannot get back into its own cgroup. With EnableControllers it
 * writes to every cgroup from the mount point down. cgroup_delegate() does the work of both. */
static bool is_our_work(const char *key)
{
	return strcasecmp(key, "IgnoreSystemd") == 0 || strcasecmp(key, "EnableControllers") == 0;
}

static bool render_without_our_work(const struct conf_line *line, struct buffer *text)
{
	bool found = false;

	for (size_t i = 0; i < line->count; i++)
		found |= is_our_work(line->pairs[i].key);
	for (size_t i = 0; found && i < line->count; i++)
		if (!is_our_work(line->pairs[i].key))
			buffer_printf(text, "%s=\"%s\" ", line->pairs[i].key, line->pairs[i].value);
	buffer_printf(text, "%s\n", found ? "# slurm-init prepares the cgroups" : line->text);
	return found;
}

int cgroup_conf_adapt(struct review *review)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer text = {0};
	bool changed = false;

	if (!hook_is_role(review->hook, "compute") &&
	    !conf_has_option(&review->next.conf, "SlurmctldParameters", "enable_configless"))
		return 0;
	read_conf(&conf, &review->next.conf, review->next.directory);
	for (size_t i = 0; i < conf.count; i++)
		changed |= render_without_our_work(&conf.lines[i], &text);
	return changed ? hook_write(review->hook, CGROUP_CONF, text.data, 0644) : 0;
}

int cgroup_conf_disarm(const char *directory)
{
	AUTO_FREE char *path = path_join(directory, CGROUP_CONF);
	AUTO_BUFFER struct buffer text = {0};

	file_read(path, &text);
	buffer_add(&text, "\nCgroupPlugin=disabled\n");
	unlink(path);
	return file_write(path, text.data, text.length, 0644);
}

/* The first key of slurm.conf that picks a cgroup plugin, or NULL. */
static const char *plugin_key(const struct conf *slurm)
{
	if (conf_get(slurm, "ProctrackType") == NULL || mentions(slurm, "ProctrackType", "cgroup"))
		return "ProctrackType";
	if (mentions(slurm, "TaskPlugin", "cgroup"))
		return "TaskPlugin";
	return mentions(slurm, "JobAcctGatherType", "cgroup") ? "JobAcctGatherType" : NULL;
}

/* Unless they are disabled, slurmd sets cgroups up even if no plugin uses them. */
static int refuse(const struct conf *slurm, const char *lack, struct buffer *findings)
{
	const char *key = plugin_key(slurm);

	if (key == NULL)
		buffer_line(findings, CGROUP_CONF ": slurmd needs cgroups, and %s", lack);
	else
		conf_say(conf_find(slurm, key), findings, "%s%s needs cgroups, and %s", key,
			 conf_get(slurm, key) != NULL ? ""
						      : ", which is proctrack/cgroup unless set,",
			 lack);
	return buffer_line(findings, DO_WITHOUT);
}

static void check_controllers(const struct conf *conf, const struct cgroup *cgroup,
			      struct buffer *findings)
{
	for (size_t i = 0; i < COUNT_OF(constraints); i++) {
		const char *key = constraints[i].key, *controller = constraints[i].controller;

		if (controller != NULL && is_on(conf, key) &&
		    !list_has(&cgroup->controllers, controller))
			conf_say(conf_find(conf, key), findings,
				 "%s needs the %s controller, which the host has not given to this "
				 "container's cgroup; enable it in the parent's "
				 "cgroup.subtree_control",
				 key, controller);
	}
}

/* Slurm loads a filter only where a GRES has a device. */
static void check_devices(const struct conf *conf, const struct config *config,
			  struct buffer *findings)
{
	AUTO_FREE char *node = identity_name(&config->nodes);

	if (gres_has_devices(&config->gres, node) && is_on(conf, "ConstrainDevices") &&
	    !cgroup_can_filter_devices())
		conf_say(conf_find(conf, "ConstrainDevices"), findings,
			 "ConstrainDevices needs a BPF program, which this container may not load "
			 "(%m); run it privileged, or with CAP_SYS_ADMIN");
}

static void note_ignored(const struct conf *conf, const struct conf *slurm, struct buffer *notes)
{
	bool counts_memory = conf_get(slurm, "SelectTypeParameters") != NULL
				     ? mentions(slurm, "SelectTypeParameters", "_Memory")
				     : !mentions(slurm, "SelectType", "linear");

	for (size_t i = 0; i < COUNT_OF(constraints); i++) {
		const char *key = constraints[i].key;

		if (!is_on(conf, key))
			continue;
		if (!mentions(slurm, "TaskPlugin", "cgroup"))
			conf_say(conf_find(conf, key), notes,
				 "%s has no effect without task/cgroup in TaskPlugin", key);
		else if (text_equal(constraints[i].controller, "memory") && !counts_memory)
			conf_say(conf_find(conf, key), notes,
				 "%s has no effect unless SelectTypeParameters counts memory, as "
				 "CR_Core_Memory does",
				 key);
	}
}

int cgroup_conf_check(struct review *review, const char *root)
{
	const struct conf *slurm = &review->next.conf;
	struct buffer *rejections = &review->hook->rejections;
	AUTO_CONF struct conf conf = {0};
	AUTO_CGROUP struct cgroup cgroup = {0};
	AUTO_BUFFER struct buffer lack = {0};
	size_t before = rejections->length;

	read_conf(&conf, slurm, review->sources);
	note_ignored(&conf, slurm, &review->hook->notes);
	if (mentions(&conf, "CgroupPlugin", "disabled"))
		return plugin_key(slurm) != NULL
			       ? refuse(slurm, CGROUP_CONF " disables them", rejections)
			       : 0;
	if (cgroup_find(&cgroup, root, mount_point(&conf), &lack) < 0)
		return refuse(slurm, lack.data, rejections);
	if (mentions(&conf, "CgroupPlugin", "v1"))
		return conf_say(conf_find(&conf, "CgroupPlugin"), rejections,
				"this host has cgroup v2; use CgroupPlugin=autodetect");
	if (mentions(slurm, "TaskPlugin", "cgroup")) {
		check_controllers(&conf, &cgroup, rejections);
		check_devices(&conf, &review->next, rejections);
	}
	return rejections->length > before ? -1 : 0;
}

/* The names that slurmd may go by: with the user's own -Z and no -N, it takes the whole hostname.
 */
static void list_node_names(const struct conf *slurm, struct list *names)
{
	AUTO_BUFFER struct buffer ignored = {0};
	char host[HOST_NAME_MAX + 1] = "";
	struct nodes nodes = {0};

	nodes_read(&nodes, slurm, &ignored);
	list_adopt(names, identity_name(&nodes));
	nodes_free(&nodes);
	if (gethostname(host, sizeof(host) - 1) == 0)
		list_add_once(names, host);
}

/* It is done even while cgroups are disabled, since a reconfigure can enable them. */
int cgroup_conf_prepare(const struct conf *slurm, const char *directory, struct buffer *report)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_CGROUP struct cgroup cgroup = {0};
	AUTO_BUFFER struct buffer lack = {0};
	AUTO_LIST struct list names = {0};

	read_conf(&conf, slurm, directory);
	list_node_names(slurm, &names);
	if (cgroup_find(&cgroup, "", mount_point(&conf), &lack) == 0 &&
	    cgroup_delegate(&cgroup, &names, &lack) == 0) {
		if (mentions(slurm, "TaskPlugin", "cgroup"))
			check_controllers(&conf, &cgroup, report);
		return report->length > 0 ? -1 : 0;
	}
	if (slurm->count == 0)
		buffer_line(report, "slurmd will fail if its config uses cgroups: %s", lack.data);
	else if (!mentions(&conf, "CgroupPlugin", "disabled"))
		return refuse(slurm, lack.data, report);
	return 0;
}

/* What slurm.conf and cgroup.conf require of a node's cgroup. */
#include "hook/common/cgroup_conf.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "hook/common/cgroup.h"
#include "hook/common/identity.h"
#include "lib/base/text.h"

#define NO_CGROUPS_ADVICE                                                                          \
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

void cgroup_conf_read(struct conf *conf, const struct conf *slurm, const char *directory)
{
	conf->cluster = conf_get(slurm, "ClusterName");
	conf_read(conf, directory, CGROUP_CONF, NULL);
}

bool cgroup_conf_is_on(const struct conf *conf, const char *key)
{
	const char *value = conf_get(conf, key);

	return value != NULL && (strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0 ||
				 strcasecmp(value, "up") == 0 || strcmp(value, "1") == 0);
}

static const char *mount_point(const struct conf *conf)
{
	return text_or(conf_get(conf, "CgroupMountpoint"), CGROUP_MOUNT);
}

/* The first key of slurm.conf that picks a cgroup plugin, or NULL. */
static const char *plugin_key(const struct conf *slurm)
{
	if (conf_get(slurm, "ProctrackType") == NULL ||
	    conf_value_contains(slurm, "ProctrackType", "cgroup"))
		return "ProctrackType";
	if (conf_value_contains(slurm, "TaskPlugin", "cgroup"))
		return "TaskPlugin";
	return conf_value_contains(slurm, "JobAcctGatherType", "cgroup") ? "JobAcctGatherType"
									 : NULL;
}

/* slurmd sets cgroups up even if no plugin uses them, unless cgroup.conf disables them. */
static int report_no_cgroups(const struct conf *slurm, const char *why, struct buffer *findings)
{
	const char *key = plugin_key(slurm);

	if (key == NULL)
		buffer_line(findings, CGROUP_CONF ": slurmd needs cgroups, and %s", why);
	else
		conf_say(conf_find(slurm, key), findings, "%s%s needs cgroups, and %s", key,
			 conf_get(slurm, key) != NULL ? ""
						      : ", which is proctrack/cgroup unless set,",
			 why);
	return buffer_line(findings, NO_CGROUPS_ADVICE);
}

static void check_controllers(const struct conf *conf, const struct cgroup *cgroup,
			      struct buffer *findings)
{
	for (size_t i = 0; i < COUNT_OF(constraints); i++) {
		const char *key = constraints[i].key, *controller = constraints[i].controller;

		if (controller != NULL && cgroup_conf_is_on(conf, key) &&
		    !list_has(&cgroup->controllers, controller))
			conf_say(conf_find(conf, key), findings,
				 "%s needs the %s controller, which the host has not given to this "
				 "container's cgroup; enable it in the parent's "
				 "cgroup.subtree_control",
				 key, controller);
	}
}

void cgroup_conf_note_ignored(const struct conf *conf, const struct conf *slurm,
			      struct buffer *notes)
{
	bool counts_memory = conf_get(slurm, "SelectTypeParameters") != NULL
				     ? conf_value_contains(slurm, "SelectTypeParameters", "_Memory")
				     : !conf_value_contains(slurm, "SelectType", "linear");

	for (size_t i = 0; i < COUNT_OF(constraints); i++) {
		const char *key = constraints[i].key;

		if (!cgroup_conf_is_on(conf, key))
			continue;
		if (!conf_value_contains(slurm, "TaskPlugin", "cgroup"))
			conf_say(conf_find(conf, key), notes,
				 "%s has no effect without task/cgroup in TaskPlugin", key);
		else if (text_equal(constraints[i].controller, "memory") && !counts_memory)
			conf_say(conf_find(conf, key), notes,
				 "%s has no effect unless SelectTypeParameters counts memory, as "
				 "CR_Core_Memory does",
				 key);
	}
}

int cgroup_conf_compare(const struct conf *conf, const struct conf *slurm, const char *root,
			struct buffer *findings)
{
	AUTO_CGROUP struct cgroup cgroup = {0};
	AUTO_BUFFER struct buffer why = {0};
	AUTO_LIST struct list plugins = list_of("autodetect cgroup/v1 cgroup/v2", " ");

	if (conf_value_contains(conf, "CgroupPlugin", "disabled"))
		return plugin_key(slurm) != NULL
			       ? report_no_cgroups(slurm, CGROUP_CONF " disables them", findings)
			       : 0;
	if (!list_has(&plugins, text_or(conf_get(conf, "CgroupPlugin"), "autodetect")))
		return conf_say(conf_find(conf, "CgroupPlugin"), findings,
				"CgroupPlugin must be autodetect, cgroup/v2 or disabled");
	if (cgroup_find(&cgroup, root, mount_point(conf), &why) < 0)
		return report_no_cgroups(slurm, why.data, findings);
	if (conf_value_contains(conf, "CgroupPlugin", "v1"))
		return conf_say(conf_find(conf, "CgroupPlugin"), findings,
				"this host has cgroup v2; use CgroupPlugin=autodetect");
	if (conf_value_contains(slurm, "TaskPlugin", "cgroup"))
		check_controllers(conf, &cgroup, findings);
	return 0;
}

/* The names that slurmd may use. If the user passes -Z without -N, it uses the whole hostname. */
static void list_node_names(const struct conf *slurm, struct list *names)
{
	char host[HOST_NAME_MAX + 1] = "";
	AUTO_NODES struct nodes nodes = {0};

	nodes_read(&nodes, slurm, NULL);
	list_adopt(names, identity_name(&nodes));
	if (gethostname(host, sizeof(host) - 1) == 0)
		list_add_once(names, host);
}

/* The cgroup is prepared even if cgroup.conf disables cgroups, as a reconfigure can enable them. */
int cgroup_conf_prepare(const struct conf *slurm, const char *directory, struct buffer *report)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_CGROUP struct cgroup cgroup = {0};
	AUTO_BUFFER struct buffer why = {0};
	AUTO_LIST struct list names = {0};

	cgroup_conf_read(&conf, slurm, directory);
	list_node_names(slurm, &names);
	if (cgroup_find(&cgroup, "", mount_point(&conf), &why) == 0 &&
	    cgroup_delegate(&cgroup, &names, &why) == 0) {
		if (conf_value_contains(slurm, "TaskPlugin", "cgroup"))
			check_controllers(&conf, &cgroup, report);
		return report->length > 0 ? -1 : 0;
	}
	if (slurm->count == 0)
		buffer_line(report, "slurmd will fail if its config uses cgroups: %s", why.data);
	else if (!conf_value_contains(&conf, "CgroupPlugin", "disabled"))
		return report_no_cgroups(slurm, why.data, report);
	return 0;
}

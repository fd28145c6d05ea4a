/* Changes on which this node's slurmd would start, but after which Slurm would hold the node
 * invalid, or its jobs would fail. A fault that the config in force has too is not held against a
 * change, and no fault keeps a container from booting. */
#include <linux/capability.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hook/check/review.h"
#include "hook/common/identity.h"
#include "hook/common/self.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

/* This node under one config. */
struct subject {
	const struct config *config;
	const struct slurm_node *node;
	const struct conf_line *line; /* that defines it; NULL for a dynamic node */
};

static void check_amount(const struct subject *subject, const char *key, int64_t wanted,
			 int64_t has, double share, struct buffer *findings)
{
	if ((double)has < (double)wanted * share)
		conf_say(subject->line, findings,
			 "the node would be invalid: it has %s=%jd, but really only %jd", key,
			 (intmax_t)wanted, (intmax_t)has);
}

/* slurmd reports what the whole host has. */
static void check_size(const struct subject *subject, struct buffer *findings)
{
	const struct conf *conf = &subject->config->conf;
	const struct shape *shape = subject->node->shape;
	AUTO_FREE char *percent =
		conf_get_option(conf, "SlurmctldParameters", "node_reg_mem_percent");
	struct statvfs tmp = {0};

	if (conf_has_option(conf, "SlurmdParameters", "config_overrides"))
		return;
	statvfs(keys_value(conf, "TmpFS"), &tmp);
	check_amount(subject, "CPUs",
		     MAX(shape->cpus, shape->sockets * shape->cores * shape->threads),
		     sysconf(_SC_NPROCESSORS_CONF), 1, findings);
	check_amount(subject, "RealMemory", shape->memory,
		     sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20,
		     percent != NULL ? strtod(percent, NULL) / 100 : 1, findings);
	check_amount(subject, "TmpDisk", shape->tmp_disk,
		     (int64_t)(tmp.f_blocks * tmp.f_frsize >> 20), 1, findings);
}

/* The controller checks this for static nodes, whose GRES it can read in slurm.conf. */
static void check_gres(const struct subject *subject, struct buffer *findings)
{
	const struct gres_list *declared = &subject->node->shape->gres;
	bool detected;
	AUTO_GRES_LIST struct gres_list listed =
		gres_of_node(&subject->config->gres, subject->node->name, &detected);
	AUTO_LIST struct list names = {0};

	gres_names(declared, &names);
	FOR_EACH(const char, name, &names) {
		int64_t has = gres_count(&listed, name);

		if (subject->line == NULL && !detected && (has > 0 || text_equal(name, "gpu")) &&
		    has < gres_count(declared, name))
			buffer_line(findings,
				    "gres.conf: the node would be invalid: it has %jd of the GRES "
				    "%s, but would find %jd",
				    (intmax_t)gres_count(declared, name), name, (intmax_t)has);
	}
}

static void check_restricted_cores(const struct subject *subject, struct buffer *findings)
{
	if (subject->line != NULL &&
	    keys_number(keys_attribute(&subject->config->conf, subject->line,
				       "RestrictedCoresPerGPU")) > 0 &&
	    !gres_has_gpu_cores(&subject->config->gres, subject->node->name))
		conf_say(subject->line, findings,
			 "the node would be invalid: RestrictedCoresPerGPU needs GPUs whose Cores "
			 "gres.conf gives");
}

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	return syscall(SYS_capget, &header, sets) < 0 ||
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

static void check_affinity(const struct subject *subject, struct buffer *findings)
{
	const struct conf *conf = &subject->config->conf;

	if (conf_value_contains(conf, "TaskPlugin", "affinity") && !has_capability(CAP_SYS_NICE))
		conf_say(conf_find(conf, "TaskPlugin"), findings,
			 "task/affinity needs the capability CAP_SYS_NICE, without which the jobs "
			 "of all users but root fail; add it to the container");
}

static void check_user(const struct subject *subject, struct buffer *findings)
{
	const struct conf *conf = &subject->config->conf;
	const char *name = text_or(conf_get(conf, "SlurmdUser"), "root");
	const struct passwd *user = getpwnam(name);

	if (user != NULL && user->pw_uid != geteuid())
		conf_say(conf_find(conf, "SlurmdUser"), findings,
			 "SlurmdUser is %s, but slurmd runs as uid %u here, and would not start",
			 name, geteuid());
}

static void (*const rules[])(const struct subject *subject, struct buffer *findings) = {
	check_size, check_gres, check_restricted_cores, check_affinity, check_user,
};

/* A dynamic node's line is what slurmd is given with --conf. */
static void describe_dynamic_node(struct conf *conf, struct nodes *nodes)
{
	AUTO_BUFFER struct buffer self = {0};
	AUTO_FREE char *given = identity_given_attributes();
	AUTO_FREE char *line = NULL;
	const char *merged;

	state_file_read(IN_RUN_DIR, SELF_FILE, &self);
	merged = record_text(&self, "attributes");
	line = string_format("NodeName=%s %s", self_name(),
			     *merged != '\0' ? merged : text_or(given, ""));
	conf_append(conf, SLURM_CONF, 0, line);
	nodes_read(nodes, conf, NULL);
}

static struct subject find_subject(const struct config *config, const struct nodes *dynamic)
{
	const struct slurm_node *listed = identity_node(&config->nodes);

	return listed != NULL ? (struct subject){config, listed, listed->shape->line}
			      : (struct subject){config, dynamic->items, NULL};
}

void node_fit_check(struct review *review)
{
	AUTO_CONF struct conf line = {0};
	AUTO_NODES struct nodes dynamic = {0};
	struct subject now, next;

	if (!review->has_now)
		return;
	describe_dynamic_node(&line, &dynamic);
	now = find_subject(&review->now, &dynamic);
	next = find_subject(&review->next, &dynamic);
	for (size_t i = 0; now.node != NULL && next.node != NULL && i < COUNT_OF(rules); i++) {
		AUTO_BUFFER struct buffer already = {0};

		rules[i](&now, &already);
		if (already.length == 0)
			rules[i](&next, &review->hook->holds);
	}
}

/* Starting slurmd: as the node that slurm.conf lists, or else as a dynamic one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hook/common/commands.h"
#include "hook/common/drain_reason.h"
#include "hook/common/identity.h"
#include "hook/common/self.h"
#include "hook/compute/profile.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

enum { HEAD_START_MS = 500, HEAD_START_LOOK_MS = 5 };

struct joining {
	struct node_settings settings;
	struct buffer former; /* NOTE_NODE, if slurmd has run in this container before */
	char *name;
	bool dynamic;
	struct node_tag badge;
	struct buffer attributes;
};

/* A client finds the node that slurm.conf gives this host just as slurmd would. */
static void identify_configless(struct joining *joining)
{
	const char *argv[] = {"scontrol", "show", "aliases", NULL};
	AUTO_NODES struct nodes none = {0};
	AUTO_BUFFER struct buffer aliases = {0};
	AUTO_SHOWN struct shown shown = {0};

	joining->name = identity_name(&none);
	self_await_answer(&shown, joining->name);
	joining->dynamic = shown.count == 0 || shown_is_dynamic(&shown.items[0]);
	if (shown.count == 0 && ask(NULL, argv, &aliases) == ASK_ANSWERED && aliases.length > 0) {
		aliases.data[strcspn(aliases.data, " \n")] = '\0';
		joining->dynamic = text_equal(aliases.data, joining->name);
		string_replace(&joining->name, aliases.data);
	}
}

static void identify(struct joining *joining)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_NODES struct nodes nodes = {0};
	AUTO_BUFFER struct buffer ignored = {0};
	bool mounted = conf_read_live(&conf, &ignored) == 0;

	nodes_read(&nodes, &conf, &ignored);
	if (identity_has_own_arguments() ||
	    (!mounted && (getenv("SLURM_CONF_SERVER") == NULL || ask_needs_daemon()))) {
		joining->name = identity_name(&nodes);
	} else if (mounted) {
		joining->name = identity_name(&nodes);
		joining->dynamic = identity_node(&nodes) == NULL;
	} else {
		identify_configless(joining);
	}
}

/* Only DRAIN holds whatever ReturnToService says, and only a plain reason is safe in this line.
 * The agent puts the real ones in their place. */
static void join_out_of_service(struct joining *joining, const char *state, const char *reason)
{
	AUTO_BUFFER struct buffer note = {0};

	record_put(&note, "state", state);
	record_put(&note, "reason", reason);
	self_note(NOTE_FIRST, &note);
	buffer_add(&joining->attributes, " State=DRAIN Reason=\"" REASON_JOINING "\"");
}

static void join_first(struct joining *joining)
{
	enum node_initial_state state = joining->settings.initial_state;

	if (state != INITIAL_IDLE)
		join_out_of_service(joining, node_settings_states[state],
				    joining->settings.initial_reason);
}

/* The controller keeps the CPUs, memory and GRES that a node first came with. In a new container
 * its jobs are dead already; in the same one, a live job is worth more than the new shape. */
static int reshape(struct joining *joining, const struct shown_node *node)
{
	AUTO_FREE char *reason = reasons_given(node);
	AUTO_BUFFER struct buffer answer = {0};
	bool foreign = reasons_is_foreign(node);

	if (joining->former.length == 0 && shown_has_jobs(node))
		shown_set_state(NULL, node->name, "DOWN", foreign ? reason : REASON_STOPPED,
				&answer);
	if (shown_delete(NULL, node->name, &answer) < 0) {
		fprintf(stderr,
			"the controller keeps this node's old CPUs, memory and GRES until slurmd "
			"restarts with no job or reservation on it: %s\n",
			buffer_text(&answer));
		return -1;
	}
	fputs("this node's CPUs, memory or GRES have changed, so it joins anew\n", stderr);
	if (foreign)
		join_out_of_service(joining, "drain", reason);
	return 0;
}

static int relabel(const struct joining *joining)
{
	const char *given = joining->settings.weight;
	AUTO_FREE char *list = profile_features(&joining->settings);
	AUTO_FREE char *target = string_format("NodeName=%s", joining->name);
	AUTO_FREE char *features = string_format("AvailableFeatures=%s", list);
	AUTO_FREE char *active = string_format("ActiveFeatures=%s", list);
	AUTO_FREE char *weight = string_format("Weight=%s", *given != '\0' ? given : "1");
	const char *argv[] = {"scontrol", "update", target, features, active, weight, NULL};
	AUTO_BUFFER struct buffer answer = {0};

	if (ask(NULL, argv, &answer) == ASK_ANSWERED)
		return 0;
	fprintf(stderr, "cannot update the features and the weight: %s\n", buffer_text(&answer));
	return -1;
}

/* What could not be changed keeps its old digest, so that the next start tries again. */
static void join_again(struct joining *joining, const struct shown_node *node)
{
	AUTO_NODE_TAG struct node_tag known = {0};
	struct node_tag *badge = &joining->badge;

	node_tag_read(&known, node->line);
	if (text_equal(node->reason, REASON_JOINING))
		join_first(joining);
	if (!text_equal(known.shape, badge->shape)) {
		if (reshape(joining, node) == 0)
			return;
		string_replace(&badge->shape, known.shape);
	}
	string_replace(&badge->joined, known.joined);
	if (!text_equal(known.labels, badge->labels) && relabel(joining) < 0)
		string_replace(&badge->labels, known.labels);
}

/* Jobs may be running here, and they need a slurmd more than the controller needs our news. */
static void join_dynamic(struct joining *joining)
{
	const char *former = record_get(&joining->former, "badge");
	AUTO_FREE char *as_shown = string_format("InstanceId=%s", former != NULL ? former : "");
	AUTO_SHOWN struct shown shown = {0};

	profile_describe(&joining->settings, &joining->attributes, &joining->badge);
	if (ask_needs_daemon()) {
		join_first(joining);
		return;
	}
	if (former == NULL || !record_get_number(&joining->former, "dynamic")) {
		self_await_answer(&shown, joining->name);
	} else if (self_ask(&shown, joining->name) != ASK_ANSWERED) {
		node_tag_read(&joining->badge, as_shown);
		return;
	}
	if (shown.count == 0)
		join_first(joining);
	else if (shown_is_dynamic(&shown.items[0]))
		join_again(joining, &shown.items[0]);
}

/* A slurmd that is refused sleeps for a second, so half of that is well spent on a controller that
 * is just starting. One that is away delays a static node no longer than this. */
static void let_controller_start(void)
{
	AUTO_CHILD struct child child = CHILD_NONE;
	AUTO_CONF struct conf conf = {0};

	if (child_fork(&child, HEAD_START_MS)) {
		for (bool found = ask_find_controller(&conf);
		     found && ask_controller_port(&conf) == ASK_NOBODY;)
			clock_sleep(HEAD_START_LOOK_MS);
		_exit(EXIT_SUCCESS);
	}
	child_wait(&child);
}

static void remember(const struct joining *joining, const char *badge)
{
	int64_t first = record_get_number(&joining->former, "first");
	AUTO_BUFFER struct buffer note = {0};

	record_put(&note, "name", joining->name);
	record_put_number(&note, "dynamic", joining->dynamic);
	record_put_number(&note, "first", first != 0 ? first : time(NULL));
	record_put_number(&note, "started", time(NULL));
	record_put(&note, "badge", badge);
	if (self_note(NOTE_NODE, &note) < 0)
		fprintf(stderr, "cannot note which node this is: %m\n");
}

/* Ours come first, so that the user's own arguments win. */
static void add_arguments(const struct joining *joining, const char *badge, struct list *command)
{
	if (joining->dynamic) {
		list_split(command, "-Z -N", " ");
		list_add(command, joining->name);
	}
	if (joining->attributes.length > 0)
		list_adopt(command, string_format("--conf=%s", joining->attributes.data + 1));
	if (joining->dynamic || *joining->badge.group != '\0' ||
	    *joining->badge.switch_path != '\0')
		list_adopt(command, string_format("--instance-id=%s", badge));
}

int node_start_slurmd(char **argv)
{
	static struct joining joining;
	static struct list command;
	AUTO_FREE char *badge = NULL;

	node_settings_read(&joining.settings, NODE_SETTINGS_DIRECTORY);
	self_recall(NOTE_NODE, &joining.former);
	identify(&joining);
	if (joining.dynamic)
		join_dynamic(&joining);
	else
		profile_describe_static(&joining.settings, &joining.badge);
	if (!joining.dynamic && joining.former.length == 0)
		let_controller_start();
	badge = node_tag_format(&joining.badge);
	remember(&joining, badge);
	if (joining.former.length > 0 && joining.dynamic)
		self_prod(AGENT_SERVICE, SIGHUP);
	list_add(&command, *argv++);
	add_arguments(&joining, badge, &command);
	while (*argv != NULL)
		list_add(&command, *argv++);
	program_exec(command.items);
}

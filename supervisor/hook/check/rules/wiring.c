/* Whether clients and nodes would still reach the controller, and the controller its nodes. Where
 * it can be, that is tried with a real connection. */
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/check/slurmd_sample.h"
#include "hook/common/commands.h"
#include "hook/common/node_tag.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/client/node_info.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* Beside a generation's files if `verify` is to test its wiring. */
#define REWIRED_NOTE GENERATION_NOTES "/rewired"

static const struct conf_line *first_wiring_line(const struct review *review)
{
	for (size_t i = 0; i < review->changes.count; i++) {
		const struct difference *change = &review->changes.items[i];

		if (change->class == KEY_WIRING && change->record == NULL)
			return keys_line(&review->next.conf, change->key);
	}
	return NULL;
}

/* The controller still listens on its old port. In the gate it is paused, but the kernel accepts.
 */
static void check_controller_address(struct review *review)
{
	struct endpoint before = endpoint_of_controller(&review->now.conf);
	const struct endpoint named = endpoint_of_controller(&review->next.conf);
	struct endpoint after = endpoint_make(named.host, before.port, NULL);
	enum slurm_result was, is;

	if (endpoint_equal(&before, &after) || (was = endpoint_probe(&before)) == SLURM_FAILED)
		return;
	is = endpoint_probe(&after);
	if (is == SLURM_FAILED)
		conf_say(first_wiring_line(review), &review->hook->rejections,
			 "the controller's address %s does not resolve or cannot be reached, so no "
			 "client would reach the controller",
			 after.host);
	else if (is != SLURM_ANSWERED && was == SLURM_ANSWERED)
		conf_say(first_wiring_line(review), &review->hook->holds,
			 "the controller does not answer at %s, so no client would reach it",
			 after.host);
	else if (after.loopback && !before.loopback)
		conf_say(first_wiring_line(review), &review->hook->holds,
			 "%s is a loopback address, so no other host would reach the controller",
			 after.host);
}

static bool is_listed(const struct controllers *controllers, const char *host)
{
	for (size_t i = 0; i < controllers->count; i++)
		if (text_equal(controllers->items[i].host, host))
			return true;
	return false;
}

/* A client looks up every controller for each request, also while the primary answers. */
static void check_backup_names(struct review *review)
{
	const struct controllers before = endpoint_list_controllers(&review->now.conf);
	const struct controllers after = endpoint_list_controllers(&review->next.conf);
	struct addrinfo *found;

	for (size_t i = 1; i < after.count; i++) {
		const char *host = after.items[i].host;

		if (is_listed(&before, host))
			continue;
		if (getaddrinfo(host, NULL, NULL, &found) == 0)
			freeaddrinfo(found);
		else
			conf_say(first_wiring_line(review), &review->hook->holds,
				 "the backup controller's name %s does not resolve, so every "
				 "client would stall on it; make it resolve, or give its address "
				 "in brackets",
				 host);
	}
}

/* Slurm takes this for SO_LINGER too. One ping is no proof, as only some answers are lost. */
static bool resets_connections(const struct conf *conf)
{
	AUTO_FREE char *option = conf_get_option(conf, "CommunicationParameters", "keepalivetime");
	const char *value = option != NULL ? option : conf_get(conf, "KeepAliveTime");

	return value != NULL && keys_number(value) == 0;
}

static void check_keep_alive(struct review *review)
{
	if (resets_connections(&review->next.conf) && !resets_connections(&review->now.conf))
		conf_say(first_wiring_line(review), &review->hook->holds,
			 "with a keep-alive time of 0, Slurm resets each connection as it closes "
			 "it, so clients would lose answers");
}

static void check_client(struct review *review)
{
	AUTO_FREE char *live_path = path_join(review->now.directory, SLURM_CONF);
	AUTO_BUFFER struct buffer why = {0};

	if (!daemon_info_reaches_controller(review->path, &why) &&
	    daemon_info_reaches_controller(live_path, NULL))
		conf_say(first_wiring_line(review), &review->hook->holds,
			 "with this config, no client would reach the controller: %.300s",
			 why.data);
}

void wiring_check_copy(struct review *review)
{
	check_keep_alive(review);
	if (review->guarded.count == 0 && first_wiring_line(review) != NULL &&
	    endpoint_probe_controller(&review->now.conf, NULL) == SLURM_ANSWERED)
		check_client(review);
}

/* Any node in service may be configless, unless it has said that it mounts the config. */
static void check_configless(struct review *review, const char *live_path)
{
	AUTO_NODE_INFOS struct node_infos infos = {0};
	AUTO_LIST struct list names = {0};
	AUTO_FREE char *summary = NULL;

	if (review->approved ||
	    !conf_has_option(&review->now.conf, "SlurmctldParameters", "enable_configless") ||
	    conf_has_option(&review->next.conf, "SlurmctldParameters", "enable_configless"))
		return;
	if (review->in_gate ||
	    endpoint_probe_controller(&review->now.conf, NULL) != SLURM_ANSWERED ||
	    node_info_query(&infos, live_path, NULL, NULL) != SLURM_ANSWERED)
		list_add(&names, "any");
	for (size_t i = 0; i < infos.count; i++)
		if (!node_info_is(&infos.items[i], NODE_DOWN | NODE_FUTURE | NODE_POWERED_DOWN |
							   NODE_NOT_RESPONDING) &&
		    !text_equal(infos.items[i].instance_type, MOUNTED_INSTANCE_TYPE))
			list_add(&names, infos.items[i].name);
	summary = list_summary(&names);
	if (names.count > 0)
		conf_say(conf_find(&review->next.conf, "SlurmctldParameters"), &review->hook->holds,
			 "without enable_configless, configless nodes could no longer fetch their "
			 "config: %s; if every node mounts the config, force the change",
			 summary);
	else
		conf_say(conf_find(&review->next.conf, "SlurmctldParameters"),
			 &review->hook->warnings,
			 "without enable_configless, a login container must mount the config");
}

static bool is_same_host(const char *name, const char *reported)
{
	size_t length = strcspn(name, ".");

	return reported != NULL && length == strcspn(reported, ".") &&
	       strncmp(name, reported, length) == 0;
}

/* A node that does not answer at its old address has nothing to lose. */
static void compare_answers(struct review *review, const struct slurmd_answer *before,
			    const struct slurmd_answer *after)
{
	const struct slurm_node *was = nodes_find(&review->now.nodes, before->name);
	const struct slurm_node *is = nodes_find(&review->next.nodes, before->name);
	AUTO_FREE char *old_host = daemon_info_get(&before->listing, "Hostname");
	AUTO_FREE char *new_host = daemon_info_get(&after->listing, "Hostname");

	if (old_host == NULL)
		return;
	if (!text_equal(old_host, new_host))
		conf_say(is->shape->line, &review->hook->holds,
			 "%s would be cut off: its slurmd answers at its present address and port, "
			 "but %s at the new; stop the node first",
			 is->name, new_host != NULL ? "another host's does" : "not");
	else if (is_same_host(was->hostname, old_host) && !is_same_host(is->hostname, old_host))
		conf_say(is->shape->line, &review->hook->holds,
			 "%s would be cut off: its slurmd runs on the host %s, not on %s", is->name,
			 old_host, is->hostname);
}

static void check_node_addresses(struct review *review)
{
	AUTO_LIST struct list moved = {0};
	AUTO_SLURMD_SAMPLE struct slurmd_sample before = {0};
	AUTO_SLURMD_SAMPLE struct slurmd_sample after = {0};

	for (size_t i = 0; i < review->next.nodes.count; i++) {
		const struct slurm_node *is = &review->next.nodes.items[i];
		const struct slurm_node *was = nodes_find(&review->now.nodes, is->name);

		if (was != NULL && !was->shape->dormant && node_has_moved(was, is))
			list_add(&moved, is->name);
	}
	before = slurmd_sample_ask(review, &review->now, &moved);
	after = slurmd_sample_ask(review, &review->next, &moved);
	for (size_t i = 0; i < before.count; i++)
		compare_answers(review, &before.items[i], &after.items[i]);
}

void wiring_check(struct review *review)
{
	struct hook *hook = review->hook;
	AUTO_FREE char *live_path = NULL;
	AUTO_FREE char *note = NULL;

	if (!review->has_now || review->approved || !changes_class(review, KEY_WIRING))
		return;
	live_path = path_join(review->now.directory, SLURM_CONF);
	check_controller_address(review);
	check_backup_names(review);
	check_configless(review, live_path);
	check_keep_alive(review);
	/* A guarded key changes the wiring by a restart, so until then the new one cannot work. */
	if (review->guarded.count > 0)
		return;
	check_node_addresses(review);
	if (review->in_gate || hook->rejections.length + hook->holds.length > 0 ||
	    first_wiring_line(review) == NULL)
		return;
	check_client(review);
	note = hook_beside(hook->candidate, REWIRED_NOTE);
	if (!hook->force)
		file_write_text(note, "", 0644);
}

/* The rollback that a refusal causes goes through the gate, so it harms no job either. */
int wiring_verify(char **argv)
{
	AUTO_BUFFER struct buffer why = {0};
	AUTO_FREE char *note = NULL;
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *former_path = NULL;
	struct hook hook;

	(void)argv;
	hook_begin(&hook);
	note = hook_beside(hook.candidate, REWIRED_NOTE);
	path = path_join(hook.candidate, SLURM_CONF);
	former_path = hook.current != NULL ? path_join(hook.current, SLURM_CONF) : NULL;
	if (former_path != NULL && file_exists(note) &&
	    !daemon_info_reaches_controller(path, &why) &&
	    daemon_info_reaches_controller(former_path, NULL)) {
		printf("clients reach the controller with the old config, but not with the new: "
		       "%s\n",
		       why.data);
		return EXIT_REFUSED;
	}
	if (getenv(ENV_TIMED_OUT) == NULL) {
		ask_nodes_await_restart(&hook);
		return EXIT_SUCCESS;
	}
	puts("the services have not answered");
	return EXIT_FAILURE;
}

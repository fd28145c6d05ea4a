/* The Slurm node that this container is. */
#include "hook/common/self.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/bundle.h"
#include "hook/common/identity.h"
#include "hook/common/link_client.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"

enum {
	LOOK_UP_TIMEOUT_MS = 2500,
	FIRST_RETRY_MS = 20,
	LONGEST_RETRY_MS = 1000,
	REMINDER_MS = 30000,
};

static char *own_name;

void self_set_name(const char *name)
{
	string_replace(&own_name, name);
}

/* SELF_FILE is missing if the user has replaced the command that starts slurmd. */
const char *self_name(void)
{
	AUTO_BUFFER struct buffer record = {0};
	AUTO_CONF struct conf conf = {0};
	AUTO_NODES struct nodes nodes = {0};

	if (own_name == NULL && state_file_read(IN_RUN_DIR, SELF_FILE, &record))
		own_name = string_copy(record_get(&record, "name"));
	if (own_name == NULL) {
		endpoint_find_conf(&conf);
		nodes_read(&nodes, &conf, NULL);
		own_name = identity_name(&nodes);
	}
	return own_name;
}

bool self_is_dynamic(void)
{
	AUTO_BUFFER struct buffer record = {0};

	return state_file_read(IN_RUN_DIR, SELF_FILE, &record) &&
	       record_get_number(&record, "dynamic") != 0;
}

/* It probes in a child, because nothing else puts a time limit on a name look-up. */
bool self_finds_controller(struct buffer *why)
{
	AUTO_CHILD struct child child = CHILD_NONE;
	AUTO_CONF struct conf conf = {0};
	int code;

	/* Slurm's clients may still find the controller through DNS records. */
	if (!endpoint_find_conf(&conf))
		return true;
	if (child_fork(&child, LOOK_UP_TIMEOUT_MS))
		_exit((int)endpoint_probe_controller(&conf, NULL));
	code = child_wait(&child);
	if (code != SLURM_ANSWERED)
		buffer_line(why, "the controller %s %s", endpoint_of_controller(&conf).host,
			    code == SLURM_NOT_LISTENING
				    ? "is not running"
				    : "cannot be reached, or its name does not resolve");
	return code == SLURM_ANSWERED;
}

enum slurm_result self_query_node(struct node_infos *infos, const char *name, struct buffer *why)
{
	return self_finds_controller(why) ? node_info_query(infos, NULL, name, why)
					  : SLURM_NOT_LISTENING;
}

enum slurm_result self_query(struct node_infos *infos, struct buffer *why)
{
	return link_query_self(infos, NULL) ? SLURM_ANSWERED
					    : self_query_node(infos, self_name(), why);
}

/* SLURM_CONF_SERVER was set when the container was made, and SlurmctldPort may have changed since.
 */
static void adopt_announced_port(void)
{
	const char *servers = getenv("SLURM_CONF_SERVER");
	AUTO_BUFFER struct buffer bundle = {0};
	AUTO_CONF struct conf conf = {0};
	AUTO_LIST struct list given = list_of(servers, ", \t\r\n");
	AUTO_LIST struct list moved = {0};
	AUTO_FREE char *value = NULL;
	bool has_moved = false;

	if (servers == NULL || !state_file_read(IN_RUN_DIR, SELF_ANNOUNCED_FILE, &bundle))
		return;
	bundle_read_conf(&bundle, &conf);
	FOR_EACH(const char, server, &given) {
		struct endpoint old = endpoint_parse(server);
		struct endpoint new =
			endpoint_make(old.host, endpoint_of_controller(&conf).port, old.port);

		list_adopt(&moved, endpoint_format(&new));
		has_moved = has_moved || (!endpoint_equal(&old, &new) &&
					  endpoint_probe(&new) == SLURM_ANSWERED &&
					  endpoint_probe(&old) != SLURM_ANSWERED);
	}
	value = list_join(&moved, ",");
	if (has_moved)
		setenv("SLURM_CONF_SERVER", value, 1);
}

/* Left to themselves, slurmd and sackd would try only every 10 s, and slurmd later every 128. */
void self_await_controller(struct node_infos *infos, const char *name)
{
	int64_t since_ms = clock_now_ms(), remind_at_ms = since_ms + LONGEST_RETRY_MS;
	AUTO_BUFFER struct buffer why = {0};

	adopt_announced_port();
	for (unsigned attempts = 0; self_query_node(infos, name, &why) != SLURM_ANSWERED;
	     attempts++) {
		if (clock_now_ms() >= remind_at_ms) {
			fprintf(stderr, "waiting for %jd s: %s\n",
				(intmax_t)(clock_now_ms() - since_ms) / 1000, buffer_text(&why));
			remind_at_ms = clock_now_ms() + REMINDER_MS;
		}
		buffer_free(&why);
		clock_sleep(clock_backoff(attempts, FIRST_RETRY_MS, LONGEST_RETRY_MS));
		adopt_announced_port();
	}
}

int self_set_state(const char *state, const char *reason)
{
	AUTO_BUFFER struct buffer error = {0};

	if (node_info_set_state(NULL, self_name(), state, reason, &error) == 0)
		return 0;
	fprintf(stderr, "%s\n", error.data);
	return -1;
}

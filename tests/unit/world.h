/* For the property tests: seeded chance, a clock that moves when told, and an s6 that the test
 * plays. The init's own code runs unchanged, and talks to this s6 through the real FIFOs. */
#pragma once

#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "init/daemon/order.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/protocol/s6.h"
#include "lib/spec/spec.h"

/* A failure shows the seed and all that happened. */
#define assert_holds(condition)                                                                    \
	do {                                                                                       \
		if (!(condition))                                                                  \
			fail_with_story(#condition, __LINE__);                                     \
	} while (0)

static struct {
	uint64_t chance;
	int64_t now_ms;
	struct buffer story;
} world;

/* In place of the C library's. */
int clock_gettime(clockid_t clock_id UNUSED, struct timespec *tp)
{
	*tp = (struct timespec){world.now_ms / 1000, world.now_ms % 1000 * 1000000};
	return 0;
}

/* From 0 to count - 1, the same on every machine. */
static inline unsigned roll(size_t count)
{
	world.chance = world.chance * 6364136223846793005U + 1442695040888963407U;
	return (unsigned)((world.chance >> 33) % MAX(count, 1));
}

#define TELL(...) buffer_line(&world.story, __VA_ARGS__)

static inline void fail_with_story(const char *condition, int line)
{
	fprintf(stderr, "%s\n", buffer_text(&world.story));
	fail_msg("line %d: does not hold: %s", line, condition);
}

static inline void world_begin(unsigned long seed)
{
	world.chance = seed * 0x9e3779b97f4a7c15U;
	world.now_ms = 1000000;
	buffer_free(&world.story);
	/* Nothing flushes the queue, which keeps the log out of the results. */
	log_start_queue();
}

/* Seeds from 1 to `usual`, or to PROPERTY_SEEDS; PROPERTY_SEED names one alone. */
static inline void for_each_seed(unsigned long usual, void (*play)(void))
{
	const char *one = getenv("PROPERTY_SEED"), *count = getenv("PROPERTY_SEEDS");
	unsigned long seed = one != NULL ? strtoul(one, NULL, 10) : 1;
	unsigned long last = one != NULL ? seed : count != NULL ? strtoul(count, NULL, 10) : usual;

	for (; seed <= last; seed++) {
		world_begin(seed);
		TELL("PROPERTY_SEED=%lu", seed);
		play();
	}
}

/* Loads {s6: ..., watch: ...} with no built-in declarations below it. */
static inline void declare_only(struct spec *spec, const struct buffer *text)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_DICT struct dict foreign = {0};
	const struct yaml_node *document;

	TELL("%s", text->data);
	assert_holds(yaml_docs_parse(&docs, "a.yaml", text, &world.story) == 0);
	document = docs.documents.members[0].value;
	assert_holds(decode_entries(&service_table, yaml_get(document, "s6"), &spec->services,
				    &world.story) == 0);
	assert_holds(decode_entries(&watch_table, yaml_get(document, "watch"), &spec->watches,
				    &world.story) == 0);
	assert_holds(spec_resolve(spec, "role", &foreign, &world.story) == 0);
}

/* What is true of a service's process, whatever the init believes. */
enum phase { DOWN, TOLD_TO_START, STARTED, READY, DONE };

struct puppet {
	struct service *service;
	int commands_fd;
	enum phase phase;
	bool told_to_stop;
};

static inline bool puppet_runs(const struct puppet *puppet)
{
	return puppet->phase != DOWN && puppet->phase != DONE;
}

static inline void puppet_say(struct puppet *puppet, const char *events)
{
	struct poller poller = POLLER_EMPTY;

	TELL("%s says %s", service_name(puppet->service), events);
	assert_int_equal(file_write_fd(puppet->service->events_fd, events, strlen(events)), 0);
	service_poll(puppet->service, &poller);
	poller_wait(&poller);
}

static inline void puppet_open(struct puppet *puppet, struct init *init, struct service_spec *spec)
{
	AUTO_FREE char *directory = string_format("services/%s/supervise", spec->entry.name);
	AUTO_FREE char *control = path_join(directory, "control");

	*puppet = (struct puppet){.service = service_new(spec, "services")};
	assert_non_null(puppet->service);
	puppet->service->from_boot = true;
	services_add(&init->services, puppet->service);
	assert_int_equal(mkdir(directory, 0700), 0);
	assert_int_equal(mkfifo(control, 0600), 0);
	puppet->commands_fd = open(control, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	puppet_say(puppet, "s");
}

static inline void puppet_close(struct puppet *puppet)
{
	service_free(puppet->service);
	descriptor_close(&puppet->commands_fd);
}

/* Takes the init's next command, and returns it: 'u', 'd' or 0. */
static inline char puppet_hear(struct puppet *puppet)
{
	char command;

	if (read(puppet->commands_fd, &command, 1) != 1)
		return 0;
	TELL("%s is told %c", service_name(puppet->service), command);
	assert_holds(puppet_runs(puppet) == (command == 'd'));
	puppet->told_to_stop = command == 'd';
	if (command == 'u')
		puppet->phase = TOLD_TO_START;
	return command;
}

static inline void puppet_end(struct puppet *puppet, int status)
{
	bool asked = puppet->told_to_stop;
	AUTO_FREE char *events =
		string_format("<e %d %d>OD", asked ? ENDING_ASKED : ENDING_EXITED, status);

	puppet->phase = !asked && status == 0 && puppet->service->life.oneshot ? DONE : DOWN;
	puppet->told_to_stop = false;
	puppet_say(puppet, events);
}

/* Takes the next step of a process that works. Returns false if it has none to take. */
static inline bool puppet_go_on(struct puppet *puppet)
{
	if (puppet->phase == TOLD_TO_START) {
		puppet->phase = STARTED;
		puppet_say(puppet, "u<m 2 3>");
	} else if (puppet->told_to_stop ||
		   (puppet->phase == STARTED && puppet->service->life.oneshot)) {
		puppet_end(puppet, 0);
	} else if (puppet->phase == STARTED) {
		puppet->phase = READY;
		puppet_say(puppet, "U");
	} else {
		return false;
	}
	return true;
}

static inline void pass_time(int64_t duration_ms)
{
	TELL("%jd ms pass", (intmax_t)duration_ms);
	world.now_ms += duration_ms;
}

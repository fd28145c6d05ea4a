/* Random services, with random crashes and commands, under the real order.c. */
#include "world.h"

enum { MOST_SERVICES = 7, EVENTS = 120, TURN_LIMIT = 1000, BUDGET_MS = 30000, AFTER_MS = 10000 };

static struct init init;
static int64_t boot_ms, wake_ms, last_turn_ms;
static size_t count;
static struct actor {
	struct puppet puppet;
	bool needs[MOST_SERVICES]; /* by `depends`, directly or not */
	bool stopped;		   /* by an admin */
	bool restarting;	   /* likewise */
	bool crashed;		   /* and not started since */
	bool ever_done;
	unsigned crashes;
	int64_t down_ms; /* since the first of them */
} actors[MOST_SERVICES];

static const struct service_spec *spec_of(const struct actor *actor)
{
	return actor->puppet.service->spec;
}

static struct actor *actor_named(const char *name)
{
	return &actors[name[1] - '0'];
}

static bool is_up(const struct actor *actor)
{
	return actor->puppet.phase >= READY && !actor->stopped && !actor->restarting;
}

static bool is_chained(const struct actor *actor)
{
	return spec_of(actor)->type == SERVICE_ONESHOT && spec_of(actor)->depends.count == 0;
}

static void write_service(size_t index, struct buffer *text)
{
	bool oneshot = roll(3) == 0;

	buffer_printf(text, "  s%zu: {command: x, type: %s, optional: %d, depends: [", index,
		      oneshot ? "oneshot" : "longrun", roll(3) == 0);
	for (size_t i = 0; i < index; i++) {
		if (roll(3) != 0)
			continue;
		buffer_printf(text, "s%zu, ", i);
		actors[index].needs[i] = true;
		for (size_t j = 0; j < i; j++)
			actors[index].needs[j] |= actors[i].needs[j];
	}
	buffer_add(text, "]");
	if (index > 0 && roll(4) == 0)
		buffer_printf(text, ", after: s%u", roll(index));
	if (!oneshot)
		buffer_printf(text, ", critical: %d", roll(3) == 0);
	if (!oneshot)
		buffer_printf(text, ", stopsFirst: %d", roll(5) == 0);
	buffer_add(text, "}\n");
}

static void boot(void)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_SPEC struct spec spec = {0};

	memset(actors, 0, sizeof(actors));
	init = (struct init){.role = "role", .declared = true};
	boot_ms = world.now_ms;
	count = 2 + roll(MOST_SERVICES - 1);
	buffer_add(&text, "watch: {}\ns6:\n");
	for (size_t i = 0; i < count; i++)
		write_service(i, &text);
	declare_only(&spec, &text);
	for (size_t i = 0; i < count; i++)
		puppet_open(&actors[i].puppet, &init, entries_take(&spec.services, 0));
}

static void judge_start(const struct actor *actor)
{
	const struct service_spec *spec = spec_of(actor);

	assert_holds(!init.stopping && !actor->stopped);
	if (actor->crashed)
		return;
	for (size_t i = 0; i < spec->depends.count; i++)
		assert_holds(is_up(actor_named(spec->depends.items[i])));
	if (spec->after.count > 0 && world.now_ms < boot_ms + AFTER_MS)
		assert_holds(is_up(actor_named(spec->after.items[0])));
	for (const struct actor *other = actors; other < actors + count; other++)
		if (is_chained(other) && !other->stopped &&
		    (spec->type == SERVICE_LONGRUN || (is_chained(actor) && other < actor)))
			assert_holds(is_up(other) || (spec_of(other)->optional && other->crashed));
}

static bool is_needed_by_one_that_stops(const struct actor *actor)
{
	for (const struct actor *other = actors; other < actors + count; other++)
		if (other->needs[actor - actors] && puppet_runs(&other->puppet) &&
		    (init.stopping || other->stopped || other->restarting))
			return true;
	return false;
}

static void judge_stop(const struct actor *actor)
{
	assert_holds(init.stopping || actor->stopped || actor->restarting);
	assert_holds(!is_needed_by_one_that_stops(actor));
	for (const struct actor *other = actors; init.stopping && other < actors + count; other++)
		if (spec_of(other)->stops_first && puppet_runs(&other->puppet) &&
		    !is_needed_by_one_that_stops(other))
			assert_holds(spec_of(actor)->stops_first);
}

static bool may_end_the_container(const struct actor *actor)
{
	if (spec_of(actor)->type == SERVICE_ONESHOT)
		return actor->crashed && !actor->ever_done && !spec_of(actor)->optional;
	return spec_of(actor)->critical && actor->crashed && actor->crashes >= 3 &&
	       actor->down_ms >= BUDGET_MS;
}

static void judge_container(void)
{
	bool may_end = false, must_end = false, all_up = true;
	AUTO_FREE char *unready = order_unready(&init);

	for (const struct actor *actor = actors; actor < actors + count; actor++) {
		may_end |= may_end_the_container(actor);
		must_end |= may_end_the_container(actor) && spec_of(actor)->type == SERVICE_ONESHOT;
		all_up &= spec_of(actor)->optional || is_up(actor);
	}
	assert_holds((unready == NULL) == all_up);
	wake_ms = order_judge(&init, world.now_ms);
	assert_holds(init.stopping ? may_end : !must_end);
}

static void hear_commands(struct actor *actor)
{
	for (char command; (command = puppet_hear(&actor->puppet)) != 0;) {
		if (command == 'd') {
			judge_stop(actor);
		} else {
			judge_start(actor);
			actor->crashed = actor->restarting = false;
		}
	}
}

static void count_time_down(void)
{
	for (struct actor *actor = actors; actor < actors + count; actor++)
		if (actor->crashes > 0 &&
		    (actor->puppet.phase != READY || actor->puppet.told_to_stop))
			actor->down_ms += world.now_ms - last_turn_ms;
	last_turn_ms = world.now_ms;
}

/* One turn of the init's loop. */
static void turn(void)
{
	count_time_down();
	for (int i = 0; order_advance(&init, world.now_ms); i++)
		assert_holds(i < TURN_LIMIT);
	for (size_t i = 0; i < count; i++)
		hear_commands(&actors[i]);
	if (!init.stopping)
		judge_container();
	for (size_t i = 0; i < count; i++)
		wake_ms = MIN(wake_ms, lifecycle_deadline(&actors[i].puppet.service->life));
}

static void crash(struct actor *actor)
{
	if (actor->puppet.phase != STARTED && actor->puppet.phase != READY)
		return;
	if (!actor->puppet.told_to_stop) {
		actor->crashed = !actor->stopped && !actor->restarting;
		actor->crashes++;
	}
	puppet_end(&actor->puppet, W_EXITCODE(1, 0));
}

static bool go_on(struct actor *actor)
{
	bool moved = puppet_go_on(&actor->puppet);

	actor->ever_done |= actor->puppet.phase == DONE;
	return moved;
}

static void command(struct actor *actor, bool stop)
{
	TELL("an admin %s %s", stop ? "stops" : "restarts", spec_of(actor)->entry.name);
	actor->stopped = stop;
	actor->restarting = !stop;
	actor->crashed = false;
	if (stop)
		service_stop(actor->puppet.service);
	else
		service_start(actor->puppet.service, true);
}

/* In some runs the services crash a lot, as nothing else uses up a budget. */
static void happen(unsigned crashes_in_100)
{
	struct actor *actor = &actors[roll(count)];
	unsigned event = roll(100);

	if (event < crashes_in_100)
		crash(actor);
	else if (event < 85)
		go_on(actor);
	else if (event < 90)
		command(actor, roll(3) == 0);
	else
		pass_time(10 << roll(12));
	turn();
}

/* Nothing fails any more. Time passes only as far as the init has asked to be woken. */
static void come_to_rest(void)
{
	for (int i = 0;; i++) {
		size_t first = roll(count), tried = 0;

		assert_holds(i < TURN_LIMIT);
		turn();
		while (tried < count && !go_on(&actors[(first + tried) % count]))
			tried++;
		if (tried == count && (init.stopping || wake_ms == NEVER))
			return;
		if (tried == count)
			pass_time(MAX(wake_ms - world.now_ms, 0));
	}
}

static void require_recovery(void)
{
	for (struct actor *actor = actors; actor < actors + count && !init.stopping; actor++) {
		if (actor->stopped || (actor->crashed && spec_of(actor)->type == SERVICE_ONESHOT))
			command(actor, false);
		turn();
	}
	come_to_rest();
	for (size_t i = 0; !init.stopping && i < count; i++)
		assert_holds(is_up(&actors[i]));
}

static void play(void)
{
	unsigned crashes_in_100 = roll(3) * 20;

	boot();
	turn();
	for (unsigned left = roll(EVENTS * 2UL); left > 0 && !init.stopping; left--)
		happen(crashes_in_100);
	if (!init.stopping && roll(2) == 0)
		require_recovery();
	TELL("SIGTERM");
	init_stop(&init, EXIT_SUCCESS);
	come_to_rest();
	assert_holds(order_all_stopped(&init));
	for (size_t i = 0; i < count; i++) {
		assert_holds(!puppet_runs(&actors[i].puppet));
		puppet_close(&actors[i].puppet);
	}
	free(init.services.items);
	dict_free(&init.services.by_name);
}

static void services_start_and_stop_in_order_whatever_happens(void **state UNUSED)
{
	for_each_seed(200, play);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(services_start_and_stop_in_order_whatever_happens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

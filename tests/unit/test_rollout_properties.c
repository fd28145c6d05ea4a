/* Random edits, verdicts, crashes and delays under the real rollout. The workers are real, and so
 * are the mounts, the generations and the store. The test plays the commands and the daemon. */
#include "world.h"

#include "init/watch/pipeline.h"
#include "init/watch/watches.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"

enum { EVENTS = 150, TURN_LIMIT = 2000 };

/* A file says what it is. The check rejects `bad`, holds `risky` while jobs run and has `heavy`
 * restart the daemon. The daemon refuses `poison`, and `verify` refuses `wrong`. */
static const char *const kinds[] = {"good", "good", "bad", "risky", "heavy", "poison", "wrong"};
enum { KINDS_NEVER_REFUSED = 5 };

static struct init init = {.watches = {.role = "role", .inotify.fd = -1}};
static struct watch *base, *layer;
static struct puppet puppet;
static struct scene {
	bool by_restart;
	bool layer_is_culprit;
	bool sluggish; /* the daemon, so that it often does not answer in time */
	bool jobs_run;
	bool flaky; /* `run` fails, though it refuses nothing */
	unsigned forced_serial;
	bool reload_asked;
	char *loaded;	/* what the daemon runs on */
	pid_t finished; /* a child that has ended, of which the init has not heard */
	bool cordoned;	/* by the check, until `finally` */
} scene;

/* The caller frees these. */
static char *read_in(const char *directory, const char *name)
{
	AUTO_FREE char *path = path_join(directory, name);
	char *text = content_of(path);

	return text != NULL ? text : string_copy("");
}

static char *settings_in(const char *files)
{
	AUTO_FREE char *own = read_in(files, "value");
	AUTO_FREE char *layers = read_in(files, "../source/layer/value");

	return string_format("%s/%s", own, layers);
}

static bool has(const char *files, const char *kind)
{
	AUTO_FREE char *settings = settings_in(files);

	return strstr(settings, kind) != NULL;
}

/* Like the real ones it merges the layer. It also leaves a flag file if the change must not go
 * live. */
static int check(const char *candidate, const char *current)
{
	AUTO_FREE char *next = settings_in(candidate);
	AUTO_FREE char *now = *current != '\0' ? settings_in(current) : NULL;
	bool holds = has(candidate, "risky") && scene.jobs_run && !text_equal(next, now);

	if (chdir(candidate) < 0 || file_write_text("merged", next, 0644) < 0 ||
	    has(candidate, "bad"))
		return VERDICT_REJECT;
	if (holds && base->answered >= scene.forced_serial)
		file_write_text("../held", "", 0644);
	if (holds)
		return VERDICT_HOLD;
	if (text_equal(next, now) && getenv(ENV_PUSH) == NULL)
		return VERDICT_NO_ACTION;
	return has(candidate, "heavy") ? VERDICT_RESTART : VERDICT_APPLY;
}

/* It also decides when the daemon is silent, so it has to look. */
static int verify(const char *candidate)
{
	AUTO_FREE char *settings = settings_in(candidate);

	if (has(candidate, "wrong"))
		return EXIT_REFUSED;
	return text_equal(scene.loaded, settings) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* These three stand in for the C library's. The first is called in the command's own process. */
int execvp(const char *file, char *const argv[] UNUSED)
{
	const char *candidate = or_null(getenv(ENV_CANDIDATE));

	if (strcmp(file, "check") == 0)
		_exit(check(candidate, or_null(getenv(ENV_CURRENT))));
	if (strcmp(file, "verify") == 0)
		_exit(verify(candidate));
	_exit(scene.flaky);
}

int sigqueue(pid_t pid UNUSED, int sig UNUSED, const union sigval val UNUSED)
{
	TELL("the daemon is told to reload");
	scene.reload_asked = true;
	return 0;
}

int fsync(int fd UNUSED)
{
	return 0;
}

static bool is_refusable(void)
{
	return has("live", "poison") || has("live", "wrong");
}

static bool has_pending_action(void)
{
	return base->rollout.live != LIVE_CONFIRMED;
}

static bool reap_child(void)
{
	pid_t pid = scene.finished;
	int status;

	if (pid == 0)
		return false;
	scene.finished = 0;
	assert_int_equal(waitpid(pid, &status, 0), pid);
	watches_claim(&init.watches, pid, status);
	return true;
}

/* A child does its work at once, so that a seed always plays the same way. */
static void let_child_finish(void)
{
	enum rollout_state step = base->rollout.state;
	pid_t pid = base->worker.child.pid;
	siginfo_t ending;

	/* The init has given up on the last one. */
	if (pid != scene.finished)
		reap_child();
	if (pid == 0 || pid == scene.finished)
		return;

	assert_int_equal(waitid(P_PID, (id_t)pid, &ending, WEXITED | WNOWAIT), 0);
	scene.finished = pid;
	TELL("step %d of generation %u, for %s, gives %d", step, base->rollout.last,
	     base->member == layer ? "layer" : "base", ending.si_status);
	assert_holds(ending.si_code == CLD_EXITED);
	scene.cordoned |= step == ROLLOUT_CHECKING;
	scene.cordoned &= step != ROLLOUT_FINISHING || ending.si_status != 0;
	/* What the check has set up stands until the action is over. */
	assert_holds(step != ROLLOUT_FINISHING || !has_pending_action());
}

static bool is_settled(void)
{
	return base->state == WATCH_APPLIED && layer->state == WATCH_APPLIED &&
	       base->rollout.state == ROLLOUT_IDLE && !has_pending_action();
}

static void judge(void)
{
	AUTO_FREE char *live = read_in("live", "merged");

	assert_holds(base->rollout.current == 0 || *live != '\0');
	assert_holds(!has("live", "bad") && !file_exists("live/../held"));
	assert_holds(base->rollout.current > 0 || !puppet_runs(&puppet));
	if (has_pending_action() && base->rollout.state == ROLLOUT_IDLE)
		assert_holds(pipeline_deadline(&init.watches, base) != NEVER);
	/* A commit swaps before the init hears of it. */
	if (!has_pending_action() && base->rollout.state != ROLLOUT_COMMITTING &&
	    puppet.phase == READY && !puppet.told_to_stop)
		assert_holds(text_equal(scene.loaded, live));
	for (size_t i = 0; i < init.watches.count; i++)
		if (init.watches.items[i]->state >= WATCH_HELD)
			assert_holds(init.watches.items[i]->reason != NULL);
}

/* One turn of the init's loop. */
static void turn(void)
{
	for (int i = 0, moved = true; moved; i++) {
		bool refusable = is_refusable();
		enum rollout_state before = base->rollout.state;

		assert_holds(i < TURN_LIMIT);
		moved = pipeline_advance(&init.watches, base, world.now_ms);
		let_child_finish();
		/* Neither silence nor a crash nor a failed command takes files back. */
		if (base->rollout.state == ROLLOUT_ROLLING_BACK && before != ROLLOUT_ROLLING_BACK)
			assert_holds(refusable);
		moved |= order_advance(&init, world.now_ms);
	}
	while (puppet_hear(&puppet) != 0)
		scene.reload_asked = false;
	judge();
}

static bool daemon_go_on(void)
{
	AUTO_FREE char *live = read_in("live", "merged");

	if (puppet.phase == TOLD_TO_START)
		string_replace(&scene.loaded, live);
	if (puppet.phase == STARTED && !puppet.told_to_stop && strstr(scene.loaded, "poison")) {
		puppet_end(&puppet, W_EXITCODE(1, 0));
		return true;
	}
	if (puppet.phase != READY || !scene.reload_asked)
		return puppet_go_on(&puppet);
	scene.reload_asked = false;
	if (!has("live", "poison"))
		string_replace(&scene.loaded, live);
	puppet_say(&puppet, has("live", "poison") ? "<f 1 0>" : "<r 1 0>");
	return true;
}

static void boot(void)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_SPEC struct spec spec = {0};
	AUTO_FREE char *here = get_current_dir_name();

	buffer_printf(&text,
		      "s6: {daemon: {type: longrun, command: x}}\n"
		      "watch:\n"
		      "  layer: {from: /config/layer, into: base, optional: true}\n"
		      "  base: {from: /config/base, to: %s/live, persist: always, %s,\n"
		      "    check: check, run: run, verify: verify, finally: finally}",
		      here, scene.by_restart ? "restart: daemon" : "signal: {daemon: HUP}");
	declare_only(&spec, &text);
	init.services = (struct services){0};
	init.watches.services = &init.services;
	init.watches.items = NULL;
	init.watches.count = 0;
	puppet_open(&puppet, &init, entries_take(&spec.services, 0));
	watches_declare(&init.watches, &spec.watches);
	base = watches_find(&init.watches, "base");
	layer = watches_find(&init.watches, "layer");
	let_child_finish();
}

/* All is lost but the mounts and the store. */
static void die(void)
{
	reap_child();
	watch_free(layer);
	watch_free(base);
	puppet_close(&puppet);
	free(init.watches.items);
	free(init.services.items);
	dict_free(&init.watches.by_name);
	dict_free(&init.services.by_name);
	scene.forced_serial = 0;
	scene.reload_asked = false;
}

/* Jobs may run on what was live, so that is what it has to come back on. */
static void reboot(void)
{
	AUTO_FREE char *before = read_in("live", "merged");
	AUTO_FREE char *after = NULL;

	TELL("the container is killed");
	die();
	assert_holds(!file_exists("live"));
	boot();
	after = read_in("live", "merged");
	assert_holds(strcmp(before, after) == 0);
}

/* Few versions, so that some edits bring earlier bytes back. */
static void edit(struct watch *watch, const char *name, const char *kind)
{
	AUTO_FREE char *path = string_format("config/%s/%s", watch_name(watch), name);
	AUTO_FREE char *text = string_format("%s %u", kind, roll(2));

	TELL("%s becomes %s", path, text);
	put(path, text);
	watch->touched = true;
	debounce_touch(&watch->debounce, roll(2) == 0, world.now_ms);
}

/* Only one of the two brings files that get refused. Should both have such files in force, it
 * takes --force to mend them, as each change is tried with the other's. */
static void edit_at_random(struct watch *watch)
{
	bool culprit = (watch == layer) == scene.layer_is_culprit;

	edit(watch, "value", kinds[roll(culprit ? COUNT_OF(kinds) : KINDS_NEVER_REFUSED)]);
}

static void apply(bool force)
{
	unsigned serial = watch_request(base, force);

	TELL("apply%s", force ? " --force" : "");
	if (force)
		scene.forced_serial = serial;
}

static void kill_daemon(void)
{
	scene.reload_asked = false;
	if (puppet.phase == STARTED || puppet.phase == READY)
		puppet_end(&puppet, SIGKILL);
}

/* The init hears of a worker's end before it looks at the clock. A command may really hang. */
static void delay(int64_t duration_ms)
{
	enum rollout_state step = base->rollout.state;

	if (step != ROLLOUT_CHECKING && step != ROLLOUT_RUNNING && step != ROLLOUT_VERIFYING &&
	    step != ROLLOUT_PROBING)
		reap_child();
	pass_time(duration_ms);
}

static void happen(void)
{
	unsigned event = roll(100);

	if (event < 45)
		reap_child();
	else if (event < (scene.sluggish ? 47 : 65))
		daemon_go_on();
	else if (event < (scene.sluggish ? 54 : 67))
		edit(base, "comment", "none");
	else if (event < 79)
		delay(10 << roll(15));
	else if (event < 87)
		edit_at_random(base);
	else if (event < 90)
		edit_at_random(layer);
	else if (event < 93)
		apply(roll(2) == 0);
	else if (event < 95)
		TELL("jobs run: %d", scene.jobs_run = !scene.jobs_run);
	else if (event < 97)
		TELL("run fails: %d", scene.flaky = roll(3) == 0);
	else if (event < 99)
		kill_daemon();
	else
		reboot();
	turn();
}

/* When all is still, time passes only if the init has asked to be woken, so a lost wake-up shows.
 */
static void come_to_rest(void)
{
	for (int i = 0;; i++) {
		int64_t wake_ms;

		assert_holds(i < TURN_LIMIT);
		world.now_ms++;
		turn();
		if (reap_child() || daemon_go_on())
			continue;
		wake_ms = MIN(pipeline_deadline(&init.watches, base),
			      lifecycle_deadline(&puppet.service->life));
		if (wake_ms == NEVER)
			return;
		pass_time(MAX(wake_ms - world.now_ms, 0));
	}
}

static void require_recovery(void)
{
	AUTO_FREE char *own = NULL;
	AUTO_FREE char *layers = NULL;
	AUTO_FREE char *wanted = NULL;

	scene.jobs_run = scene.flaky = false;
	/* With no edit to help it along, a pending action is still carried out. A --force
	 * that is still to be served may put refusable files in for good. */
	if (!is_refusable() && base->answered >= scene.forced_serial) {
		come_to_rest();
		assert_holds(!has_pending_action());
	}
	edit(base, "value", "mended");
	edit(layer, "value", "mended");
	own = read_in("config/base", "value");
	layers = read_in("config/layer", "value");
	wanted = string_format("%s/%s", own, layers);
	come_to_rest();
	/* One may have been refused for the other's fault, and then waits for `apply`. */
	assert_holds(!base->refused || !layer->refused);
	if (base->refused || layer->refused) {
		watch_request(base->refused ? base : layer, false);
		come_to_rest();
	}
	assert_holds(is_settled() && puppet.phase == READY && text_equal(scene.loaded, wanted));
	assert_holds(base->answered == base->request.serial && !scene.cordoned);
	assert_holds(!file_exists("store/generations/role/base+fallback"));
}

static void clear_scene(void)
{
	die();
	free(scene.loaded);
	assert_int_equal(tree_remove("config") + tree_remove("store"), 0);
}

static void play(void)
{
	scene = (struct scene){.by_restart = roll(3) == 0};
	scene.layer_is_culprit = roll(3) == 0;
	scene.sluggish = roll(3) == 0;
	scene.jobs_run = roll(2) == 0;
	put("config/base/value", "first");
	boot();
	if (roll(4) != 0)
		come_to_rest();
	scene.flaky = roll(3) == 0;
	for (int i = 0; i < EVENTS; i++)
		happen();
	require_recovery();
	clear_scene();
}

static void move(const char *variable, const char *scratch, const char *name)
{
	AUTO_FREE char *path = path_join(scratch, name);

	setenv(variable, path, 1);
}

static void set_stage(const char *scratch)
{
	move("SLURM_INIT_CONFIG_DIR", scratch, "config");
	move("SLURM_INIT_RUN_DIR", scratch, "run");
	move("SLURM_INIT_STORE_DIR", scratch, "store");
	world_begin(0);
}

static void only_what_passed_goes_live_and_mended_files_always_do(void **state)
{
	set_stage(*state);
	for_each_seed(30, play);
}

/* Until the base has that state, and its last request an answer. */
static void play_until(enum watch_state state)
{
	for (int i = 0; base->state != state || base->answered < base->request.serial; i++) {
		assert_holds(i < TURN_LIMIT);
		pass_time(10);
		turn();
		if (!reap_child())
			daemon_go_on();
	}
}

/* Boots on a layer that the daemon fails on, and so on whatever the base tries. */
static void reach_stalemate(const char *scratch, const char *first)
{
	set_stage(scratch);
	scene = (struct scene){.by_restart = true};
	put("config/base/value", first);
	put("config/layer/value", "poison");
	boot();
	for (turn(); reap_child(); turn())
		continue;
	edit(base, "value", "good");
	play_until(WATCH_HELD);
}

static void held_change_does_not_keep_its_cure_waiting(void **state)
{
	reach_stalemate(*state, "first");
	require_recovery();
	clear_scene();
}

static void force_mends_a_base_and_a_layer_that_are_both_refused(void **state)
{
	reach_stalemate(*state, "poison");
	apply(true);
	play_until(WATCH_APPLYING);
	assert_holds(has("live", "good"));
	edit(layer, "value", "mended");
	come_to_rest();
	assert_holds(is_settled() && puppet.phase == READY);
	clear_scene();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(only_what_passed_goes_live_and_mended_files_always_do),
		TEST_IN_SCRATCH(held_change_does_not_keep_its_cure_waiting),
		TEST_IN_SCRATCH(force_mends_a_base_and_a_layer_that_are_both_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

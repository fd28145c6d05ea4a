/* Sequences of declarations, put into force by the daemon's own code while its watches are at work.
 * The input chooses among the pieces below, so every path stays in the working directory. */
#include "fuzz.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init/daemon/declare.h"
#include "init/daemon/order.h"
#include "init/daemon/request.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

enum { MOST_STEPS = 40, TURN_LIMIT = 1000 };

static const char *const watches[] = {"a", "b", "c", "init"};
static const char *const services[] = {"x", "y", "munge"};
/* %s is the working directory. A command exits with its name. */
static const char *const watch_keys[] = {
	"into: a",
	"into: b",
	"into: init",
	"to: %s/live/1",
	"to: %s/live/2",
	"from: /config/c",
	"targets: [controller]",
	"targets: [compute]",
	"enabled: false",
	"declarations: false",
	"declarations: true",
	"optional: true",
	"persist: always",
	"secret: true",
	"interval: 1h",
	"files: {f: {interval: 1h}}",
	"check: ['0']",
	"check: ['1']",
	"check: ['75']",
	"run: ['1']",
	"verify: ['65']",
	"finally: ['0']",
	"restart: [x]",
	"restart: [munge]",
	"signal: {munge: HUP}",
	"restart: [x=HUP]",
};
static const char *const service_keys[] = {
	"depends: [x]",	  "depends: [y]",     "depends: [munge]", "depends: [munge=ready]",
	"after: [y]",	  "needs: [a]",	      "onlyWith: b",	  "enabled: false",
	"critical: true", "targets: [login]", "args: [1]",	  "env: {A: 1}",
};

static struct init init;
static const unsigned char *rest, *end;
static char *here;

/* In place of the C library's. */
int execvp(const char *file, char *const argv[])
{
	(void)argv;
	_exit((int)strtol(file, NULL, 10));
}

int fsync(int fd)
{
	(void)fd;
	return 0;
}

static size_t choose(size_t count)
{
	return rest < end ? *rest++ % count : 0;
}

/* Each key is a document of its own, which overlays those before it. */
static void add_keys(struct buffer *text, const char *section, const char *name,
		     const char *const *keys, size_t count)
{
	for (size_t left = choose(3); left > 0; left--) {
		AUTO_FREE char *key = string_format(keys[choose(count)], here);

		buffer_printf(text, "--- {%s: {%s: {%s}}}\n", section, name, key);
	}
}

static void edit(const char *mount, const char *name, const char *text)
{
	AUTO_FREE char *path = string_format("config/%s/%s", mount, name);

	put(path, text, strlen(text));
	if (watches_find(&init.watches, mount) != NULL)
		watch_retry_at(watches_find(&init.watches, mount), 0);
}

static void edit_declarations(void)
{
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < COUNT_OF(watches); i++) {
		if (choose(4) == 0)
			continue;
		if (strcmp(watches[i], "init") != 0)
			buffer_printf(&text, "--- {watch: {%s: {from: /config/%s}}}\n", watches[i],
				      watches[i]);
		add_keys(&text, "watch", watches[i], watch_keys, COUNT_OF(watch_keys));
	}
	for (size_t i = 0; i < COUNT_OF(services); i++) {
		if (choose(4) == 0)
			continue;
		buffer_printf(&text, "--- {s6: {%s: {type: %s, command: x}}}\n", services[i],
			      choose(4) == 0 ? "oneshot" : "longrun");
		add_keys(&text, "s6", services[i], service_keys, COUNT_OF(service_keys));
	}
	edit("init", "a.yaml", buffer_text(&text));
}

/* Plays an s6 under which every service starts and stops at once. */
static bool answer_for(struct service *service)
{
	const struct lifecycle *life = &service->life;
	const char *events = !life->supervised		     ? "s"
			     : life->state == STATE_STOPPING ? "<e 2 0>OD"
			     : life->state != STATE_STARTING ? ""
			     : life->oneshot		     ? "u<e 1 0>OD"
							     : "uU";
	struct poller poller = POLLER_EMPTY;

	if (*events == '\0')
		return false;
	REQUIRE(file_write_fd(service->events_fd, events, strlen(events)) == 0);
	service_poll(service, &poller);
	poller_wait(&poller);
	return true;
}

static void advance(void)
{
	bool moved = true;

	for (int i = 0; moved; i++) {
		REQUIRE(i < TURN_LIMIT);
		moved = watches_advance(&init.watches, clock_now_ms());
		moved |= declare_advance(&init);
		moved |= order_advance(&init, clock_now_ms());
		REQUIRE(watches_find(&init.watches, "init") != NULL);
	}
}

static bool reap(const struct worker *worker)
{
	pid_t pid = worker->child.pid;
	int status;

	if (pid == 0)
		return false;
	REQUIRE(waitpid(pid, &status, 0) == pid && WIFEXITED(status));
	watches_claim(&init.watches, pid, status);
	return true;
}

/* Lets one watch, or all, take steps until they rest, or for so many turns. The others stand still.
 */
static void run(const char *only, size_t turns)
{
	for (bool moved = true; moved && turns > 0; turns--) {
		advance();
		moved = false;
		for (size_t i = 0; i < init.services.count; i++)
			moved |= answer_for(init.services.items[i]);
		for (size_t i = 0; i < init.watches.count; i++) {
			struct watch *watch = init.watches.items[i];

			reap(&watch->rescan);
			if (only == NULL || strcmp(only, watch_name(watch)) == 0)
				moved |= reap(&watch->worker);
		}
	}
	advance();
}

static void request(const char *command)
{
	struct call call = {.privileged = true};

	record_put(&call.request, "command", command);
	record_put_number(&call.request, "force", (int64_t)choose(2));
	request_serve(&init, &call);
	request_free(&call);
}

static void boot(void)
{
	struct spec built_in = {0};
	AUTO_BUFFER struct buffer error = {0};

	init = (struct init){.role = "compute",
			     .scanner.directory = (char *)"services",
			     .watches = {.role = "compute",
					 .services = &init.services,
					 .inotify = init.watches.inotify}};
	REQUIRE(spec_load(&built_in, init.role, NULL, &error) == 0 &&
		declare_first(&init, &built_in, &error) == 0);
}

/* Only the mounts and the store are left. */
static void die(void)
{
	watches_abandon(&init.watches);
	while (wait(NULL) > 0)
		continue;
	watches_declare(&init.watches, &(struct entries){0});
	while (init.services.count > 0)
		services_remove(&init.services, 0);
	free(init.watches.items);
	free(init.services.items);
	list_free(&init.notices);
}

static void take_step(void)
{
	static const char *const commands[] = {"apply", "settle", "status", "diff"};
	size_t step = choose(16);

	if (step < 5) {
		edit_declarations();
		run("init", choose(8));
	} else if (step < 8) {
		const char *mount = watches[choose(3)];

		edit(mount, "f", watches[choose(3)]);
	} else if (step < 14) {
		run(NULL, 1 + choose(4));
	} else if (step < 15) {
		request(commands[choose(COUNT_OF(commands))]);
	} else {
		die();
		boot();
	}
}

static void move(const char *variable, const char *name)
{
	AUTO_FREE char *path = path_join(here, name);

	setenv(variable, path, 1);
}

static void set_up(void)
{
	here = get_current_dir_name();
	move("SLURM_INIT_CONFIG_DIR", "config");
	move("SLURM_INIT_RUN_DIR", "run");
	move("SLURM_INIT_STORE_DIR", "store");
	/* With this in place of inotify, no edit has to wait for its debounce. */
	init.watches.inotify.fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	log_start_queue();
}

static void fuzz(const struct buffer *input)
{
	static const char *const directories[] = {"config", "run", "store", "live", "services"};

	if (here == NULL)
		set_up();
	for (size_t i = 0; i < COUNT_OF(directories); i++)
		tree_remove(directories[i]);
	rest = (const unsigned char *)input->data;
	end = rest + input->length;
	boot();
	for (size_t i = 0; i < 3; i++)
		edit(watches[i], "f", "first");
	for (int i = 0; i < MOST_STEPS && rest < end; i++)
		take_step();
	/* Whatever came before, the init watch takes the next good edit when it is asked to. */
	edit("init", "a.yaml", "watch: {last: {from: /config/last}}");
	watch_request(watches_find(&init.watches, "init"), false);
	run("init", TURN_LIMIT);
	/* It may be waiting for a critical service, so let its timeout pass. */
	watches_find(&init.watches, "init")->rollout.action_due_ms = 0;
	run("init", TURN_LIMIT);
	REQUIRE(init.watches.count == 2 && watches_find(&init.watches, "last") != NULL);
	die();
}

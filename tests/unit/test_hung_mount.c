/* A mount that hangs, in a way that not even SIGKILL ends, delays only its own watch. */
#include "unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "init/watch/watches.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum { DEADLINE_MS = 30000, MOST_STUCK = 3 };

static struct watches set;
static struct services services;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

/* In place of the C library's. While `dead` exists, reading the hung mount leaves a file in `stuck`
 * and blocks. */
int statx(int fd, const char *path, int flags, unsigned mask, struct statx *status)
{
	AUTO_FREE char *link = string_format("/proc/self/fd/%d", fd);
	AUTO_FREE char *target = link_read(link);
	AUTO_FREE char *trace = string_format("stuck/%d", getpid());

	while (target != NULL && text_ends(target, "/config/hung/f") && file_exists("dead")) {
		file_write_text(trace, "", 0644);
		clock_sleep(20);
	}
	return (int)syscall(SYS_statx, fd, path, flags, mask, status);
}

int kill(pid_t pid UNUSED, int number UNUSED)
{
	return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* No inotify event is ever read, as on NFS. */
static void turn(void)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		watches_claim(&set, pid, status);
	while (watches_advance(&set, clock_now_ms()))
		continue;
	clock_sleep(2);
}

#define AWAIT(condition)                                                                           \
	for (int64_t end_ms = clock_now_ms() + DEADLINE_MS; !(condition); turn())                  \
	assert_true(clock_now_ms() < end_ms)

static size_t count_stuck(void)
{
	AUTO_LIST struct list names = {0};

	directory_list("stuck", &names);
	return names.count;
}

static void move(const char *variable, const char *scratch, const char *name)
{
	AUTO_FREE char *path = path_join(scratch, name);

	setenv(variable, path, 1);
}

static struct watch *hung, *sound;

static void boot(const char *scratch, const char *declarations)
{
	AUTO_YAML_DOCS struct yaml_docs docs = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_SPEC struct spec spec = {0};

	move("SLURM_INIT_CONFIG_DIR", scratch, "config");
	move("SLURM_INIT_RUN_DIR", scratch, "run");
	log_start_queue();
	put("config/hung/f", "1");
	put("config/sound/f", "1");
	assert_int_equal(mkdir("stuck", 0755), 0);
	buffer_add(&text, declarations);
	assert_int_equal(yaml_docs_parse(&docs, "a.yaml", &text, &text), 0);
	assert_int_equal(
		decode_entries(&watch_table, docs.documents.members[0].value, &spec.watches, &text),
		0);
	set = (struct watches){.role = "role", .services = &services};
	/* Any descriptor that is not inotify's makes the watches poll. */
	set.inotify.fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	watches_declare(&set, &spec.watches);
	hung = watches_find(&set, "hung");
	sound = watches_find(&set, "sound");
	AWAIT(hung->state == WATCH_APPLIED && sound->state == WATCH_APPLIED);
	put("dead", "");
}

static void edit(struct watch *watch, const char *text)
{
	AUTO_FREE char *path = string_format("config/%s/f", watch_name(watch));
	unsigned applies = watch->applies;

	put(path, text);
	AWAIT(watch->applies > applies);
}

static void recover(void)
{
	unlink("dead");
	edit(hung, "back");
	while (wait(NULL) > 0)
		continue;
	watches_declare(&set, &(struct entries){0});
	free(set.items);
	close(set.inotify.fd);
}

static void other_rescans_report(void **state)
{
	boot(*state, "{hung: {from: /config/hung, timeout: 1h}, sound: {from: /config/sound}}");
	AWAIT(count_stuck() > 0);
	edit(sound, "2");
	recover();
}

static void a_hung_layer_gives_way_to_its_base(void **state)
{
	unsigned serial;

	boot(*state, "{hung: {from: /config/hung, into: sound}, sound: {from: /config/sound, "
		     "timeout: 1h}}");
	serial = watch_request(hung, false);
	AWAIT(sound->rollout.state == ROLLOUT_STAGING && sound->member == hung);
	edit(sound, "2");
	assert_true(hung->answered == serial && hung->state == WATCH_WAITING);
	edit(sound, "3");
	recover();
}

static void stuck_workers_do_not_pile_up(void **state)
{
	boot(*state, "{hung: {from: /config/hung, timeout: 1s}, sound: {from: /config/sound}}");
	AWAIT(hung->state == WATCH_WAITING);
	assert_contains(hung->reason, "is a mount hung?");
	/* Each of these takes a polling interval, in which the hung watch is due too. */
	for (char text[] = "2"; *text <= '6'; ++*text) {
		unsigned serial = watch_request(hung, false);

		edit(sound, text);
		AWAIT(hung->answered == serial);
	}
	assert_in_range(count_stuck(), 1, MOST_STUCK);
	recover();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(other_rescans_report),
		TEST_IN_SCRATCH(a_hung_layer_gives_way_to_its_base),
		TEST_IN_SCRATCH(stuck_workers_do_not_pile_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

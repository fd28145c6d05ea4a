/* The events of s6, and what we assume of a real s6-supervise. */
#include "unit.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "lib/base/child.h"
#include "lib/protocol/s6.h"

enum { PATIENCE_MS = 30000 };

static void report_split_across_reads_waits_for_its_end(void **state UNUSED)
{
	AUTO_BUFFER struct buffer pending = {0};
	struct s6_event event;

	buffer_add(&pending, "u<m 12");
	assert_true(s6_event_next(&pending, &event));
	assert_int_equal(event.kind, S6_UP);
	assert_false(s6_event_next(&pending, &event));
	buffer_add(&pending, "3 -4>D");
	assert_true(s6_event_next(&pending, &event));
	assert_true(event.is_report);
	assert_int_equal(event.kind, 'm');
	assert_int_equal(event.first, 123);
	assert_int_equal(event.second, -4);
	assert_true(s6_event_next(&pending, &event));
	assert_false(event.is_report);
	assert_int_equal(event.kind, S6_DOWN);
	assert_false(s6_event_next(&pending, &event));
}

static void report_takes_no_numbers_from_past_its_end(void **state UNUSED)
{
	AUTO_BUFFER struct buffer pending = {0};
	struct s6_event event;

	buffer_add(&pending, "<>1");
	assert_true(s6_event_next(&pending, &event));
	assert_int_equal(event.first, 0);
}

static bool arrives(int fifo, char kind)
{
	struct pollfd wait = {.fd = fifo, .events = POLLIN};
	char got;

	while (poll(&wait, 1, PATIENCE_MS) == 1 && read(fifo, &got, 1) == 1)
		if (got == kind)
			return true;
	return false;
}

/* It asserts only once the supervisor is gone, so that a failure leaves no process behind. */
static void real_supervisor_writes_events_and_status(void **state UNUSED)
{
	const char *argv[] = {"s6-supervise", "service", NULL};
	AUTO_CLOSE int fifo = s6_service_create("service", "/bin/true");
	bool supervised, wanted_before, up, wanted_after;
	pid_t pid;

	assert_true(fifo >= 0);
	assert_int_equal(s6_service_up("service"), -1);
	pid = fork();
	if (pid == 0)
		program_exec((char *const *)argv);
	assert_true(pid > 0);
	supervised = arrives(fifo, S6_SUPERVISED);
	wanted_before = s6_service_wants_up("service");
	up = s6_service_up("service") == 0 && arrives(fifo, S6_UP) && arrives(fifo, S6_DOWN);
	wanted_after = s6_service_wants_up("service");
	if (pid > 0 && kill(pid, SIGKILL) == 0)
		waitpid(pid, NULL, 0);
	assert_true(supervised);
	assert_false(wanted_before);
	assert_true(up);
	assert_true(wanted_after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(report_split_across_reads_waits_for_its_end),
		TEST(report_takes_no_numbers_from_past_its_end),
		TEST_IN_SCRATCH(real_supervisor_writes_events_and_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

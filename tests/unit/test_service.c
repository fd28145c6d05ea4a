/* What a service makes of the events of s6 and its launcher, which share one FIFO. */
#include "unit.h"

#include "init/service/service.h"

static void hear(struct service *service, const char *events)
{
	struct poller poller = POLLER_EMPTY;

	assert_int_equal(write(service->events_fd, events, strlen(events)), strlen(events));
	service_poll(service, &poller);
	poller_wait(&poller);
}

static struct service *oneshot(void)
{
	struct service_spec *spec = memory_zeroed(sizeof(*spec));
	struct service *service;

	spec->entry.name = string_copy("short");
	spec->type = SERVICE_ONESHOT;
	service = service_new(spec, ".");
	assert_non_null(service);
	hear(service, "s");
	return service;
}

static void end_may_be_told_before_the_start(void **state UNUSED)
{
	AUTO_FREE char *events = string_format("<m 2 3><e %d 0>uOD", ENDING_EXITED);
	struct service *service = oneshot();

	hear(service, events);
	assert_int_equal(service->life.state, STATE_DONE);
	service_free(service);
}

static void lost_launcher_is_not_taken_for_the_last_ending(void **state UNUSED)
{
	AUTO_FREE char *events = string_format("u<e %d 0>OD", ENDING_EXITED);
	struct service *service = oneshot();

	hear(service, events);
	assert_int_equal(service->life.state, STATE_DONE);
	hear(service, "uOD");
	assert_int_equal(service->life.state, STATE_FAILED);
	assert_string_equal(service->reason, "short lost its launcher");
	service_free(service);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(end_may_be_told_before_the_start),
		TEST_IN_SCRATCH(lost_launcher_is_not_taken_for_the_last_ending),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What a process in the trial's sandbox can and cannot do. */
#include "unit.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>

#include "hook/check/trial/sandbox.h"
#include "lib/base/child.h"

static struct sockaddr_in listen_on_loopback(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t length = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	assert_true(fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0 &&
		    listen(fd, 2) == 0 &&
		    getsockname(fd, (struct sockaddr *)&address, &length) == 0);
	return address;
}

static void attempt(const struct sockaddr_in *address, struct buffer *worked)
{
	const char *allowed[] = {"/bin/true", NULL}, *other[] = {"/bin/sh", "-c", "", NULL};
	AUTO_CLOSE int stream = socket(AF_INET, SOCK_STREAM, 0);
	AUTO_CLOSE int datagram = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	buffer_add(worked, stream >= 0 && connect(stream, (const struct sockaddr *)address,
						  sizeof(*address)) == 0
				   ? "connect "
				   : "");
	buffer_add(worked, datagram >= 0 ? "datagram " : "");
	buffer_add(worked, kill(getppid(), 0) == 0 ? "signal " : "");
	buffer_add(worked, file_write_text("outside", "", 0644) == 0 ? "outside " : "");
	buffer_add(worked, child_run(other, NULL, 0, NULL) == 0 ? "other " : "");
	buffer_add(worked, file_write_text("scratch/inside", "", 0644) == 0 ? "inside " : "");
	buffer_add(worked, child_run(allowed, NULL, 0, NULL) == 0 ? "allowed" : "");
}

static void expect(bool confined, const char *worked)
{
	const struct sockaddr_in address = listen_on_loopback();
	AUTO_CHILD struct child child = CHILD_NONE;

	assert_int_equal(directory_make("scratch", 0755), 0);
	if (child_fork(&child, 0)) {
		struct buffer said = {0};

		if (!confined || sandbox_enter("/bin/true", "scratch", &said) == 0)
			attempt(&address, &said);
		_exit(file_write_fd(STDOUT_FILENO, said.data, said.length));
	}
	assert_int_equal(child_wait(&child), 0);
	assert_text(&child.output, worked);
}

static void outside_the_sandbox_everything_works(UNUSED void **state)
{
	expect(false, "connect datagram signal outside other inside allowed");
}

static void inside_only_its_program_and_its_scratch_do(UNUSED void **state)
{
	expect(true, "inside allowed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(outside_the_sandbox_everything_works),
		TEST_IN_SCRATCH(inside_only_its_program_and_its_scratch_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

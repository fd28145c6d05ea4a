/* Landlock's first file rules (Linux 5.13), and seccomp for the rest. The only user of libseccomp.
 */
#include "hook/check/trial/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAY_WRITE                                                                                  \
	(LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                           \
	 LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |                            \
	 LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |                              \
	 LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM)
#define MAY_MAKE_DEVICES (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK)

static int allow(int ruleset, const char *path, uint64_t access)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
	const struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};

	return fd < 0 ? -1
		      : (int)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH,
				     &rule, 0);
}

static int find_loader(struct dl_phdr_info *object, size_t size, void *found)
{
	(void)size;
	if (object->dlpi_addr == getauxval(AT_BASE))
		*(const char **)found = object->dlpi_name;
	return 0;
}

static int confine_files(const char *program, const char *scratch)
{
	const struct landlock_ruleset_attr handled = {
		.handled_access_fs = MAY_WRITE | MAY_MAKE_DEVICES | LANDLOCK_ACCESS_FS_EXECUTE};
	AUTO_CLOSE int ruleset =
		(int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	const char *loader = program;

	dl_iterate_phdr(find_loader, (void *)&loader);
	if (ruleset < 0 || allow(ruleset, program, LANDLOCK_ACCESS_FS_EXECUTE) < 0 ||
	    allow(ruleset, loader, LANDLOCK_ACCESS_FS_EXECUTE) < 0 ||
	    allow(ruleset, scratch, MAY_WRITE) < 0 ||
	    allow(ruleset, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE) < 0)
		return -1;
	return (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
}

static int confine_calls(void)
{
	static const struct {
		int call;
		unsigned error;
	} answers[] = {

		{SCMP_SYS(kill), ESRCH},
		{SCMP_SYS(io_uring_setup), ENOSYS},
		/* These get round Landlock's first rules. */
		{SCMP_SYS(truncate), EACCES},
		/* These do nothing and give 0. So any uid passes for root, and nothing waits for a
		   disk. */
		{SCMP_SYS(getuid), 0},
		{SCMP_SYS(geteuid), 0},
		{SCMP_SYS(getgid), 0},
		{SCMP_SYS(getegid), 0},
		{SCMP_SYS(setuid), 0},
		{SCMP_SYS(setgid), 0},
		{SCMP_SYS(setresuid), 0},
		{SCMP_SYS(setresgid), 0},
		{SCMP_SYS(setgroups), 0},
		{SCMP_SYS(chown), 0},
		{SCMP_SYS(fchown), 0},
		{SCMP_SYS(fchownat), 0},
		{SCMP_SYS(chmod), 0},
		{SCMP_SYS(fchmodat), 0},
		{SCMP_SYS(fsync), 0},
	};
	const unsigned type_bits = ~(unsigned)(SOCK_NONBLOCK | SOCK_CLOEXEC);
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter != NULL ? 0 : -ENOMEM;

	for (size_t i = 0; result == 0 && i < COUNT_OF(answers); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(answers[i].error), answers[i].call,
					  0);
	/* Unix streams stay, for the check's queries and for looking users up through sssd. */
	if (result == 0)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1,
					  SCMP_A0(SCMP_CMP_NE, AF_UNIX));
	if (result == 0)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1,
					  SCMP_A1(SCMP_CMP_MASKED_EQ, type_bits, SOCK_DGRAM));
	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result;
}

int sandbox_enter(const char *program, const char *scratch, struct buffer *error)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || confine_files(program, scratch) < 0)
		return buffer_line(error, "there is no sandbox: Landlock: %m");
	if (confine_calls() < 0)
		return buffer_line(error, "there is no sandbox: seccomp: %m");
	return 0;
}

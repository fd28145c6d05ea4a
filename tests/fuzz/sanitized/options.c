/* The sanitizers' options are compiled in, because Slurm, sudo and sshd drop the environment. */

/* The sanitizers choose these names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

#define TO_FILES "log_path=/sanitizer-reports/report:log_exe_name=1"

/* The search for leaks needs ptrace(), which a process that has changed its uid is denied. The fuzz
 * targets and the unit tests do search. */
const char *__asan_default_options(void)
{
	return TO_FILES ":detect_leaks=0:handle_abort=1:allow_user_segv_handler=0";
}

const char *__ubsan_default_options(void)
{
	return TO_FILES ":print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

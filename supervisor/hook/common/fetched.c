/* The configs that a configless container has been sent. */
#include "hook/common/fetched.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "hook/common/bundle.h"
#include "hook/common/init_client.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"
#include "lib/protocol/check.h"
#include "lib/protocol/forward.h"

#define DIRECTORY "fetched"
/* A record: the `digest` of the last bundle that has passed, and `when`. */
#define PASSED_FILE DIRECTORY "/passed"

enum {
	CHECK_TIMEOUT_MS = 18000,
	PASS_LIFETIME_MS = 60000,
	FIRST_RETRY_MS = 2000,
	LONGEST_RETRY_MS = 30000,
};

bool fetched_is_in_use(void)
{
	return !file_exists(LIVE_CONF) && getenv("SLURM_CONF") == NULL &&
	       (getenv("SLURM_CONF_SERVER") != NULL || file_exists(FETCHED_CONF_DIR));
}

struct fetched fetched_open(void)
{
	AUTO_FREE char *directory = path_join(paths_runtime(), DIRECTORY);
	AUTO_BUFFER struct buffer record = {0};
	struct fetched state = {0};

	directory_make(directory, 0700);
	state.lock_fd = open(directory, O_RDONLY | O_CLOEXEC);
	if (state.lock_fd >= 0)
		flock(state.lock_fd, LOCK_EX);
	state_file_read(IN_RUN_DIR, DIRECTORY "/good", &state.good);
	state_file_read(IN_RUN_DIR, DIRECTORY "/tried", &state.tried);
	state_file_read(IN_RUN_DIR, DIRECTORY "/next", &state.next);
	state_file_read(IN_RUN_DIR, DIRECTORY "/state", &record);
	state.tried_pid = (pid_t)record_get_number(&record, "pid");
	state.tried_ms = record_get_number(&record, "tried");
	state.changed_ms = record_get_number(&record, "changed");
	state.start_failed = record_get_number(&record, "start-failed") != 0;
	state.vetted = record_get_number(&record, "vetted") != 0;
	snprintf(state.refusal.digest, DIGEST_SIZE, "%s", record_text(&record, "refused"));
	state.refusal.why = string_copy(record_text(&record, "why"));
	state.refusal.retry_at_ms = record_get_number(&record, "retry");
	state.refusal.count = (unsigned)record_get_number(&record, "refusals");
	state.refusal.at_start = record_get_number(&record, "at-start") != 0;
	return state;
}

static void write_and_free(const char *name, struct buffer *content)
{
	state_file_write(IN_RUN_DIR, name, content, NULL);
	buffer_free(content);
}

void fetched_close(struct fetched *state)
{
	struct buffer record = {0};

	if (state->refusal.why == NULL)
		return;
	record_put_number(&record, "pid", state->tried_pid);
	record_put_number(&record, "tried", state->tried_ms);
	record_put_number(&record, "changed", state->changed_ms);
	record_put_number(&record, "start-failed", state->start_failed);
	record_put_number(&record, "vetted", state->vetted);
	record_put(&record, "refused", state->refusal.digest);
	record_put(&record, "why", state->refusal.why);
	record_put_number(&record, "retry", state->refusal.retry_at_ms);
	record_put_number(&record, "refusals", state->refusal.count);
	record_put_number(&record, "at-start", state->refusal.at_start);
	write_and_free(DIRECTORY "/good", &state->good);
	write_and_free(DIRECTORY "/tried", &state->tried);
	write_and_free(DIRECTORY "/next", &state->next);
	write_and_free(DIRECTORY "/state", &record);
	string_replace(&state->refusal.why, NULL);
	descriptor_close(&state->lock_fd);
}

void fetched_note_try(struct fetched *state, const struct buffer *bundle)
{
	buffer_copy(&state->tried, bundle);
	state->tried_pid = getpid();
	state->tried_ms = clock_now_ms();
}

void fetched_note_success(struct fetched *state)
{
	if (state->tried.length == 0)
		bundle_read(&state->tried, FETCHED_CONF_DIR, "compute");
	if (!buffer_equal(&state->good, &state->tried))
		state->changed_ms = state->tried_ms;
	buffer_free(&state->good);
	state->good = state->tried;
	state->tried = (struct buffer){0};
	state->tried_pid = 0;
	state->start_failed = false;
}

void fetched_note_refusal(struct fetched *state, const struct buffer *bundle, const char *why,
			  bool at_start)
{
	char digest[DIGEST_SIZE];

	bundle_digest(bundle, digest);
	state->refusal.count =
		text_equal(digest, state->refusal.digest) ? state->refusal.count + 1 : 0;
	memcpy(state->refusal.digest, digest, DIGEST_SIZE);
	string_replace(&state->refusal.why, why);
	state->refusal.at_start = at_start;
	state->refusal.retry_at_ms =
		clock_now_ms() +
		clock_backoff(state->refusal.count, FIRST_RETRY_MS, LONGEST_RETRY_MS);
}

void fetched_forget_refusal(struct fetched *state)
{
	*state->refusal.digest = '\0';
	*state->refusal.why = '\0';
}

/* In slurmd's gate, the environment and the descriptors are those of a slurmd that reloads. */
static _Noreturn void become_check(const char *candidate, const char *current)
{
	char *argv[] = {paths_installed(HOOK_PROGRAM), (char *)"check-received", NULL};
	struct list unset = list_of(
		"SLURM_CONF NOTIFY_SOCKET SLURM_SACK_JWKS SLURM_SACK_KEY SACK_RECONFIG_FD", " ");

	for (char **variable = environ; *variable != NULL; variable++)
		if (text_starts(*variable, "SLURMD_"))
			list_adopt(&unset, string_copy_part(*variable, strcspn(*variable, "=")));
	environment_apply(&unset);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	if (getenv(ENV_ROLE) == NULL)
		setenv(ENV_ROLE, init_client_status_value("/role"), 1);
	setenv(ENV_WATCH, "slurm", 1);
	setenv(ENV_CANDIDATE, candidate, 1);
	setenv(ENV_CURRENT, current, 1);
	program_exec(argv);
}

static void note_pass(const struct buffer *bundle)
{
	struct buffer passed = {0};
	char digest[DIGEST_SIZE];

	bundle_digest(bundle, digest);
	record_put(&passed, "digest", digest);
	record_put_number(&passed, "when", clock_now_ms());
	write_and_free(PASSED_FILE, &passed);
}

/* A check that cannot be run, or does not end, says nothing about the files. */
int fetched_check(const struct buffer *bundle, const struct buffer *running, struct buffer *reasons)
{
	AUTO_FREE char *scratch = string_format("%s/" DIRECTORY "/%d", paths_runtime(), getpid());
	AUTO_FREE char *candidate = path_join(scratch, "next/" GENERATION_FILES);
	AUTO_FREE char *current = path_join(scratch, "now/" GENERATION_FILES);
	AUTO_CHILD struct child check = CHILD_NONE;
	bool refuses = false;

	if (directory_make(scratch, 0700) == 0 && bundle_unpack(bundle, candidate) == 0 &&
	    bundle_unpack(running, current) == 0) {
		if (child_fork(&check, CHECK_TIMEOUT_MS))
			become_check(candidate, running->length > 0 ? current : "");
		refuses = child_wait(&check) == VERDICT_HOLD;
	}
	tree_remove(scratch);
	state_file_remove(IN_RUN_DIR, PASSED_FILE);
	if (refuses)
		return buffer_line(reasons, "%s", buffer_text(&check.output));
	note_pass(bundle);
	return 0;
}

int fetched_check_once(const struct buffer *bundle, const struct buffer *running,
		       struct buffer *reasons)
{
	AUTO_BUFFER struct buffer passed = {0};
	char digest[DIGEST_SIZE];

	bundle_digest(bundle, digest);
	state_file_read(IN_RUN_DIR, PASSED_FILE, &passed);
	if (text_equal(record_get(&passed, "digest"), digest) &&
	    clock_now_ms() < record_get_number(&passed, "when") + PASS_LIFETIME_MS)
		return 0;
	return fetched_check(bundle, running, reasons);
}

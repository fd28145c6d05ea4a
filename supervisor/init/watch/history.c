/* Hands the outcome of each change to slurm-init-hook, which keeps the history. */
#include "init/watch/history.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/protocol/forward.h"
#include "lib/protocol/history.h"
#include "lib/stage/generation.h"

static void add_secrets(const struct watch *base, const char *generation, struct list *argv)
{
	AUTO_FREE char *source = generation_source(generation, watch_name(base->member));
	AUTO_FILESET struct fileset set = {0};

	fileset_read(&set, source);
	for (size_t i = 0; i < set.count; i++)
		if (watch_spec_holds_secret(base->spec, set.files[i].path, &set.files[i].content))
			list_add(argv, set.files[i].path);
}

static _Noreturn void become_hook(const struct watches *set, const struct watch *base,
				  const struct timespec *now, char *const *generations)
{
	const struct watch *member = base->member;
	const char *reason = member->state == WATCH_APPLIED ? member->note : member->reason;
	struct list argv = {0}, settings = {0};

	setpriority(PRIO_PROCESS, 0, PRIO_MAX);
	signals_reset();
	streams_redirect(open("/dev/null", O_WRONLY | O_CLOEXEC));
	list_adopt(&argv, paths_installed(HOOK_PROGRAM));
	list_add(&argv, HISTORY_COMMAND);
	list_adopt(&argv, string_format("%jd%09ld", (intmax_t)now->tv_sec, now->tv_nsec));
	list_add(&argv, watch_name(base));
	list_add(&argv, member->wanted);
	list_add(&argv, watch_state_name(member->state));
	list_adopt(&argv, string_format("%.8192s", reason != NULL ? reason : ""));
	for (size_t i = 0; i < 2; i++)
		if (generations[i] != NULL)
			add_secrets(base, generations[i], &argv);
	generation_environment(generations[0], generations[1], base->spec, watch_name(member),
			       set->role, &settings);
	environment_apply(&settings);
	program_exec(argv.items);
}

/* The descriptor is for the hook to inherit. */
static int lock_shared(const char *directory)
{
	int fd = directory != NULL ? open(directory, O_RDONLY | O_DIRECTORY) : -1;

	if (fd >= 0)
		flock(fd, LOCK_SH | LOCK_NB);
	return fd;
}

static bool is_empty(const struct watch *member)
{
	char digest[DIGEST_SIZE];

	fileset_digest(&(struct fileset){0}, false, digest);
	return strcmp(member->wanted, digest) == 0;
}

void history_report(const struct watches *set, struct watch *base, unsigned previous_generation)
{
	struct watch *member = base->member;
	bool applied = member->state == WATCH_APPLIED;
	bool is_news = member->state != member->recorded_state ||
		       strcmp(member->wanted, member->recorded) != 0;
	AUTO_FREE char *judged =
		watch_generation(base, applied ? base->rollout.current : member->candidate);
	AUTO_FREE char *before = watch_generation(base, previous_generation);
	AUTO_FREE char *lock = path_join(paths_runtime(), HISTORY_LOCK);
	const char *const directories[] = {judged, before, lock};
	int locks[COUNT_OF(directories)];
	struct timespec now;

	if (!is_news || member->state == WATCH_WAITING || member->state == WATCH_APPLYING)
		return;
	/* A watch that starts with no files, or on the stored ones, has not changed. */
	is_news = !applied || member->recorded[0] != '\0' ||
		  (member->applies > 0 && !is_empty(member));
	member->recorded_state = member->state;
	memcpy(member->recorded, member->wanted, DIGEST_SIZE);
	if (!is_news)
		return;
	for (size_t i = 0; i < COUNT_OF(locks); i++)
		locks[i] = lock_shared(directories[i]);
	clock_gettime(CLOCK_REALTIME, &now);
	if (fork() == 0)
		become_hook(set, base, &now, (char *[]){judged, before});
	for (size_t i = 0; i < COUNT_OF(locks); i++)
		descriptor_close(&locks[i]);
}

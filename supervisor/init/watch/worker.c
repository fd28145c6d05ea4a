/* The steps that may block on a mount or a volume. */
#include "init/watch/worker.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/protocol/check.h"
#include "lib/protocol/lock.h"
#include "lib/stage/generation.h"
#include "lib/stage/store.h"

enum { KILL_GRACE_MS = 1000 };

/* As child_fork(). A process that is blocked on a dead server can outlive SIGKILL. While one does,
 * or with `blocked`, the step times out at once, so that such processes do not pile up. */
static bool start(struct worker *worker, int64_t timeout_ms, bool blocked)
{
	worker->started_ms = clock_now_ms();
	if (!blocked &&
	    (worker->killed == 0 || worker->started_ms < worker->killed_ms + KILL_GRACE_MS))
		return child_fork(&worker->child, timeout_ms);
	child_free(&worker->child);
	worker->child.timed_out = true;
	return false;
}

bool worker_runs(struct worker *worker, int64_t limit_ms, int64_t now_ms)
{
	pid_t pid = worker->child.pid;

	child_enforce(&worker->child, now_ms >= limit_ms ? NEVER : now_ms);
	if (pid != worker->child.pid && worker->killed == 0) {
		worker->killed = pid;
		worker->killed_ms = now_ms;
	}
	return worker->child.pid != 0;
}

/* The process that was just killed is to hold back this member's rescans, not the other members. */
void worker_note_hang(struct watch *base)
{
	struct watch *member = base->member;

	if (base->worker.killed_ms >= base->worker.started_ms) {
		if (member->rescan.killed == 0) {
			member->rescan.killed = base->worker.killed;
			member->rescan.killed_ms = base->worker.killed_ms;
		}
		base->worker.killed = 0;
	}
	member->hung = true;
	watch_schedule_rescan(member, clock_now_ms());
}

void worker_claim(struct worker *worker, pid_t pid, int status)
{
	if (worker->killed == pid)
		worker->killed = 0;
	child_claim(&worker->child, pid, status);
}

static _Noreturn void finish(int code, struct buffer *record, const struct buffer *error)
{
	if (error->length > 0)
		record_put(record, "reason", error->data);
	file_write_fd(STDOUT_FILENO, record->data, record->length);
	_exit(code);
}

/* Secrets are not stored, so a restored generation takes them from the mounts as they are now.
 * Those of a layer go live in a directory with the layer's name. */
static void add_secrets(const struct watch *member, const char *generation)
{
	const struct watch_spec *spec = member->spec;
	AUTO_SNAPSHOT struct snapshot snapshot = {0};
	AUTO_FREE char *all_files = generation_files(generation);
	AUTO_FREE char *files =
		path_join(all_files, member->base != member ? watch_name(member) : "");
	AUTO_FREE char *source = generation_source(generation, watch_name(member));

	if (spec->secret || spec->files.count + spec->secret_words.count > 0)
		snapshot_take(&snapshot, spec, paths_config(), NULL);
	for (size_t i = 0; i < snapshot.set.count; i++) {
		const struct fileset one = {&snapshot.set.files[i], 1};
		AUTO_FREE char *stored = path_join(source, one.files->path);

		if (watch_spec_holds_secret(spec, one.files->path, &one.files->content) &&
		    !file_exists(stored)) {
			fileset_write(&one, files);
			fileset_write(&one, source);
		}
	}
}

/* Of several containers on one volume, only the one that holds its lock writes there. */
static bool may_store(const struct watches *set, const struct watch *base)
{
	return base->spec->persist != PERSIST_NEVER && lock_mode(set->role) == LOCK_HOLDER;
}

static int restore(const struct watches *set, const struct watch *base, enum store_slot slot,
		   struct buffer *error)
{
	AUTO_FREE char *generation =
		watch_generation(base, slot == STORE_LATEST ? RESTORED_LATEST : RESTORED_FALLBACK);
	AUTO_FREE char *redacted = path_join(generation, GENERATION_REDACTED);
	AUTO_FREE char *files = generation_files(generation);
	AUTO_FILESET struct fileset copies = {0};
	int found = store_load(set->role, watch_name(base), slot, generation, error);

	if (found <= 0)
		return found;
	FOR_EACH_MEMBER(member, set, base)
		add_secrets(member, generation);
	if (fileset_read(&copies, redacted) == 0)
		fileset_write(&copies, files);
	if (generation_seal(generation, base->spec, error) < 0 ||
	    (slot == STORE_LATEST && generation_swap(generation, base->spec, error) < 0))
		return -1;
	return 1;
}

void worker_restore(const struct watches *set, struct watch *base)
{
	struct buffer record = {0}, error = {0};

	if (!start(&base->worker, base->spec->timeout_ms, false))
		return;
	if (restore(set, base, STORE_LATEST, &error) > 0) {
		record_put_number(&record, "latest", 1);
		record_put_number(&record, "fallback",
				  may_store(set, base) &&
					  restore(set, base, STORE_FALLBACK, &error) > 0);
	}
	finish(EXIT_SUCCESS, &record, &error);
}

static int64_t allowed_at(int64_t acted_ms, int64_t interval_ms)
{
	return acted_ms > 0 ? acted_ms + interval_ms : 0;
}

/* A change goes live as soon as one of its files may, so a limited file never delays another. */
static void put_rate_limit(const struct watch *member, const char *current,
			   const struct snapshot *snapshot, struct buffer *record)
{
	const struct watch *owner = watch_rule_owner(member);
	const struct entries *rules = &owner->spec->files;
	AUTO_LIST struct list paths = {0};
	AUTO_FREE char *names = NULL;
	int64_t due_ms = NEVER;

	generation_changes(current, watch_name(member), &snapshot->set, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		const struct file_spec rule = watch_spec_rule(owner->spec, paths.items[i]);
		int64_t file_due_ms = 0;

		for (size_t j = 0; j < rules->count; j++) {
			if (((const struct entry *)rules->items[j])->name != rule.entry.name)
				continue;
			file_due_ms = allowed_at(owner->rule_acted_ms[j], rule.interval_ms);
			record_put_number(record, "rule", (int64_t)j);
		}
		due_ms = MIN(due_ms, file_due_ms);
	}
	due_ms = MAX(paths.count > 0 ? due_ms : 0,
		     allowed_at(member->acted_ms, member->spec->interval_ms));
	names = list_summary(&paths);
	record_put(record, "limited", names);
	record_put_number(record, "due", due_ms);
}

static bool is_nothing_new(const struct watch *base, const char *digest)
{
	const struct watch *member = base->member;

	if (base->serving.push)
		return false;
	return strcmp(digest, member->live) == 0 ||
	       (strcmp(digest, member->wanted) == 0 && (!member->recheck || member->refused));
}

static enum stage_result stage(const struct watches *set, const struct watch *base,
			       struct snapshot *snapshot)
{
	static const enum stage_result failures[] = {
		[SNAPSHOT_UNSTEADY] = STAGE_UNSTEADY,
		[SNAPSHOT_BUSY] = STAGE_WAIT,
		[SNAPSHOT_BAD] = STAGE_BAD,
	};
	const struct watch *member = base->member;
	AUTO_FREE char *candidate = watch_generation(base, base->rollout.last);
	AUTO_FREE char *current = watch_generation(base, base->rollout.current);
	const struct snapshot_events events = {&set->inotify, inotify_add, inotify_saw_writer};
	enum snapshot_result taken = snapshot_take(snapshot, member->spec, paths_config(), &events);

	if (generation_check_destination(base->spec, &snapshot->error) < 0)
		return STAGE_IMPOSSIBLE;
	if (taken != SNAPSHOT_TAKEN)
		return failures[taken];
	record_put(&snapshot->record, "digest", snapshot->digest);
	if (snapshot->set.count == 0 && !member->spec->optional) {
		AUTO_FREE char *mounts = list_join(&member->spec->from, ", ");

		buffer_line(&snapshot->error, "there are no files in %s", mounts);
		return STAGE_EMPTY;
	}
	if (is_nothing_new(base, snapshot->digest))
		return STAGE_SAME;
	if (current != NULL)
		put_rate_limit(member, current, snapshot, &snapshot->record);
	if (generation_stage(candidate, current, base->spec, member->spec, snapshot,
			     &snapshot->error) < 0)
		return STAGE_WAIT;
	if (base->spec->check.count > 0 && generation_check_space(candidate, &snapshot->error) < 0)
		return STAGE_WAIT;
	return STAGE_DONE;
}

void worker_stage(const struct watches *set, struct watch *base)
{
	struct snapshot snapshot = {0};
	enum stage_result result;

	if (!start(&base->worker, base->spec->timeout_ms, base->member->hung))
		return;
	result = stage(set, base, &snapshot);
	record_put_number(&snapshot.record, "plain", snapshot.plain);
	finish((int)result, &snapshot.record, &snapshot.error);
}

/* The files are stored before the swap, because a job may start on them at once, and a boot on the
 * old ones would then kill it. */
static int persist(const struct watches *set, const struct watch *base, const char *generation,
		   struct buffer *error)
{
	const struct rollout *rollout = &base->rollout;
	AUTO_FREE char *fallback = watch_generation(base, rollout_fallback(rollout, base->spec));
	bool may_roll_back = rollout->in_use && rollout->state == ROLLOUT_COMMITTING &&
			     rollout->verdict != ACTION_NONE;

	if (!may_store(set, base))
		return 0;
	if (may_roll_back && store_save(set->role, base->spec, STORE_FALLBACK, fallback, error) < 0)
		return -1;
	return store_save(set->role, base->spec, STORE_LATEST, generation, error);
}

void worker_commit(const struct watches *set, struct watch *base, unsigned number)
{
	struct buffer record = {0}, error = {0};
	char *generation, *current;

	if (!start(&base->worker, base->spec->timeout_ms, false))
		return;
	generation = watch_generation(base, number);
	current = watch_generation(base, base->rollout.current);
	record_put_number(&record, "same",
			  current != NULL && generation_same_files(generation, current));
	if (generation_seal(generation, base->spec, &error) < 0)
		finish(EXIT_FAILURE, &record, &error);
	if (persist(set, base, generation, &error) < 0) {
		if (base->spec->persist == PERSIST_ALWAYS &&
		    base->rollout.state == ROLLOUT_COMMITTING)
			finish(EXIT_FAILURE, &record, &error);
		/* Booting on the mount is safer than on a stored generation that is out of date. */
		store_forget(set->role, watch_name(base), STORE_LATEST);
		buffer_add(&error, "; after a restart, it will boot on the mount");
		record_put(&record, "warning",
			   generation_has_files(generation) ? error.data : NULL);
		buffer_free(&error);
	}
	finish(generation_swap(generation, base->spec, &error) < 0, &record, &error);
}

void worker_run_command(const struct watches *set, struct watch *base)
{
	const struct rollout *rollout = &base->rollout;
	const struct watch_spec *spec = base->spec;
	bool checking = rollout->state == ROLLOUT_CHECKING,
	     finishing = rollout->state == ROLLOUT_FINISHING;
	const struct list *command = checking				 ? &spec->check
				     : finishing			 ? &spec->finally
				     : rollout->state == ROLLOUT_RUNNING ? &spec->run
									 : &spec->verify;
	unsigned former = checking ? rollout->current : rollout->previous;
	struct list settings = {0};
	char *candidate, *current;

	if (!start(&base->worker, spec->timeout_ms, false))
		return;
	if (finishing && may_store(set, base)) {
		store_forget(set->role, watch_name(base), STORE_FALLBACK);
		store_sweep(set->role);
	}
	if (command->count == 0)
		_exit(EXIT_SUCCESS);
	candidate = watch_generation(base, checking ? rollout->last : rollout->current);
	current = watch_generation(base, rollout->in_use ? former : 0);
	generation_environment(candidate, current, spec,
			       watch_name(finishing ? base : base->member), set->role, &settings);
	if (checking && base->serving.force)
		list_add(&settings, ENV_FORCE "=1");
	if (checking && base->serving.push)
		list_add(&settings, ENV_PUSH "=1");
	if (rollout->state == ROLLOUT_PROBING)
		list_add(&settings, ENV_TIMED_OUT "=1");
	environment_apply(&settings);
	program_exec(command->items);
}

void worker_rescan(struct watch *watch)
{
	struct snapshot snapshot = {0};

	if (start(&watch->rescan, watch->base->spec->timeout_ms, false))
		_exit(snapshot_take(&snapshot, watch->spec, paths_config(), NULL) !=
			      SNAPSHOT_TAKEN ||
		      strcmp(snapshot.digest, watch->wanted) != 0);
}

/* The steps that touch mounts and volumes. */
#include "init/watch/worker.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "init/watch/generation.h"
#include "init/watch/store.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/protocol/check.h"

enum { RESCAN_TIMEOUT_MS = 60000 };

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

static void add_stand_ins(const char *generation)
{
	AUTO_FREE char *directory = path_join(generation, GENERATION_REDACTED);
	AUTO_FREE char *files = generation_files(generation);
	AUTO_FILESET struct fileset set = {0};

	if (fileset_read(&set, directory) == 0)
		fileset_write(&set, files);
}

static int restore(const struct watches *set, const struct watch *base, enum store_slot slot,
		   struct buffer *error)
{
	AUTO_FREE char *generation = watch_generation(base, slot == STORE_LATEST ? 2 : 1);
	int found = store_load(set->role, base->spec, slot, generation, error);

	if (found <= 0)
		return found;
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i]->base == base)
			add_secrets(set->items[i], generation);
	add_stand_ins(generation);
	if (generation_seal(generation, base->spec, error) < 0 ||
	    (slot == STORE_LATEST && generation_swap(generation, base->spec, error) < 0))
		return -1;
	return 1;
}

void worker_restore(const struct watches *set, struct watch *base)
{
	struct buffer record = {0}, error = {0};

	if (!child_fork(&base->rollout.child, base->spec->timeout_ms))
		return;
	if (restore(set, base, STORE_LATEST, &error) > 0) {
		record_put_number(&record, "latest", 1);
		record_put_number(&record, "fallback",
				  restore(set, base, STORE_FALLBACK, &error) > 0);
	}
	finish(EXIT_SUCCESS, &record, &error);
}

static int64_t allowed_at(int64_t acted_ms, int64_t interval_ms)
{
	return acted_ms > 0 ? acted_ms + interval_ms : 0;
}

/* A change may go when any one of its files may, so a limited file never delays another. */
static void put_rate_limit(const struct watch *member, const char *current,
			   const struct snapshot *snapshot, struct buffer *record)
{
	const struct watch *keeper = watch_rule_keeper(member);
	const struct entries *rules = &keeper->spec->files;
	AUTO_LIST struct list paths = {0};
	AUTO_FREE char *names = NULL;
	int64_t due_ms = NEVER;

	generation_changes(current, watch_name(member), &snapshot->set, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		const struct file_spec rule = watch_spec_rule(keeper->spec, paths.items[i]);
		int64_t file_due_ms = 0;

		for (size_t j = 0; j < rules->count; j++) {
			if (((const struct entry *)rules->items[j])->name != rule.entry.name)
				continue;
			file_due_ms = allowed_at(keeper->rule_acted_ms[j], rule.interval_ms);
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

static bool is_nothing_new(const struct rollout *rollout, const char *digest)
{
	const struct watch *member = rollout->member;

	if (rollout->request.push)
		return false;
	return strcmp(digest, member->live) == 0 ||
	       (strcmp(digest, member->wanted) == 0 && (!member->rejudge || member->refused));
}

static enum stage_result stage(const struct watches *set, const struct watch *base,
			       struct snapshot *snapshot, struct buffer *record)
{
	static const enum stage_result failures[] = {
		[SNAPSHOT_UNSTEADY] = STAGE_UNSTEADY,
		[SNAPSHOT_BUSY] = STAGE_WAIT,
		[SNAPSHOT_BAD] = STAGE_BAD,
	};
	const struct watch *member = base->rollout.member;
	AUTO_FREE char *candidate = watch_generation(base, base->rollout.last);
	AUTO_FREE char *current = watch_generation(base, base->rollout.current);
	enum snapshot_result taken =
		snapshot_take(snapshot, member->spec, paths_config(), &set->observer);

	if (generation_check_destination(base->spec, &snapshot->error) < 0)
		return STAGE_IMPOSSIBLE;
	if (taken != SNAPSHOT_TAKEN)
		return failures[taken];
	record_put(record, "digest", snapshot->digest);
	if (snapshot->set.count == 0 && !member->spec->optional) {
		AUTO_FREE char *mounts = list_join(&member->spec->from, ", ");

		buffer_line(&snapshot->error, "there are no files in %s", mounts);
		return STAGE_EMPTY;
	}
	if (is_nothing_new(&base->rollout, snapshot->digest))
		return STAGE_SAME;
	if (current != NULL)
		put_rate_limit(member, current, snapshot, record);
	if (generation_stage(candidate, current, base->spec, member->spec, snapshot,
			     &snapshot->error) < 0)
		return STAGE_WAIT;
	if (base->spec->check.count > 0 && generation_check_room(candidate, &snapshot->error) < 0)
		return STAGE_WAIT;
	if (base->spec->declarations) {
		AUTO_FREE char *files = generation_files(candidate);
		AUTO_SPEC struct spec spec = {0};

		if (snapshot->set.count > 0 &&
		    spec_load(&spec, set->role, files, &snapshot->error) < 0)
			return STAGE_BAD;
	}
	return STAGE_DONE;
}

void worker_stage(const struct watches *set, struct watch *base)
{
	struct snapshot snapshot = {0};
	struct buffer record = {0};
	enum stage_result result;

	if (!child_fork(&base->rollout.child, base->spec->timeout_ms))
		return;
	result = stage(set, base, &snapshot, &record);
	record_put_number(&record, "plain", snapshot.plain);
	record_put_list(&record, "mark", &snapshot.marks);
	record_put_number(&record, "mark-error", snapshot.mark_error);
	record_put_list(&record, "warning", &snapshot.warnings);
	finish((int)result, &record, &snapshot.error);
}

/* Before the swap, because a job may start on the new files at once, and a boot on the old ones
 * would then kill it. */
static int persist(const struct watches *set, const struct watch *base, const char *generation,
		   struct buffer *error)
{
	const struct rollout *rollout = &base->rollout;
	AUTO_FREE char *current = watch_generation(base, rollout->current);
	bool at_risk = rollout->in_use && !rollout->going_back && rollout->verdict != ACTION_NONE;

	if (base->spec->persist == PERSIST_NEVER)
		return 0;
	if (at_risk && store_save(set->role, base->spec, STORE_FALLBACK, current, error) < 0)
		return -1;
	return store_save(set->role, base->spec, STORE_LATEST, generation, error);
}

void worker_commit(const struct watches *set, struct watch *base, unsigned number)
{
	struct buffer record = {0}, error = {0};
	char *generation, *current;

	if (!child_fork(&base->rollout.child, base->spec->timeout_ms))
		return;
	generation = watch_generation(base, number);
	current = watch_generation(base, base->rollout.current);
	record_put_number(&record, "same",
			  current != NULL && generation_same_files(generation, current));
	if (generation_seal(generation, base->spec, &error) < 0)
		finish(EXIT_FAILURE, &record, &error);
	if (persist(set, base, generation, &error) < 0) {
		if (base->spec->persist == PERSIST_ALWAYS && !base->rollout.going_back)
			finish(EXIT_FAILURE, &record, &error);
		/* Better to boot on the mount than on something older than what ran. */
		store_forget(set->role, base->spec, STORE_LATEST);
		buffer_add(&error, "; after a restart, it will boot on the mount");
		record_put(&record, "warning",
			   generation_has_files(generation) ? error.data : NULL);
		buffer_free(&error);
	}
	finish(generation_swap(generation, base->spec, &error) < 0, &record, &error);
}

void worker_tidy(const struct watches *set, struct watch *base, const struct list *environment)
{
	if (!child_fork(&base->rollout.child, base->spec->timeout_ms))
		return;
	if (base->spec->persist != PERSIST_NEVER) {
		store_forget(set->role, base->spec, STORE_FALLBACK);
		store_sweep(set->role);
	}
	if (base->spec->finally.count == 0)
		_exit(EXIT_SUCCESS);
	environment_apply(environment);
	program_exec(base->spec->finally.items);
}

void worker_rescan(struct watches *set, int64_t now_ms)
{
	struct buffer record = {0};

	if (!child_fork(&set->rescan, RESCAN_TIMEOUT_MS))
		return;
	for (size_t i = 0; i < set->count; i++) {
		const struct watch *watch = set->items[i];
		AUTO_SNAPSHOT struct snapshot snapshot = {0};

		if (watch->rescan_at_ms <= now_ms &&
		    (snapshot_take(&snapshot, watch->spec, paths_config(), NULL) !=
			     SNAPSHOT_TAKEN ||
		     strcmp(snapshot.digest, watch->wanted) != 0))
			record_put(&record, "changed", watch_name(watch));
	}
	finish(EXIT_SUCCESS, &record, &(struct buffer){0});
}

/* Keeping a configless container on the controller's config. Slurm sends each new config once, and
 * none at all after a restart. */
#include "hook/link/catch_up.h"

#include <signal.h>

#include "hook/common/bundle.h"
#include "hook/common/fetched.h"
#include "hook/common/init_client.h"
#include "hook/common/job_scripts.h"
#include "hook/common/self.h"
#include "hook/slurm/client/slurm_query.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/clock.h"
#include "lib/base/record.h"
#include "lib/base/state_file.h"
#include "lib/base/text.h"

/* Slurm's own delivery gets this long. */
enum { DELIVERY_MS = 1000 };

enum remedy { REMEDY_NONE, REMEDY_RELOAD, REMEDY_RESTART };

/* Returns false if the controller's config is not known. */
static bool read_announced(const struct standing *standing, struct buffer *bundle)
{
	char digest[DIGEST_SIZE];

	state_file_read(IN_RUN_DIR, SELF_ANNOUNCED_FILE, bundle);
	bundle_digest(bundle, digest);
	return standing->connected && text_equal(digest, record_get(&standing->notice, "config"));
}

static bool needs_restart(const struct buffer *running, const struct buffer *wanted)
{
	AUTO_CONF struct conf before = {0};
	AUTO_CONF struct conf after = {0};

	bundle_read_conf(running, &before);
	bundle_read_conf(wanted, &after);
	return keys_guarded_differ(&before, &after);
}

static void report_refusal(struct standing *standing, const struct fetched *fetched)
{
	standing->state = "refused";
	buffer_free(&standing->reason);
	buffer_add(&standing->reason, fetched->refusal.why);
	standing->again_ms =
		fetched->refusal.retry_at_ms > clock_now_ms() ? fetched->refusal.retry_at_ms : 0;
}

static bool has_refused(const struct standing *standing, const struct fetched *fetched)
{
	return text_equal(fetched->refusal.digest, record_get(&standing->notice, "config"));
}

/* Returns whether the container can run the controller's config. A refusal stands until its pause
 * is over. */
static bool passes(struct standing *standing, struct fetched *fetched, const struct buffer *wanted,
		   const struct buffer *running)
{
	AUTO_BUFFER struct buffer why = {0};

	if (has_refused(standing, fetched))
		report_refusal(standing, fetched);
	if (standing->again_ms != 0)
		return false;
	if ((running->length > 0 ? fetched_check_once : fetched_check)(wanted, running, &why) == 0)
		return true;
	fetched_note_refusal(fetched, wanted, why.data, false);
	report_refusal(standing, fetched);
	return false;
}

static bool slurm_may_still_deliver(struct standing *standing)
{
	int64_t due_ms = record_get_number(&standing->notice, "since") + DELIVERY_MS;

	if (clock_now_ms() >= due_ms)
		return false;
	standing->again_ms = due_ms;
	return true;
}

static void become_current(struct standing *standing, struct fetched *fetched)
{
	fetched_forget_refusal(fetched);
	buffer_free(&standing->reason);
	standing->state = "current";
}

/* Slurm has written the refused files over those that the clients and new steps here read. */
static void note_failed_reload(const struct standing *standing, struct fetched *fetched)
{
	const char *why = slurm_query_text(standing->status, "/services/slurmd/reason");
	AUTO_BUFFER struct buffer cached = {0};

	fetched->tried_pid = 0;
	if (fetched->tried.length == 0 || fetched->good.length == 0 ||
	    buffer_equal(&fetched->tried, &fetched->good))
		return;
	fetched_note_refusal(fetched, &fetched->tried,
			     *why != '\0' ? why : "slurmd does not reload on it", false);
	bundle_read(&cached, FETCHED_CONF_DIR, "compute");
	if (buffer_equal(&cached, &fetched->tried))
		bundle_unpack(&fetched->good, FETCHED_CONF_DIR);
}

/* Returns whether slurmd is ready. */
static bool conclude_try(struct standing *standing, struct fetched *fetched)
{
	bool ready =
		text_equal(slurm_query_text(standing->status, "/services/slurmd/state"), "ready");

	if (ready &&
	    fetched->tried_pid == slurm_query_number(standing->status, "/services/slurmd/pid"))
		fetched_note_success(fetched);
	else if (ready && fetched->tried_pid != 0 && kill(fetched->tried_pid, 0) < 0)
		note_failed_reload(standing, fetched);
	standing->unsettled = fetched->tried_pid != 0;
	return ready;
}

/* A config that slurmd has fetched by itself has had no check, so that is made up for once. */
static void vet(struct standing *standing, struct fetched *fetched)
{
	if (!fetched->vetted && !passes(standing, fetched, &fetched->good, &(struct buffer){0}))
		return;
	fetched->vetted = true;
	become_current(standing, fetched);
}

static enum remedy choose_remedy(struct standing *standing, struct fetched *fetched,
				 const struct buffer *wanted, bool ready)
{
	bool restarts = !ready || needs_restart(&fetched->good, wanted);

	/* Slurm's delivery can be quicker than the notice. */
	if (fetched->changed_ms > record_get_number(&standing->notice, "since"))
		return REMEDY_NONE;
	if (has_refused(standing, fetched))
		report_refusal(standing, fetched);
	/* A slurmd that works is not stopped a second time for a config that it has failed on. */
	if ((has_refused(standing, fetched) && fetched->refusal.at_start && restarts && ready) ||
	    (ready && standing->unsettled) || (!restarts && slurm_may_still_deliver(standing)) ||
	    !passes(standing, fetched, wanted, &fetched->good))
		return REMEDY_NONE;
	standing->unsettled = true;
	/* A reload that never begins ends in a restart too, by the watchdog. */
	buffer_copy(&fetched->next, wanted);
	if (!restarts)
		return bundle_unpack(wanted, FETCHED_CONF_DIR) == 0 ? REMEDY_RELOAD : REMEDY_NONE;
	return ready ? REMEDY_RESTART : REMEDY_NONE;
}

static enum remedy judge_slurmd(struct standing *standing)
{
	AUTO_FETCHED struct fetched fetched = fetched_open();
	AUTO_BUFFER struct buffer wanted = {0};
	bool ready = conclude_try(standing, &fetched);

	/* If the user has replaced the command that starts slurmd, there is no gate to say more. */
	if (ready && fetched.tried_ms == 0)
		fetched_note_success(&fetched);
	if (!read_announced(standing, &wanted)) {
		standing->state = "current";
		if (*fetched.refusal.digest != '\0')
			report_refusal(standing, &fetched);
	} else if (fetched.good.length == 0) {
		standing->state = fetched.start_failed ? "refused" : "behind";
		buffer_add(&standing->reason,
			   slurm_query_text(standing->status, "/services/slurmd/reason"));
	} else if (buffer_equal(&fetched.good, &wanted)) {
		buffer_free(&fetched.next);
		vet(standing, &fetched);
	} else {
		return choose_remedy(standing, &fetched, &wanted, ready);
	}
	return REMEDY_NONE;
}

/* The gate takes the lock too, so slurmd is signalled only after that is released. */
void catch_up_slurmd(struct standing *standing)
{
	enum remedy remedy = judge_slurmd(standing);

	if (remedy == REMEDY_NONE)
		return;
	/* No reload ends before such a script, or while slurmd is mute. In Slurm 26.05 each one
	 * that waits takes a thread. */
	if ((remedy == REMEDY_RELOAD && init_client_trouble_age_s("slurmd") > 0) ||
	    job_scripts_are_running(
		    (pid_t)slurm_query_number(standing->status, "/services/slurmd/pid")))
		return;
	record_put(&standing->log, "log",
		   remedy == REMEDY_RESTART
			   ? "slurmd restarts on the controller's config"
			   : "slurmd reloads, as it does not run the controller's config");
	init_client_signal("slurmd", remedy == REMEDY_RESTART ? 0 : SIGHUP);
}

/* sackd has no gate, and until it has a copy each command fetches its own. It is restarted because
 * the controller forgets a sackd that has missed a change. */
void catch_up_sackd(struct standing *standing)
{
	AUTO_FETCHED struct fetched fetched = fetched_open();
	AUTO_BUFFER struct buffer wanted = {0};
	AUTO_BUFFER struct buffer cached = {0};
	bool is_stale;

	if (!read_announced(standing, &wanted)) {
		standing->state = "current";
		return;
	}
	bundle_read(&cached, FETCHED_CONF_DIR, "login");
	is_stale = cached.length > 0 && !buffer_equal(&cached, &wanted);
	standing->unsettled =
		is_stale && !needs_restart(&cached, &wanted) && slurm_may_still_deliver(standing);
	/* A copy that was current after this notice has been replaced by a newer one. */
	if (standing->unsettled ||
	    (is_stale && fetched.changed_ms > record_get_number(&standing->notice, "since")))
		return;
	if (!buffer_equal(&fetched.good, &wanted) &&
	    !passes(standing, &fetched, &wanted, &fetched.good))
		return;
	if (is_stale && bundle_unpack(&wanted, FETCHED_CONF_DIR) == 0) {
		record_put(&standing->log, "log", "sackd restarts on the controller's config");
		init_client_signal("sackd", 0);
	}
	fetched_note_try(&fetched, &wanted);
	fetched_note_success(&fetched);
	fetched.changed_ms = clock_now_ms();
	become_current(standing, &fetched);
}

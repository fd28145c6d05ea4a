/* The order of a round. */
#include "hook/maintenance/round.h"

#include <time.h>

#include "hook/maintenance/early.h"
#include "hook/maintenance/reserve.h"
#include "hook/slurm/conf/hostlist.h"

void round_report(struct round *round, const struct window *window, const struct list *nodes,
		  const char *what)
{
	AUTO_FREE char *folded = hostlist_compress(nodes);

	if (nodes->count > 0)
		buffer_line(&round->report, "%s: %s: %s", window->entry.name, folded, what);
}

static bool has_window_ahead(const struct round *round)
{
	for (size_t i = 0; i < round->windows.count; i++)
		if (round->windows.items[i].end_s > round->now_s)
			return true;
	return false;
}

static bool has_open_turn(const struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->count; i++)
		if (turn_is_open(&ledger->turns[i]))
			return true;
	return false;
}

static int consult_slurm(struct round *round)
{
	bool ahead = has_window_ahead(round);

	/* Noted first, so that a later round knows to look even if the files are gone by then. */
	round->ledger.reserved |= ahead;
	if (!round->ledger.reserved && !has_open_turn(&round->ledger))
		return 0;
	if (ledger_write(&round->ledger, &round->problems) < 0 ||
	    survey_take(&round->survey, &round->problems) < 0)
		return -1;
	early_follow(round);
	reserve_windows(round);
	/* One that was just deleted counts until a later round finds it gone. */
	round->ledger.reserved = ahead;
	for (size_t i = 0; i < round->survey.reservation_count; i++)
		round->ledger.reserved |= round->survey.reservations[i].ours;
	return 0;
}

static int take_steps(struct round *round)
{
	if (ledger_read(&round->ledger, &round->problems) < 0)
		return -1;
	early_expire(round);
	if (consult_slurm(round) < 0)
		return -1;
	for (size_t i = 0; i < round->windows.count; i++) {
		const struct window *window = &round->windows.items[i];

		if (window->end_s <= round->now_s)
			buffer_line(&round->report, "%s: over", window->entry.name);
		early_submit(round, window);
	}
	if (ledger_write(&round->ledger, &round->problems) < 0)
		return -1;
	early_release(round);
	early_report(round);
	return ledger_write(&round->ledger, &round->problems);
}

void round_make(struct round *round, const char *directory)
{
	round->now_s = time(NULL);
	if (windows_read(&round->windows, directory, &round->problems) < 0)
		return;
	/* Slurm may keep an ended job for seconds only, and its outcome goes with it. */
	if (take_steps(round) < 0 || has_open_turn(&round->ledger) ||
	    (round->ledger.reserved && !has_window_ahead(round)))
		round->pace = ROUND_FAST;
	else if (round->ledger.reserved)
		round->pace = MAX(round->pace, ROUND_SLOW);
}

void round_free(struct round *round)
{
	windows_free(&round->windows);
	ledger_free(&round->ledger);
	survey_free(&round->survey);
	buffer_free(&round->report);
	buffer_free(&round->problems);
}

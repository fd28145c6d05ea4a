/* The ledger's file. docs/features/state.md has its format. */
#include "hook/maintenance/ledger.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/volume.h"

#define NOTE "maintenance"

static const char *const state_names[TURN_STATES] = {
	"held", "queued", "running", "done", "failed", "denied", "cancelled", "lost",
};

static bool read_turn(struct ledger *ledger, const char *line)
{
	struct turn *turn = ARRAY_PUSH(ledger->turns, ledger->count);
	char state[16], until[24];

	if (sscanf(line, "job %63s %255s %15s %15s %16s %23s", turn->window, turn->node, state,
		   turn->job, turn->terms, until) != 6)
		return false;
	while (turn->state < TURN_STATES && !text_equal(state, state_names[turn->state]))
		turn->state++;
	return turn->state < TURN_STATES && text_number(until, &turn->until_s);
}

/* A line that cannot be read is not passed over: it may be all that keeps a command from running
 * a second time. */
int ledger_read(struct ledger *ledger, struct buffer *error)
{
	AUTO_FREE char *path = volume_path(NOTE);
	AUTO_FREE char *text = NULL;
	char *rest, *line;

	if (file_read(path, &ledger->stored) < 0)
		return errno == ENOENT || errno == ENOTDIR
			       ? 0
			       : buffer_line(error, "cannot read %s: %m", path);
	buffer_trim_end(&ledger->stored);
	text = string_copy(buffer_text(&ledger->stored));
	for (rest = text; (line = text_next_line(&rest)) != NULL;) {
		if (text_equal(line, "reserved"))
			ledger->reserved = true;
		else if (*line != '\0' && !read_turn(ledger, line))
			return buffer_line(error,
					   "%s is damaged; mend or remove the line \"%.80s\"", path,
					   line);
	}
	return volume_check_format(error);
}

int ledger_write(struct ledger *ledger, struct buffer *error)
{
	AUTO_FREE char *path = volume_path(NOTE);
	AUTO_BUFFER struct buffer text = {0};

	if (ledger->reserved)
		buffer_line(&text, "reserved");
	for (size_t i = 0; i < ledger->count; i++) {
		const struct turn *turn = &ledger->turns[i];

		buffer_line(&text, "job %s %s %s %s %s %jd", turn->window, turn->node,
			    state_names[turn->state], turn->job, turn->terms,
			    (intmax_t)turn->until_s);
	}
	if (buffer_equal(&text, &ledger->stored))
		return 0;
	if (text.length == 0 && unlink(path) < 0)
		return buffer_line(error, "cannot remove %s: %m", path);
	if (text.length > 0 && volume_note(NOTE, text.data, error) < 0)
		return -1;
	buffer_truncate(&ledger->stored, 0);
	buffer_add(&ledger->stored, buffer_text(&text));
	return 0;
}

struct turn *ledger_find(const struct ledger *ledger, const char *window, const char *node)
{
	for (size_t i = 0; i < ledger->count; i++)
		if (strcmp(ledger->turns[i].node, node) == 0 &&
		    strcmp(ledger->turns[i].window, window) == 0)
			return &ledger->turns[i];
	return NULL;
}

void ledger_drop(struct ledger *ledger, struct turn *turn)
{
	*turn = ledger->turns[--ledger->count];
}

void ledger_free(struct ledger *ledger)
{
	free(ledger->turns);
	buffer_free(&ledger->stored);
	*ledger = (struct ledger){0};
}

bool turn_is_open(const struct turn *turn)
{
	return turn->state <= TURN_RUNNING;
}

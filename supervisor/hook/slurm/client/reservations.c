/* The controller's reservations, and changing them. */
#include "hook/slurm/client/reservations.h"

#include <stdlib.h>
#include <string.h>

#include "hook/slurm/client/slurm_query.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/text.h"

#define RECORD_START "\nReservationName="
#define COMMENT_KEY " Comment="

static void read_reservation(struct json_object *record, void *context)
{
	struct reservations *reservations = context;
	struct reservation *reservation = ARRAY_PUSH(reservations->items, reservations->count);

	reservation->name = string_copy(slurm_query_text(record, "/name"));
	reservation->licenses = string_copy(slurm_query_text(record, "/licenses"));
	reservation->start_s = slurm_query_number(record, "/start_time");
	reservation->end_s = slurm_query_number(record, "/end_time");
	hostlist_expand(slurm_query_text(record, "/node_list"), &reservation->nodes);
	list_sort(&reservation->nodes);
}

/* Lists one reservation or, with NULL, all. Each record lies between two RECORD_STARTs. */
static int list_as_text(const char *name, struct buffer *listing, struct buffer *error)
{
	const char *argv[] = {"scontrol", "--oneliner", "show", "reservations", name, NULL};

	buffer_add(listing, "\n");
	if (slurm_query(LIVE_CONF, argv, listing, error) != SLURM_ANSWERED)
		return -1;
	buffer_add(listing, RECORD_START);
	return 0;
}

/* Slurm's JSON, up to 26.05, leaves out the comment. In the text listing it is the last field, and
 * may span lines. If another reservation's name or comment imitates the start of this one's line,
 * this one is listed on its own. */
static int read_comment(struct reservation *reservation, const char *listing, struct buffer *error)
{
	AUTO_FREE char *head = string_format(RECORD_START "%s StartTime=", reservation->name);
	AUTO_BUFFER struct buffer alone = {0};
	AUTO_FREE char *fields = NULL;
	const char *start = strstr(listing, head), *end, *comment;

	if (start != NULL && strstr(start + 1, head) != NULL) {
		if (list_as_text(reservation->name, &alone, error) < 0)
			return -1;
		start = strstr(buffer_text(&alone), head);
	}
	start = start != NULL ? start + strlen(head) : "";
	end = strstr(start, RECORD_START);
	fields = string_copy_part(start, end != NULL ? (size_t)(end - start) : strlen(start));
	comment = strstr(fields, COMMENT_KEY);
	reservation->comment = string_copy(comment != NULL ? comment + strlen(COMMENT_KEY) : "");
	return 0;
}

int reservations_query_plain(struct reservations *reservations, const char *conf_path,
			     struct buffer *error)
{
	return slurm_query_records(conf_path, "reservations", NULL, read_reservation, reservations,
				   error) == SLURM_ANSWERED
		       ? 0
		       : -1;
}

int reservations_query(struct reservations *reservations, struct buffer *error)
{
	AUTO_BUFFER struct buffer listing = {0};

	if (reservations_query_plain(reservations, LIVE_CONF, error) < 0 ||
	    (reservations->count > 0 && list_as_text(NULL, &listing, error) < 0))
		return -1;
	for (size_t i = 0; i < reservations->count; i++)
		if (read_comment(&reservations->items[i], buffer_text(&listing), error) < 0)
			return -1;
	return 0;
}

const struct reservation *reservations_find(const struct reservations *reservations,
					    const char *name)
{
	for (size_t i = 0; i < reservations->count; i++)
		if (strcmp(reservations->items[i].name, name) == 0)
			return &reservations->items[i];
	return NULL;
}

void reservations_free(struct reservations *reservations)
{
	for (size_t i = 0; i < reservations->count; i++) {
		free(reservations->items[i].name);
		free(reservations->items[i].comment);
		free(reservations->items[i].licenses);
		list_free(&reservations->items[i].nodes);
	}
	free(reservations->items);
	*reservations = (struct reservations){0};
}

int reservations_usable_nodes(struct list *nodes, struct buffer *error)
{
	const char *argv[] = {"sinfo", "--all", "--local", "--noheader", "--format=%N", NULL};
	AUTO_BUFFER struct buffer output = {0};
	char *rest, *line;

	if (slurm_query(LIVE_CONF, argv, &output, error) != SLURM_ANSWERED)
		return -1;
	for (rest = output.data; (line = text_next_line(&rest)) != NULL;)
		hostlist_expand(line, nodes);
	list_sort_unique(nodes);
	return 0;
}

/* `wanted` is NULL for a deletion. */
static int change(const char *verb, const char *name, const struct reservation *wanted,
		  struct buffer *error)
{
	AUTO_FREE char *nodes = wanted != NULL ? hostlist_compress(&wanted->nodes) : NULL;
	AUTO_LIST struct list argv = {0};
	AUTO_BUFFER struct buffer why = {0};

	list_add(&argv, "scontrol");
	list_add(&argv, verb);
	list_adopt(&argv, string_format("ReservationName=%s", name));
	if (wanted != NULL) {
		list_adopt(&argv, string_format("Nodes=%s", nodes));
		list_adopt(&argv, string_format("EndTime=uts%jd", (intmax_t)wanted->end_s));
	}
	if (wanted != NULL && wanted->start_s != 0)
		list_adopt(&argv, string_format("StartTime=uts%jd", (intmax_t)wanted->start_s));
	if (wanted != NULL && text_equal(verb, "create")) {
		/* Without IGNORE_JOBS, Slurm refuses if a running job would overlap it. */
		list_split(&argv, "Users=root Flags=MAINT,IGNORE_JOBS", " ");
		list_adopt(&argv, string_format("Comment=%s", wanted->comment));
	}
	if (slurm_query(LIVE_CONF, (const char *const *)argv.items, NULL, &why) == SLURM_ANSWERED)
		return 0;
	return buffer_line(error, "scontrol %s failed: %s", verb, why.data);
}

int reservations_create(const struct reservation *wanted, struct buffer *error)
{
	return change("create", wanted->name, wanted, error);
}

int reservations_update(const struct reservation *wanted, struct buffer *error)
{
	return change("update", wanted->name, wanted, error);
}

int reservations_delete(const char *name, struct buffer *error)
{
	return change("delete", name, NULL, error);
}

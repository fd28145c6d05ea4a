/* Asking the controller, through Slurm's own clients. */
#include "hook/maintenance/survey.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/slurm/client/ask.h"
#include "hook/slurm/conf/hostlist.h"
#include "lib/base/child.h"
#include "lib/base/text.h"

int survey_tell(const char *const *argv, struct buffer *answer, struct buffer *error)
{
	AUTO_BUFFER struct buffer said = {0};
	AUTO_LIST struct list lines = {0};
	AUTO_FREE char *line = NULL;

	if (ask(LIVE_CONF, argv, &said) == ASK_ANSWERED) {
		if (answer != NULL)
			buffer_add(answer, buffer_text(&said));
		return 0;
	}
	list_split(&lines, buffer_text(&said), "\n");
	line = list_join(&lines, "; ");
	return buffer_line(error, "%s failed: %.300s", argv[0], line);
}

/* What an admin has set for their own commands must not steer ours. */
static void clear_environment(void)
{
	static const char *const prefixes[] = {"SBATCH_", "SCANCEL_", "SCONTROL_", "SINFO_",
					       "SQUEUE_"};
	AUTO_LIST struct list settings = {0};

	for (char **variable = environ; *variable != NULL; variable++)
		for (size_t i = 0; i < COUNT_OF(prefixes); i++)
			if (text_starts(*variable, prefixes[i]))
				list_adopt(&settings,
					   string_copy_part(*variable, strcspn(*variable, "=")));
	environment_apply(&settings);
	setenv("SLURM_TIME_FORMAT", "%s", 1);
}

static int64_t number_or(const char *text, int64_t otherwise)
{
	int64_t number;

	return text != NULL && text_number(text, &number) ? number : otherwise;
}

static int ask_partitions(struct survey *survey, struct buffer *error)
{
	const char *argv[] = {"sinfo", "--all", "--local", "--noheader", "--format=%R|%p|%N", NULL};
	char *rest, *line;

	if (survey_tell(argv, &survey->answers[0], error) < 0)
		return -1;
	for (rest = survey->answers[0].data; (line = text_next_line(&rest)) != NULL;) {
		struct survey_partition partition = {.name = strsep(&line, "|")};

		partition.tier = number_or(strsep(&line, "|"), 0);
		if (line == NULL)
			continue;
		hostlist_expand(line, &partition.nodes);
		list_sort(&partition.nodes);
		list_extend(&survey->nodes, &partition.nodes);
		*ARRAY_PUSH(survey->partitions, survey->partition_count) = partition;
	}
	list_sort_unique(&survey->nodes);
	return 0;
}

static void add_reservation(struct survey *survey, const char *line)
{
	struct survey_reservation *reservation =
		ARRAY_PUSH(survey->reservations, survey->reservation_count);
	AUTO_FREE char *start = ask_field(line, "StartTime");
	AUTO_FREE char *end = ask_field(line, "EndTime");
	AUTO_FREE char *nodes = ask_field(line, "Nodes");

	reservation->name = ask_field(line, "ReservationName");
	reservation->ours = text_ends(line, " Comment=" SURVEY_MARK);
	reservation->start_s = number_or(start, 0);
	reservation->end_s = number_or(end, 0);
	hostlist_expand(nodes, &reservation->nodes);
	list_sort(&reservation->nodes);
}

static int ask_reservations(struct survey *survey, struct buffer *error)
{
	const char *argv[] = {"scontrol", "--oneliner", "show", "reservations", NULL};
	AUTO_BUFFER struct buffer answer = {0};
	char *rest, *line;

	if (survey_tell(argv, &answer, error) < 0)
		return -1;
	for (rest = answer.data; (line = text_next_line(&rest)) != NULL;)
		if (text_starts(line, "ReservationName="))
			add_reservation(survey, line);
	return 0;
}

/* No field here is a user's free text. */
static int ask_running_jobs(struct survey *survey, struct buffer *error)
{
	const char *argv[] = {"squeue",
			      "--all",
			      "--local",
			      "--noheader",
			      "--states=R,S,CF,ST",
			      "--sort=i",
			      "--format=%i|%e|%v|%N",
			      NULL};
	char *rest, *line;

	if (survey_tell(argv, &survey->answers[1], error) < 0)
		return -1;
	for (rest = survey->answers[1].data; (line = text_next_line(&rest)) != NULL;) {
		struct survey_job job = {.id = strsep(&line, "|")};

		job.end_s = number_or(strsep(&line, "|"), INT64_MAX);
		job.reservation = strsep(&line, "|");
		job.nodes = line;
		if (line != NULL)
			*ARRAY_PUSH(survey->jobs, survey->job_count) = job;
	}
	return 0;
}

/* Only an admin's jobs, as anyone can copy the comment. */
static int ask_our_jobs(struct survey *survey, struct buffer *error)
{
	AUTO_FREE char *users = string_format("--user=0,%u", geteuid());
	const char *argv[] = {"squeue",
			      "--all",
			      "--local",
			      "--noheader",
			      users,
			      "--states=all",
			      "--Format=JobID:|,State:|,exit_code:|,Comment:|",
			      NULL};
	char *rest, *line;

	if (survey_tell(argv, &survey->answers[2], error) < 0)
		return -1;
	for (rest = survey->answers[2].data; (line = text_next_line(&rest)) != NULL;) {
		struct survey_job job = {.id = strsep(&line, "|")};
		const char *comment;

		job.state = strsep(&line, "|");
		job.exit_code = line != NULL ? (int)strtol(strsep(&line, "|"), NULL, 10) : 0;
		comment = strsep(&line, "|");
		if (line == NULL || !text_starts(comment, SURVEY_MARK " for "))
			continue;
		job.errand = comment + strlen(SURVEY_MARK " for ");
		*ARRAY_PUSH(survey->jobs, survey->job_count) = job;
	}
	return 0;
}

int survey_take(struct survey *survey, struct buffer *error)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer ignored = {0};

	if (conf_read_live(&conf, &ignored) < 0 || ask_controller_port(&conf) != ASK_ANSWERED)
		return buffer_line(error, "waiting for slurmctld");
	clear_environment();
	if (ask_partitions(survey, error) < 0 || ask_reservations(survey, error) < 0 ||
	    ask_running_jobs(survey, error) < 0)
		return -1;
	return ask_our_jobs(survey, error);
}

const struct survey_reservation *survey_reservation(const struct survey *survey, const char *name)
{
	for (size_t i = 0; i < survey->reservation_count; i++)
		if (strcmp(survey->reservations[i].name, name) == 0)
			return &survey->reservations[i];
	return NULL;
}

void survey_free(struct survey *survey)
{
	for (size_t i = 0; i < survey->partition_count; i++)
		list_free(&survey->partitions[i].nodes);
	for (size_t i = 0; i < survey->reservation_count; i++) {
		free(survey->reservations[i].name);
		list_free(&survey->reservations[i].nodes);
	}
	for (size_t i = 0; i < COUNT_OF(survey->answers); i++)
		buffer_free(&survey->answers[i]);
	list_free(&survey->nodes);
	free(survey->partitions);
	free(survey->reservations);
	free(survey->jobs);
	*survey = (struct survey){0};
}

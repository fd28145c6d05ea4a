/* Finding all the faults of a config in one check. Once a line has been rejected, the candidate
 * will never go live, so it can be changed to let Slurm read on. */
#include <strings.h>

#include "hook/check/review.h"
#include "lib/base/clock.h"

enum { MOST_ROUNDS = 30, BUDGET_MS = 5000 };

/* Without such a line, Slurm would only complain that it is missing. */
static bool is_essential(const struct conf_line *line)
{
	return conf_line_get(line, "ClusterName") != NULL ||
	       conf_line_get(line, "SlurmctldHost") != NULL ||
	       conf_line_get(line, "ControlMachine") != NULL;
}

/* Partitions refer to nodes and node sets, so those keep their names. The caller frees the line. */
static char *bare_record(const struct conf_line *line)
{
	const struct pair *record = conf_line_record(line);

	if (conf_line_name(line, "NodeName") == NULL && conf_line_name(line, "NodeSet") == NULL)
		return NULL;
	return line->count > 1 || line->rest != NULL
		       ? string_format("%s=%s", record->key, record->value)
		       : NULL;
}

/* A fault in the name itself has been reported already, so then the line is dropped after all. */
static void add_bare_record(struct review *review, const struct conf_line *line, const char *text)
{
	struct conf *conf = &review->next.conf;

	conf_append(conf, line->file, line->number, text);
	if (review_read_nodes(review, NULL) < 0)
		conf_disable(&conf->lines[conf->count - 1]);
}

/* Returns whether the file had a rejected line. */
static bool set_aside(struct review *review, const char *name, struct conf *conf)
{
	bool found = false;

	for (size_t i = conf->count; i-- > 0;) {
		struct conf_line *line = &conf->lines[i];
		AUTO_FREE char *bare = NULL;

		if (line->reported_in != &review->hook->rejections || is_essential(line) ||
		    (line->count == 0 && line->rest == NULL))
			continue;
		found = true;
		bare = conf == &review->next.conf ? bare_record(line) : NULL;
		conf_disable(line);
		if (bare != NULL)
			add_bare_record(review, line, bare);
	}
	if (found && conf == &review->next.conf)
		render_again(review);
	else if (found)
		render_conf(review, name, conf);
	return found;
}

int faults_find_all(struct review *review, int (*step)(struct review *review))
{
	int64_t deadline_ms = clock_now_ms() + BUDGET_MS;

	for (int round = 0; step(review) < 0; round++) {
		bool found = set_aside(review, SLURM_CONF, &review->next.conf);

		for (size_t i = 0; i < review->companion_count; i++)
			found |= set_aside(review, review->companions[i].name,
					   review->companions[i].conf);
		if (!found || round == MOST_ROUNDS || clock_now_ms() > deadline_ms)
			return -1;
	}
	return 0;
}

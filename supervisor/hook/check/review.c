/* What the check and the gate share: reading a rendered config, and freeing a review. */
#include "hook/check/review.h"

#include <stdlib.h>
#include <string.h>

#include "hook/check/adhoc_partition.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static void config_free(struct config *config)
{
	nodes_free(&config->nodes);
	conf_free(&config->conf);
	conf_free(&config->gres);
}

int review_read_config(struct config *config, const char *directory, struct conf *adhoc,
		       struct buffer *error)
{
	AUTO_BUFFER struct buffer ignored = {0};
	int result = conf_read(&config->conf, directory, SLURM_CONF, error);

	config->directory = directory;
	if (adhoc != NULL)
		adhoc_partition_separate(&config->conf, adhoc);
	if (result < 0 || nodes_read(&config->nodes, &config->conf, error) < 0) {
		config_free(config);
		return -1;
	}
	nodes_drop_unlisted_gres(&config->nodes, &config->conf);
	conf_read(&config->gres, directory, "gres.conf", &ignored);
	return 0;
}

/* The live files are read, not what was staged, so that a hand edit counts as a difference. */
void review_read_current(struct review *review)
{
	AUTO_BUFFER struct buffer ignored = {0};

	review->has_now = review->hook->current != NULL &&
			  review_read_config(&review->now, review->hook->current, &review->adhoc,
					     &ignored) == 0;
}

int review_read_nodes(struct review *review, struct buffer *error)
{
	int result;

	nodes_free(&review->next.nodes);
	result = nodes_read(&review->next.nodes, &review->next.conf, error);
	nodes_drop_unlisted_gres(&review->next.nodes, &review->next.conf);
	return result;
}

void review_free(struct review *review)
{
	tree_remove(review->scratch);
	for (size_t i = 0; i < review->companion_count; i++) {
		conf_free(review->companions[i].conf);
		if (review->companions[i].conf != &review->next.gres)
			free(review->companions[i].conf);
		free(review->companions[i].name);
	}
	free(review->companions);
	config_free(&review->next);
	config_free(&review->now);
	conf_free(&review->adhoc);
	conf_free(&review->dynamic_nodes);
	list_free(&review->guarded);
	diff_free(&review->changes);
	jobs_free(&review->jobs);
	reservations_free(&review->reservations);
	free(review->path);
	free(review->scratch);
}

char *review_locate(const struct review *review, const char *path)
{
	if (text_starts(path, LIVE_CONF_DIR "/"))
		return path_join(review->next.directory, path + strlen(LIVE_CONF_DIR "/"));
	return *path == '/' ? string_copy(path) : path_join(review->next.directory, path);
}

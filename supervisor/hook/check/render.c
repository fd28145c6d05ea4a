/* Turns the mounted files into those that go live. Includes are merged in, so that no reader can
 * stall on one or read another generation's file, and so that configless nodes get everything. */
#include <string.h>

#include "hook/check/extra.h"
#include "hook/check/review.h"
#include "hook/common/jwt.h"
#include "hook/common/scripts.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static int write_text(const struct review *review, const char *name, const struct buffer *text)
{
	AUTO_FREE char *path = path_join(review->hook->candidate, name);

	if (file_write(path, text->data, text->length, 0644) < 0)
		return buffer_line(&review->hook->rejections, "cannot write %s: %m", name);
	return 0;
}

int render_conf(const struct review *review, const char *name, const struct conf *conf)
{
	AUTO_BUFFER struct buffer text = {0};

	conf_render(conf, &text);
	return write_text(review, name, &text);
}

void render_again(struct review *review)
{
	AUTO_BUFFER struct buffer reported_before = {0};

	render_conf(review, SLURM_CONF, &review->next.conf);
	review_read_nodes(review, &reported_before);
}

static void render_companion(struct review *review, const char *name)
{
	struct buffer *rejections = &review->hook->rejections;
	struct conf *conf =
		strcmp(name, "gres.conf") == 0 ? &review->next.gres : memory_zeroed(sizeof(*conf));

	*ARRAY_PUSH(review->companions, review->companion_count) =
		(struct companion){string_copy(name), conf};
	conf->cluster = conf_get(&review->next.conf, "ClusterName");
	conf_read(conf, review->sources, name, rejections);
	for (size_t i = 0; i < conf->count; i++) {
		if (conf->lines[i].rest == NULL)
			continue;
		conf_say(&conf->lines[i], rejections, "expected Key=Value, not \"%.80s\"",
			 conf->lines[i].rest);
		conf_disable(&conf->lines[i]);
	}
	render_conf(review, name, conf);
}

static int render_plain(const struct review *review, const char *name)
{
	AUTO_FREE char *path = path_join(review->sources, name);
	AUTO_BUFFER struct buffer text = {0};

	if (file_read(path, &text) < 0)
		return buffer_line(&review->hook->rejections, "cannot read %s: %m", name);
	text_normalise(&text);
	return write_text(review, name, &text);
}

static void render_others(struct review *review)
{
	AUTO_LIST struct list names = {0};

	tree_list(review->sources, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (keys_is_companion(name))
			render_companion(review, name);
		else if (text_ends(name, ".lua") || text_ends(name, ".sh") ||
			 text_ends(name, ".yaml") || text_starts(name, "plugstack.conf"))
			render_plain(review, name);
	}
}

static int add_extra(struct review *review)
{
	struct buffer *rejections = &review->hook->rejections;
	AUTO_FREE char *layer = hook_sources(review->hook->candidate, EXTRA_WATCH);
	AUTO_FREE char *path = path_join(layer, EXTRA_FILE);
	AUTO_BUFFER struct buffer block = {0};
	AUTO_LIST struct list names = {0};
	AUTO_LIST struct list reserved = {0};

	directory_list(layer, &names);
	for (size_t i = 0; i < names.count; i++)
		if (names.items[i][0] != '.' && strcmp(names.items[i], EXTRA_FILE) != 0)
			return buffer_line(rejections,
					   "/config/extra has %s, but only " EXTRA_FILE
					   " is read; rename it",
					   names.items[i]);
	if (file_read(path, &block) < 0)
		return 0;
	if (extra_reserved_keys(review->sources, &reserved, rejections) < 0)
		return -1;
	return extra_apply(&block, &reserved, &review->next.conf, rejections);
}

static bool has_settings(const struct conf *conf)
{
	for (size_t i = 0; i < conf->count; i++)
		if (conf->lines[i].count > 0 || conf->lines[i].rest != NULL)
			return true;
	return false;
}

int render_candidate(struct review *review, bool with_extra)
{
	struct conf *conf = &review->next.conf;
	struct buffer *rejections = &review->hook->rejections;

	if (conf_read(conf, review->sources, SLURM_CONF, rejections) < 0 &&
	    (!conf->incomplete || conf_get(conf, "ClusterName") == NULL))
		return -1;
	if (!has_settings(conf))
		return buffer_line(rejections,
				   SLURM_CONF ":1: the file is empty; it needs at least "
					      "ClusterName and SlurmctldHost");
	if (with_extra)
		add_extra(review);
	render_others(review);
	if (hook_is_role(review->hook, "controller"))
		roster_render(review);
	jwt_render(review->hook, conf, LIVE_CONF_DIR);
	scripts_add_runners(review->hook, conf);
	defaults_render(review);
	return render_conf(review, SLURM_CONF, conf);
}

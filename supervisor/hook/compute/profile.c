/* A node's settings as the attributes of its NodeName line. */
#include "hook/compute/profile.h"

#include <time.h>
#include <unistd.h>

#include "hook/compute/resource_limits.h"
#include "lib/base/text.h"

char *profile_gres(const struct node_settings *settings)
{
	const char *gpus = settings->gpus;
	AUTO_LIST struct list items = {0};

	if (*gpus != '\0')
		list_adopt(&items,
			   string_format("%s%s", text_starts(gpus, "gpu:") ? "" : "gpu:", gpus));
	list_extend(&items, &settings->gres);
	return list_join(&items, ",");
}

char *profile_features(const struct node_settings *settings)
{
	const char *group = settings->group;
	AUTO_LIST struct list features = {0};

	list_extend(&features, &settings->features);
	if (*group != '\0')
		list_adopt(&features, string_format(GROUP_FEATURE_PREFIX "%s", group));
	list_sort_unique(&features);
	return list_join(&features, ",");
}

static void add_attribute(struct buffer *attributes, const char *key, const char *value)
{
	if (*value != '\0')
		buffer_printf(attributes, " %s=%s", key, value);
}

void profile_describe(const struct node_settings *settings, struct buffer *attributes,
		      struct node_tag *tag)
{
	AUTO_FREE char *gres = profile_gres(settings);
	AUTO_FREE char *features = profile_features(settings);
	AUTO_BUFFER struct buffer shape = {0};
	AUTO_BUFFER struct buffer labels = {0};

	resource_limits_describe("", &shape);
	add_attribute(&shape, "Gres", gres);
	add_attribute(&labels, "Feature", features);
	add_attribute(&labels, "Weight", settings->weight);
	buffer_printf(attributes, "%s%s", buffer_text(&shape), buffer_text(&labels));
	/* Where there is no limit slurmd takes the host's, and the host may be another by now. */
	buffer_printf(&shape, " %ld %ld", sysconf(_SC_NPROCESSORS_CONF), sysconf(_SC_PHYS_PAGES));
	tag->shape = node_tag_digest(shape.data);
	tag->labels = node_tag_digest(buffer_text(&labels));
	tag->joined = string_format("%jd", (intmax_t)time(NULL));
}

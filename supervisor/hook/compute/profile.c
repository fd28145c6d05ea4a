/* A node's settings, and its container's limits, as the attributes of its NodeName line. */
#include "hook/compute/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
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

/* The numbers of CPUs, sockets, cores and threads only make sense together. */
static const char *subject_of(const char *key)
{
	AUTO_LIST struct list cpu_keys =
		list_of("Boards CoresPerSocket CoreSpecCount CPUs CpuSpecList Procs Sockets "
			"SocketsPerBoard ThreadsPerCore",
			" ");

	FOR_EACH(const char, cpu_key, &cpu_keys)
		if (text_same_word(key, cpu_key))
			return "CPUs";
	return key;
}

static char *key_of(const char *attribute)
{
	return string_copy_part(attribute, strcspn(attribute, "="));
}

static bool is_replaced(const char *attribute, const struct list *own)
{
	AUTO_FREE char *key = key_of(attribute);

	FOR_EACH(const char, other, own) {
		AUTO_FREE char *other_key = key_of(other);

		if (text_same_word(subject_of(key), subject_of(other_key)))
			return true;
	}
	return false;
}

/* Moves the features and the weight to the settings, and returns the other attributes. */
static struct list take_labels(struct node_settings *settings, const char *own)
{
	AUTO_LIST struct list attributes = list_of(own, " \t");
	struct list others = {0};

	FOR_EACH(const char, attribute, &attributes) {
		AUTO_FREE char *key = key_of(attribute);
		const char *value = attribute + strlen(key);

		if (*value != '\0' &&
		    (text_same_word(key, "Feature") || text_same_word(key, "Features")))
			list_split(&settings->features, value + 1, ",\"");
		else if (*value != '\0' && text_same_word(key, "Weight"))
			string_replace(&settings->weight, value + 1);
		else
			list_add(&others, attribute);
	}
	return others;
}

static void describe_shape(const struct node_settings *settings, const struct list *own,
			   struct buffer *shape)
{
	AUTO_FREE char *gres = profile_gres(settings);
	AUTO_FREE char *given = list_join(own, " ");
	AUTO_BUFFER struct buffer text = {0};
	AUTO_LIST struct list ours = {0};

	resource_limits_describe("", node_settings_name_gpus(settings, given), &text);
	add_attribute(&text, "Gres", gres);
	list_split(&ours, buffer_text(&text), " ");
	FOR_EACH(const char, attribute, &ours)
		if (!is_replaced(attribute, own))
			buffer_printf(shape, " %s", attribute);
	FOR_EACH(const char, attribute, own)
		buffer_printf(shape, " %s", attribute);
}

void profile_describe(struct node_settings *settings, const char *own, struct buffer *attributes,
		      struct node_tag *tag)
{
	AUTO_LIST struct list others = take_labels(settings, own);
	AUTO_FREE char *features = profile_features(settings);
	AUTO_BUFFER struct buffer shape = {0};
	AUTO_BUFFER struct buffer labels = {0};

	describe_shape(settings, &others, &shape);
	add_attribute(&labels, "Feature", features);
	add_attribute(&labels, "Weight", settings->weight);
	buffer_printf(attributes, "%s%s", buffer_text(&shape), buffer_text(&labels));
	/* Where there is no limit slurmd takes the host's, and the host may be another by now. */
	buffer_printf(&shape, " %ld %ld", sysconf(_SC_NPROCESSORS_CONF), sysconf(_SC_PHYS_PAGES));
	tag->shape = node_tag_digest(shape.data);
	tag->labels = node_tag_digest(buffer_text(&labels));
	tag->joined = string_format("%jd", (intmax_t)time(NULL));
}

/* What a node tells the controller about itself. */
#include "hook/common/node_tag.h"

#include <sha2.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/node_settings.h"
#include "lib/base/text.h"

#define PREFIX "slurm-init:"

enum { DIGEST_LENGTH = 8 };

char *node_tag_format(const struct node_tag *tag)
{
	return string_format(PREFIX "%s:%s:%s:%s:%s", text_or(tag->shape, ""),
			     text_or(tag->labels, ""), text_or(tag->joined, ""), tag->group,
			     tag->switch_path);
}

char *node_tag_digest(const char *text)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];

	SHA256Data((const uint8_t *)text, strlen(text), digest);
	return string_copy_part(digest, DIGEST_LENGTH);
}

/* An admin can set any InstanceId with scontrol, and the names in it go into the config. */
bool node_tag_read(struct node_tag *tag, const char *instance_id)
{
	char **parts[] = {&tag->shape, &tag->labels, &tag->joined, &tag->group, &tag->switch_path};
	AUTO_FREE char *text = string_copy(instance_id);
	bool ours = text_starts(text, PREFIX);
	char *rest = ours ? text + strlen(PREFIX) : NULL;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		string_replace(parts[i], rest != NULL ? strsep(&rest, ":") : "");
	if (!node_is_group(tag->group))
		*tag->group = '\0';
	if (!node_is_switch_path(tag->switch_path))
		*tag->switch_path = '\0';
	return ours;
}

void node_tag_free(struct node_tag *tag)
{
	free(tag->shape);
	free(tag->labels);
	free(tag->joined);
	free(tag->group);
	free(tag->switch_path);
	*tag = (struct node_tag){0};
}

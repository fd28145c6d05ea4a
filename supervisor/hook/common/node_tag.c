/* What a node tells the controller of itself. */
#include "hook/common/node_tag.h"

#include <sha2.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/node_settings.h"
#include "hook/slurm/client/ask.h"
#include "lib/base/text.h"

#define MARK "slurm-init:"

enum { DIGEST_LENGTH = 8 };

char *node_tag_format(const struct node_tag *badge)
{
	return string_format(MARK "%s:%s:%s:%s:%s", badge->shape, badge->labels, badge->joined,
			     badge->group, badge->switch_path);
}

char *node_tag_digest(const char *text)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];

	SHA256Data((const uint8_t *)text, strlen(text), digest);
	return string_copy_part(digest, DIGEST_LENGTH);
}

/* Anyone with scontrol can write a badge, and its names go into the config. */
bool node_tag_read(struct node_tag *badge, const char *shown)
{
	char **parts[] = {&badge->shape, &badge->labels, &badge->joined, &badge->group,
			  &badge->switch_path};
	AUTO_FREE char *text = ask_field(shown, "InstanceId");
	bool ours = text_starts(text, MARK);
	char *rest = ours ? text + strlen(MARK) : NULL;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		string_replace(parts[i], rest != NULL ? strsep(&rest, ":") : "");
	if (!node_is_group(badge->group))
		*badge->group = '\0';
	if (!node_is_switch_path(badge->switch_path))
		*badge->switch_path = '\0';
	return ours;
}

void node_tag_free(struct node_tag *badge)
{
	free(badge->shape);
	free(badge->labels);
	free(badge->joined);
	free(badge->group);
	free(badge->switch_path);
	*badge = (struct node_tag){0};
}

/* Node tags: their names are fit for slurm.conf, and one that is written out reads the same. */
#include "fuzz.h"

#include "hook/common/node_tag.h"

static void fuzz(const struct buffer *input)
{
	AUTO_NODE_TAG struct node_tag tag = {0};
	AUTO_NODE_TAG struct node_tag again = {0};
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *text_again = NULL;

	node_tag_read(&tag, input->data);
	REQUIRE(strpbrk(tag.group, " \t\r\n=,#\\\"[/") == NULL);
	REQUIRE(strpbrk(tag.switch_path, " \t\r\n=,#\\\"[") == NULL);
	text = node_tag_format(&tag);
	REQUIRE(node_tag_read(&again, text));
	text_again = node_tag_format(&again);
	REQUIRE(strcmp(text, text_again) == 0);
}

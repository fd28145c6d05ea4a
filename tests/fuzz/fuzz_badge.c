/* Badges: their names are fit for slurm.conf, and one that is written out reads the same. */
#include "fuzz.h"

#include "hook/common/badge.h"

static void fuzz(const struct buffer *input)
{
	AUTO_BADGE struct badge badge = {0};
	AUTO_BADGE struct badge again = {0};
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *shown = NULL;
	AUTO_FREE char *text_again = NULL;

	badge_read(&badge, input->data);
	REQUIRE(strpbrk(badge.group, " \t\r\n=,#\\\"[/") == NULL);
	REQUIRE(strpbrk(badge.switch_path, " \t\r\n=,#\\\"[") == NULL);
	text = badge_format(&badge);
	shown = string_format("NodeName=n InstanceId=%s State=IDLE", text);
	REQUIRE(badge_read(&again, shown));
	text_again = badge_format(&again);
	REQUIRE(strcmp(text, text_again) == 0);
}

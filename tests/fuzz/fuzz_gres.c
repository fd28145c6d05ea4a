/* gres.conf: the same file never counts as taking anything from a node. */
#include "fuzz.h"

#include "hook/slurm/conf/gres.h"

static void fuzz(const struct buffer *input)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_BUFFER struct buffer error = {0};
	AUTO_LIST struct list names = {0};
	AUTO_GRES_LIST struct gres_list given = {0};
	bool detected;

	conf_append(&conf, "gres.conf", 1, input->data);
	if (!accepted(gres_check(&conf, &error), &error))
		return;
	given = gres_of_node(&conf, "c1", &detected);
	REQUIRE(!gres_is_cut(&given, &given));
	REQUIRE(!gres_is_cut(&(struct gres_list){0}, &given));
	gres_names(&given, &names);
	REQUIRE((names.count == 0) == (given.count == 0));
}

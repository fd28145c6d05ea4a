/* Host lists: matching a name and expanding the list, which share little code, agree. */
#include "fuzz.h"

#include "hook/slurm/conf/hostlist.h"

/* The first line is the list, and the rest a name to look for. */
static void fuzz(const struct buffer *input)
{
	AUTO_FREE char *text = string_copy_part(input->data, strcspn(input->data, "\n"));
	const char *name = input->data + strlen(text) + (input->data[strlen(text)] == '\n');
	AUTO_LIST struct list names = {0};
	bool contained = hostlist_contains(text, name);

	if (!hostlist_expand(text, &names))
		return;
	REQUIRE(names.count <= HOSTLIST_LIMIT);
	REQUIRE(contained == list_has(&names, name));
	for (size_t i = 0; i < names.count; i += 1 + names.count / 16)
		REQUIRE(hostlist_contains(text, names.items[i]));
}

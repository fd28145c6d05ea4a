/* Maintenance files: a window has a name of its own, nodes, and an end after its start. */
#include "fuzz.h"

#include "hook/maintenance/windows.h"

static void fuzz(const struct buffer *input)
{
	AUTO_WINDOWS struct windows windows = {0};
	AUTO_BUFFER struct buffer error = {0};

	put("maintenance/a.yaml", input->data, input->length);
	if (!accepted(windows_read(&windows, "maintenance", &error), &error))
		return;
	for (size_t i = 0; i < windows.count; i++) {
		const struct window *window = &windows.items[i];

		REQUIRE(windows_find(&windows, window->entry.name) == window);
		REQUIRE(strpbrk(window->entry.name, " \n/=") == NULL);
		REQUIRE(window->every_node || window_has_node(window, window->nodes.items[0]));
		REQUIRE(window->start_s < window->end_s);
		REQUIRE(window->limit_s > 0 && window->limit_s % 60 == 0);
	}
}

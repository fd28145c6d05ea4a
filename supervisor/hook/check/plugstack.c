/* plugstack.conf, which each job and each sbatch reads anew, and fails on if a plugin is missing.
 */
#include <string.h>

#include "hook/check/review.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* At boot one of the user's oneshots may yet install it, and a controller need not have it. */
static struct buffer *findings_for(const struct review *review)
{
	struct hook *hook = review->hook;

	if (hook_is_role(hook, "controller"))
		return &hook->notes;
	return hook->current != NULL ? &hook->rejections : &hook->holds;
}

void plugstack_check(struct review *review)
{
	AUTO_FREE char *path = path_join(review->next.directory, "plugstack.conf");
	AUTO_BUFFER struct buffer text = {0};
	size_t number = 0;
	char *rest, *line;

	file_read(path, &text);
	for (rest = text.data; (line = text_next_line(&rest)) != NULL;) {
		AUTO_LIST struct list words = {0};

		number++;
		line[strcspn(line, "#")] = '\0';
		list_split(&words, line, " \t");
		if (words.count >= 2 && text_equal(words.items[0], "required") &&
		    !plugins_has_file(&review->next.conf, words.items[1]))
			buffer_line(
				findings_for(review),
				"plugstack.conf:%zu: the required plugin %s is not here, and jobs "
				"fail wherever it is missing",
				number, words.items[1]);
	}
}

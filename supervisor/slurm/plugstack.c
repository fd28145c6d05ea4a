/* plugstack.conf, which each job and each sbatch reads anew, and fails on if a plugin is missing.
 */
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "slurm/review.h"

static bool is_installed(const struct conf *conf, const char *plugin)
{
	AUTO_LIST struct list directories = {0};

	plugins_directories(conf, &directories);
	for (size_t i = 0; plugin[0] != '/' && i < directories.count; i++) {
		AUTO_FREE char *path = path_join(directories.items[i], plugin);

		if (file_exists(path))
			return true;
	}
	return plugin[0] == '/' ? file_exists(plugin) : directories.count == 0;
}

/* At boot one of the user's oneshots may yet install it, and a controller need not have it. */
void plugstack_check(struct review *review)
{
	struct hook *hook = review->hook;
	AUTO_FREE char *path = path_join(review->next.directory, "plugstack.conf");
	bool runs_jobs = hook_is_role(hook, "compute") || hook_is_role(hook, "login");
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
		    !is_installed(&review->next.conf, words.items[1]))
			buffer_line(
				runs_jobs && review->has_now ? &hook->rejections : &hook->notes,
				"plugstack.conf:%zu: the required plugin %s is not here, and jobs "
				"fail wherever it is missing",
				number, words.items[1]);
	}
}

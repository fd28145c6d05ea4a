/* Installing a service's Debian packages with apt. */
#include "launch/packages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"

/* Beside the services' directories. apt's own lock on its lists fails instead of waiting. */
#define LOCK_FILE "../../apt.lock"
#define UPDATED_FILE "../../apt.updated"

static bool mentions_apt(const char *script)
{
	AUTO_LIST struct list words = {0};

	list_split(&words, script != NULL ? script : "", " \t\n;&|()/`'\"");
	return list_has(&words, "apt") || list_has(&words, "apt-get");
}

static bool is_installed(const char *package)
{
	const char *argv[] = {"dpkg-query", "-W", "-f=${db:Status-Status}", "--", package, NULL};
	AUTO_BUFFER struct buffer status = {0};

	return child_run(argv, NULL, 0, &status) == 0 &&
	       strcmp(buffer_text(&status), "installed") == 0;
}

/* A failed update is not fatal: one dead mirror should not stop an install from another. */
static void update_once(void)
{
	const char *argv[] = {"apt-get", "-q", "--error-on=any", "update", NULL};

	if (!file_exists(UPDATED_FILE) && program_run((char *const *)argv) == 0)
		file_write_text(UPDATED_FILE, "", 0644);
}

int packages_provide(const struct list *packages, const char *script, struct buffer *error)
{
	bool by_script = geteuid() == 0 && mentions_apt(script);
	AUTO_LIST struct list argv = {0};
	AUTO_CLOSE int lock = -1;
	size_t fixed;

	list_split(&argv, "apt-get -q -y -o DPkg::Lock::Timeout=-1 install --", " ");
	fixed = argv.count;
	for (size_t i = 0; i < packages->count; i++)
		if (!is_installed(packages->items[i]))
			list_add(&argv, packages->items[i]);
	if (argv.count == fixed && !by_script)
		return 0;
	if (geteuid() != 0)
		return buffer_line(error, "cannot install %s: the container does not run as root",
				   argv.items[fixed]);
	setenv("DEBIAN_FRONTEND", "noninteractive", 0);
	lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	update_once();
	if (argv.count > fixed && program_run(argv.items) != 0)
		return buffer_line(error, "apt could not install the packages");
	return 0;
}

/* Installing a service's packages with the image's package manager. */
#include "launch/packages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

/* Beside the services' directories. apt's own lock on its lists fails instead of waiting. */
#define LOCK_FILE "../../apt.lock"
#define UPDATED_FILE "../../apt.updated"

/* The first that the image has is used. Each command is split at its spaces. */
static const struct manager {
	const char *name, *program;
	const char *query;  /* followed by a package */
	const char *answer; /* that it prints if the package is installed, or NULL for any */
	const char *update; /* or NULL */
	const char *install;
} managers[] = {
	{"apt", "apt-get", "dpkg-query -W -f=${db:Status-Status} --", "installed",
	 "apt-get -q --error-on=any update", "apt-get -q -y -o DPkg::Lock::Timeout=-1 install --"},
	{"dnf", "dnf", "rpm -q --whatprovides --", NULL, NULL, "dnf -y install"},
	{"microdnf", "microdnf", "rpm -q --whatprovides --", NULL, NULL, "microdnf -y install"},
};

static const struct manager *find_manager(void)
{
	for (size_t i = 0; i < COUNT_OF(managers); i++) {
		AUTO_FREE char *path = program_find(managers[i].program);

		if (path != NULL)
			return &managers[i];
	}
	return NULL;
}

static bool mentions_apt(const char *script)
{
	AUTO_LIST struct list words = list_of(script, " \t\n;&|()/`'\"");

	return list_has(&words, "apt") || list_has(&words, "apt-get");
}

static bool is_installed(const struct manager *manager, const char *package)
{
	AUTO_LIST struct list argv = list_of(manager->query, " ");
	AUTO_BUFFER struct buffer status = {0};

	list_add(&argv, package);
	return child_run((const char *const *)argv.items, NULL, 0, &status) == 0 &&
	       (manager->answer == NULL || text_equal(buffer_text(&status), manager->answer));
}

static int install(const struct manager *manager, const struct list *missing, struct buffer *error)
{
	AUTO_CLOSE int lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	AUTO_LIST struct list update = list_of(manager->update, " ");
	AUTO_LIST struct list argv = list_of(manager->install, " ");

	setenv("DEBIAN_FRONTEND", "noninteractive", 0);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	/* A failed update is not fatal: one dead mirror should not stop an install from another. */
	if (update.count > 0 && !file_exists(UPDATED_FILE) && program_run(update.items) == 0)
		file_write_text(UPDATED_FILE, "", 0644);
	list_extend(&argv, missing);
	if (missing->count > 0 && program_run(argv.items) != 0)
		return buffer_line(error, "%s could not install the packages", manager->name);
	return 0;
}

int packages_provide(const struct list *packages, const char *script, struct buffer *error)
{
	bool by_script = geteuid() == 0 && mentions_apt(script);
	const struct manager *manager = packages->count > 0 || by_script ? find_manager() : NULL;
	AUTO_LIST struct list missing = {0};

	if (manager == NULL)
		return packages->count == 0
			       ? 0
			       : buffer_line(error,
					     "cannot install %s: the image has neither apt nor dnf",
					     packages->items[0]);
	FOR_EACH(const char, package, packages)
		if (!is_installed(manager, package))
			list_add(&missing, package);
	if (missing.count > 0 && geteuid() != 0)
		return buffer_line(error, "cannot install %s: the container does not run as root",
				   missing.items[0]);
	return missing.count > 0 || by_script ? install(manager, &missing, error) : 0;
}

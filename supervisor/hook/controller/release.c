/* Slurm's releases. */
#include "hook/controller/release.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"

/* From 23.11 on there is one each May and November. */
enum {
	FIRST_LISTED = 33,
	FIRST_REGULAR = 40,
	FIRST_WITH_LONG_REACH = 42,
	VERSION_TIMEOUT_MS = 10000
};

static const char *const irregular[] = {"18.08", "19.05", "20.02", "20.11",
					"21.08", "22.05", "23.02"};
_Static_assert(FIRST_LISTED + COUNT_OF(irregular) == FIRST_REGULAR, "the list has no gap");

int release_protocol(const char *version)
{
	char *rest;
	long year = strtol(version, &rest, 10),
	     month = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;

	for (size_t i = 0; i < COUNT_OF(irregular); i++)
		if (strncmp(version, irregular[i], strlen(irregular[i])) == 0)
			return FIRST_LISTED + (int)i;
	if (year < 23 || year > 99 || month == 0)
		return 0;
	return FIRST_REGULAR + (int)(year - 23) * 2 - (month < 11);
}

char *release_name(int protocol)
{
	int half_years = protocol - FIRST_REGULAR + 1;

	if (protocol < FIRST_LISTED)
		return string_copy("older than 18.08");
	if (protocol < FIRST_REGULAR)
		return string_copy(irregular[protocol - FIRST_LISTED]);
	return string_format("%d.%s", 23 + half_years / 2, half_years % 2 == 1 ? "11" : "05");
}

int release_reach(int protocol)
{
	return protocol >= FIRST_WITH_LONG_REACH ? 3 : 2;
}

/* A state file opens with a packed string, then the protocol as 16 bits, its number first. */
int release_of_state(const char *directory)
{
	static const char *const files[] = {"job_state", "node_state", "part_state"};
	static const char opening[] = "\0\0\0\021PROTOCOL_VERSION";
	int newest = 0;

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		AUTO_FREE char *path = path_join(directory, files[i]);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
		unsigned char head[sizeof(opening) + 1];

		if (fd >= 0 && read(fd, head, sizeof(head)) == (ssize_t)sizeof(head) &&
		    memcmp(head, opening, sizeof(opening)) == 0)
			newest = MAX(newest, head[sizeof(opening)]);
	}
	return newest;
}

char *release_installed(void)
{
	const char *argv[] = {"slurmctld", "-V", NULL};
	AUTO_BUFFER struct buffer output = {0};
	const char *space;

	child_run(argv, NULL, VERSION_TIMEOUT_MS, &output);
	space = strrchr(buffer_text(&output), ' ');
	return space != NULL && release_protocol(space + 1) > 0 ? string_copy(space + 1) : NULL;
}

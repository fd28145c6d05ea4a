/* The slurmdbd that a slurm.conf names. */
#include "hook/slurm/client/accounting.h"

#include <string.h>
#include <unistd.h>

#include "hook/common/statedir.h"
#include "lib/base/files.h"

char *accounting_place(const struct conf *conf)
{
	const char *type = conf_get(conf, "AccountingStorageType");
	const char *host = conf_get(conf, "AccountingStorageHost");
	const char *port = conf_get(conf, "AccountingStoragePort");

	if (type == NULL || strcasestr(type, "slurmdbd") == NULL)
		return NULL;
	return string_format("%s:%s", host != NULL ? host : "localhost",
			     port != NULL ? port : "6819");
}

enum ask_result accounting_reach(const struct conf *conf)
{
	AUTO_FREE char *place = accounting_place(conf);
	char *colon = place != NULL ? strrchr(place, ':') : NULL;

	if (colon == NULL)
		return ASK_NOBODY;
	*colon = '\0';
	return ask_port(place, colon + 1);
}

/* slurmctld dies if that id is not the one that it made up and wrote to this file. It writes the
 * file anew, and the name in it is guarded by our own check. */
void accounting_welcome(const struct conf *now, const struct conf *next)
{
	AUTO_FREE char *before = accounting_place(now);
	AUTO_FREE char *after = accounting_place(next);
	AUTO_FREE char *path = path_join(statedir_path(now), "clustername");

	if (before == NULL && after != NULL)
		unlink(path);
}

bool accounting_says_older(const char *output)
{
	return strcasestr(output, "Incompatible versions") != NULL ||
	       strcasestr(output, "Protocol version") != NULL ||
	       strstr(output, "Failed to unpack SLURM_PERSIST_INIT") != NULL;
}

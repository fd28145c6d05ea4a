/* The slurmdbd that a slurm.conf names. */
#include "hook/slurm/client/accounting.h"

#include <string.h>

#include "hook/slurm/client/slurm_query.h"

bool accounting_is_on(const struct conf *conf)
{
	const char *type = conf_get(conf, "AccountingStorageType");

	return type != NULL && strcasestr(type, "slurmdbd") != NULL;
}

struct endpoint accounting_endpoint(const struct conf *conf)
{
	return endpoint_make(conf_get(conf, "AccountingStorageHost"),
			     conf_get(conf, "AccountingStoragePort"), ACCOUNTING_PORT);
}

bool accounting_listens(const struct conf *conf)
{
	struct endpoint slurmdbd = accounting_endpoint(conf);

	return accounting_is_on(conf) && endpoint_probe(&slurmdbd) == SLURM_ANSWERED;
}

bool accounting_ping(const char *conf_path)
{
	return slurm_query(conf_path, (const char *[]){"sacctmgr", "ping", NULL}, NULL, NULL) ==
	       SLURM_ANSWERED;
}

bool accounting_list_qos(const struct conf *conf, const char *conf_path, struct list *names)
{
	const char *argv[] = {"sacctmgr", "-nP", "show", "qos", "format=name", NULL};
	AUTO_BUFFER struct buffer output = {0};

	if (!accounting_listens(conf) ||
	    slurm_query(conf_path, argv, &output, NULL) != SLURM_ANSWERED)
		return false;
	list_split(names, buffer_text(&output), "\n");
	return true;
}

void accounting_list_controllers(struct list *hosts)
{
	const char *argv[] = {"sacctmgr", "-nP", "show", "clusters", "format=controlhost", NULL};
	AUTO_BUFFER struct buffer output = {0};

	slurm_query(SLURMDBD_CONF_DIR "/" SLURM_CONF, argv, &output, NULL);
	list_split(hosts, buffer_text(&output), "\n");
}

/* sacctmgr has one exit code for every failure, so only its words tell the cause. */
enum accounting_release accounting_check_release(const struct conf *conf, const char *conf_path)
{
	const char *argv[] = {"sacctmgr", "-n", "show", "clusters", NULL};
	AUTO_BUFFER struct buffer messages = {0};
	const char *text;

	if (!accounting_listens(conf))
		return ACCOUNTING_UNREACHABLE;
	if (slurm_query_messages(conf_path, argv, &messages) == 0)
		return ACCOUNTING_COMPATIBLE;
	text = buffer_text(&messages);
	return strcasestr(text, "Incompatible versions") != NULL ||
			       strcasestr(text, "Protocol version") != NULL ||
			       strstr(text, "Failed to unpack SLURM_PERSIST_INIT") != NULL
		       ? ACCOUNTING_TOO_OLD
		       : ACCOUNTING_UNREACHABLE;
}

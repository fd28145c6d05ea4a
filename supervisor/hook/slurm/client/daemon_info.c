/* What a running slurmctld or slurmd says of itself. */
#include "hook/slurm/client/daemon_info.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"

enum { QUICK_TIMEOUT_MS = 3000 };

enum slurm_result daemon_info_config(struct buffer *listing, const char *conf_path,
				     struct buffer *error)
{
	return slurm_query(conf_path, (const char *[]){"scontrol", "show", "config", NULL}, listing,
			   error);
}

char *daemon_info_get(const struct buffer *listing, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = buffer_text(listing); line != NULL; line = strchr(line, '\n')) {
		const char *value;

		line += *line == '\n';
		if (strncasecmp(line, key, length) != 0)
			continue;
		value = line + length + strspn(line + length, " ");
		if (text_starts(value, "= "))
			return string_copy_part(value + 2, strcspn(value + 2, "\n"));
	}
	return NULL;
}

/* Adds the lines that a client needs to be let in, for a config that it reads from memory. */
static void add_access_settings(const struct conf *conf, struct buffer *text)
{
	static const char *const keys[] = {
		"ClusterName", "AuthType",  "CredType", "AuthInfo",
		"HashPlugin",  "PluginDir", "TLSType",	"CommunicationParameters"};
	const char *tls = conf_get(conf, "TLSParameters");

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (conf_get(conf, keys[i]) != NULL)
			buffer_printf(text, "%s=%s\n", keys[i], conf_get(conf, keys[i]));
	if (conf_get(conf, "TLSType") != NULL)
		buffer_printf(text, "TLSParameters=%s%s\n",
			      conf_has_option(conf, "TLSParameters", "ca_cert_file")
				      ? ""
				      : "ca_cert_file=" LIVE_CONF_DIR "/ca_cert.pem,",
			      text_or(tls, ""));
}

/* `scontrol show slurmd` asks the slurmd of its own host, so the node is given this host's name. */
void daemon_info_start_slurmd(struct slurm_query *query, const struct conf *conf,
			      const struct endpoint *slurmd, const char *local_host)
{
	AUTO_FREE char *name = string_format("SLURMD_NODENAME=%s", local_host);
	AUTO_BUFFER struct buffer text = {0};

	add_access_settings(conf, &text);
	buffer_printf(&text, "SlurmctldHost=localhost\nMessageTimeout=2\nSlurmdPort=%s\n",
		      slurmd->port);
	buffer_printf(&text, "NodeName=%s NodeAddr=%s\n", local_host, slurmd->host);
	slurm_query_start(query, text.data, (const char *[]){"scontrol", "show", "slurmd", NULL},
			  name, QUICK_TIMEOUT_MS);
}

enum slurm_result daemon_info_ping(const struct endpoint *controller, const char *slurm_user,
				   const char *munge_socket)
{
	AUTO_BUFFER struct buffer text = {0};
	struct slurm_query query;

	buffer_printf(&text, "ClusterName=any\nSlurmctldHost=%s\nSlurmctldPort=%s\nSlurmUser=%s\n",
		      controller->host, controller->port, slurm_user);
	if (controller->ipv6)
		buffer_add(&text, "CommunicationParameters=EnableIPv6,DisableIPv4\n");
	if (munge_socket != NULL)
		buffer_printf(&text, "AuthInfo=socket=%s\n", munge_socket);
	slurm_query_start(&query, text.data, (const char *[]){"scontrol", "ping", NULL}, NULL,
			  QUICK_TIMEOUT_MS);
	return slurm_query_finish(&query, NULL, NULL);
}

bool daemon_info_reaches_controller(const char *conf_path, struct buffer *error)
{
	enum slurm_result result;

	slurm_query_set_deadline(clock_now_ms() + QUICK_TIMEOUT_MS);
	result = slurm_query(conf_path, (const char *[]){"scontrol", "ping", NULL}, NULL, error);
	slurm_query_set_deadline(NEVER);
	return result == SLURM_ANSWERED;
}

const char *daemon_info_release(void)
{
	static char *release;
	AUTO_BUFFER struct buffer output = {0};
	struct slurm_query query;
	const char *number;

	if (release != NULL && *release != '\0')
		return release;
	slurm_query_start(&query, "ClusterName=any\nSlurmctldHost=localhost\n",
			  (const char *[]){"scontrol", "--version", NULL}, NULL, QUICK_TIMEOUT_MS);
	slurm_query_finish(&query, &output, NULL);
	number = buffer_text(&output) + strcspn(buffer_text(&output), "0123456789");
	free(release);
	release = string_copy_part(number, strcspn(number, " \n"));
	return release;
}

/* A backup answers a ping, and refuses every other question. */
bool daemon_info_controller_answers(const struct conf *conf, const struct endpoint *controller,
				    bool in_control, struct buffer *error)
{
	const char *ping[] = {"scontrol", "ping", NULL};
	const char *question[] = {"scontrol", "show", "licenses", NULL};
	AUTO_BUFFER struct buffer text = {0};
	struct slurm_query query;

	add_access_settings(conf, &text);
	buffer_printf(&text, "SlurmctldHost=%s\nSlurmctldPort=%s\nSlurmUser=%s\n", controller->host,
		      controller->port, text_or(conf_get(conf, "SlurmUser"), "root"));
	slurm_query_start(&query, text.data, in_control ? question : ping, NULL,
			  slurm_query_time_left_ms());
	return slurm_query_finish(&query, NULL, error) == SLURM_ANSWERED;
}

bool daemon_info_order_takeover(size_t number, struct buffer *error)
{
	AUTO_FREE char *text = string_format("%zu", number);

	return slurm_query(LIVE_CONF, (const char *[]){"scontrol", "takeover", text, NULL}, NULL,
			   error) == SLURM_ANSWERED;
}

bool daemon_info_ping_live(struct buffer *error)
{
	return slurm_query(NULL, (const char *[]){"scontrol", "ping", NULL}, NULL, error) ==
	       SLURM_ANSWERED;
}

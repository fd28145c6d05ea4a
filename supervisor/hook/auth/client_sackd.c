/* The service slurm-auth: a sackd that only signs and verifies for this container's
 * clients. It has a config of its own, so it needs neither slurm.conf nor the controller. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "hook/common/reloading.h"
#include "hook/common/slurm_key.h"
#include "hook/common/verify.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"

#define SOCKET_NAME "sack.socket"
/* With use_client_ids a credential also carries the user's name and groups, as some clusters need.
 */
#define CONF_TEXT                                                                                  \
	"ClusterName=any\nSlurmctldHost=localhost\nSlurmUser=slurm\nAuthType=auth/slurm\n"         \
	"CredType=cred/slurm\nAuthInfo=use_client_ids\n"

/* Clients try the socket of each daemon in turn, so it takes one that no daemon here has. */
static const char *socket_directory(void)
{
	return init_client_has_service("slurmd") || init_client_has_service("sackd")
		       ? "/run/slurmctld"
		       : "/run/slurm";
}

static int listen_for_clients(struct buffer *error)
{
	const char *directory = socket_directory();
	AUTO_FREE char *path = path_join(directory, SOCKET_NAME);
	int fd = directory_make(directory, 0755) < 0 ? -1 : socket_bind(path, SOCK_STREAM, 0777);

	if (fd < 0 || listen(fd, SOMAXCONN) < 0 || fcntl(fd, F_SETFD, 0) < 0)
		return buffer_line(error, "cannot listen on %s: %m", path);
	setenv("SACK_RECONFIG_FD", string_format("%d", fd), 1);
	return 0;
}

int sackd_start_for_clients(char **argv)
{
	char *conf = path_join(paths_runtime(), "slurm-auth.conf");
	/* It executes itself to reload, so it needs its whole path. */
	const char *command[] = {program_find("sackd"), "--systemd", "-f", conf, NULL};
	AUTO_BUFFER struct buffer error = {0};
	struct account account;

	(void)argv;
	setenv("SLURM_SACK_JWKS", SLURM_KEY_FILE, 1);
	if (command[0] == NULL)
		buffer_line(&error, "auth/slurm needs sackd, which this image lacks");
	else if (account_find("slurm", &account, &error) < 0)
		buffer_add(&error, ", which sackd runs as");
	else if (file_write_text(conf, CONF_TEXT, 0644) < 0 ||
		 chown(text_or(getenv("NOTIFY_SOCKET"), conf), account.uid, account.gid) < 0)
		buffer_line(&error, "cannot prepare for sackd: %m");
	else if (listen_for_clients(&error) == 0 && account_become(&account, &error) == 0)
		program_exec((char *const *)command);
	fprintf(stderr, "%s\n", buffer_text(&error));
	return EXIT_FAILURE;
}

/* A sackd that works closes a connection on which nothing will come. */
static int probe(struct buffer *error)
{
	AUTO_FREE char *path = path_join(socket_directory(), SOCKET_NAME);
	AUTO_CLOSE int fd = socket_connect(path, SOCK_STREAM);
	char answer;

	if (fd < 0 || shutdown(fd, SHUT_WR) < 0 || read(fd, &answer, 1) < 0)
		return buffer_line(error, "%s: %m", path);
	return reloading_has_stalled() ? buffer_line(error, RELOADING_STALLED) : 0;
}

int sackd_probe_for_clients(char **argv)
{
	(void)argv;
	return probe_command(probe);
}

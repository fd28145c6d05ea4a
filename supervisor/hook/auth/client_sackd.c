/* Starting the service slurm-auth: a sackd that only signs and verifies for this container's
 * clients. It has a config of its own, so it needs neither slurm.conf nor the controller. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/init_client.h"
#include "hook/common/slurm_key.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/sockets.h"
#include "lib/base/text.h"

/* With use_client_ids a credential also carries the user's name and groups, as some clusters need.
 */
#define CONF_TEXT                                                                                  \
	"ClusterName=any\nSlurmctldHost=localhost\nSlurmUser=slurm\nAuthType=auth/slurm\n"         \
	"CredType=cred/slurm\nAuthInfo=use_client_ids\n"

/* Clients try the socket of each daemon in turn, so it takes one that no daemon here has. */
static int listen_for_clients(struct buffer *error)
{
	const char *directory =
		init_client_has_service("slurmd") || init_client_has_service("sackd")
			? "/run/slurmctld"
			: "/run/slurm";
	AUTO_FREE char *path = path_join(directory, "sack.socket");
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

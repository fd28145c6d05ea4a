/* One request to a controller's slurm-link, only to learn whether it takes a munge key. */
#include <pwd.h>

#include "hook/link/ends.h"
#include "hook/link/http_client.h"
#include "hook/link/seal.h"
#include "hook/slurm/client/endpoint.h"
#include "lib/base/record.h"

int knock_run(const char *host, uint16_t port, const char *munge_socket)
{
	static struct transfer transfer;
	const struct passwd *user = getpwnam("slurm");
	AUTO_FREE char *number = string_format("%u", port);
	const struct endpoint controller = endpoint_make(host, number, number);
	AUTO_FREE char *server = endpoint_format(&controller);
	AUTO_BUFFER struct buffer request = {0};
	AUTO_FREE char *seal = NULL;

	record_put(&request, "kind", "knock");
	seal_choose(false, munge_socket);
	if ((seal = http_client_seal(&request, NULL)) == NULL)
		return SLURM_NOT_LISTENING;
	http_client_send(&transfer, server, user != NULL ? user->pw_uid : 0, &request, seal);
	while (http_client_advance() == NULL) {
		struct poller poller = POLLER_EMPTY;

		http_client_poll(&poller);
		poller_wait(&poller);
	}
	if (transfer.state == TRANSFER_ANSWERED)
		return SLURM_ANSWERED;
	return transfer.is_unauthorized ? SLURM_FAILED : SLURM_NOT_LISTENING;
}

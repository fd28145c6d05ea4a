/* simulate COUNT HOST: that many nodes, each a thread with a connection of its own to slurm-link.
 * They seal and verify every message as a real node does, but accept each offer without a check. */
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hook/link/conversation.h"
#include "hook/link/protocol.h"
#include "hook/link/seal.h"
#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

enum { SLURM_UID = 401, STACK_SIZE = 256 << 10, RETRY_MS = 50 };

static struct addrinfo *server;

/* The caller frees it. */
static char *header(const char *reply, const char *name)
{
	const char *at = strstr(reply, name);

	at = at != NULL ? at + strlen(name) + strlen(": ") : "";
	return string_copy_part(at, strcspn(at, "\r"));
}

/* Leaves the body in `reply`, and returns its seal, which the caller frees, or NULL. */
static char *receive(int fd, struct buffer *reply)
{
	char chunk[16384];

	for (ssize_t got; (got = read(fd, chunk, sizeof(chunk))) > 0;) {
		AUTO_FREE char *length = NULL;
		const char *end;
		size_t head;
		char *seal;

		buffer_append(reply, chunk, (size_t)got);
		if ((end = strstr(reply->data, "\r\n\r\n")) == NULL)
			continue;
		length = header(reply->data, "Content-Length");
		head = (size_t)(end - reply->data) + strlen("\r\n\r\n");
		if (reply->length < head + strtoul(length, NULL, 10))
			continue;
		seal = header(reply->data, SEAL_REPLY_HEADER);
		buffer_drop_front(reply, head);
		return seal;
	}
	return NULL;
}

static bool exchange(int fd, const struct buffer *report, struct buffer *reply)
{
	char digest[DIGEST_SIZE], sealed[DIGEST_SIZE];
	AUTO_BUFFER struct buffer request = {0};
	AUTO_FREE char *seal = NULL;
	AUTO_FREE char *reply_seal = NULL;

	seal_digest(NULL, report, NULL, digest);
	if ((seal = seal_make(SEAL_OF_REQUEST, digest, NULL)) == NULL)
		return false;
	buffer_printf(&request,
		      "POST " LINK_PATH " HTTP/1.1\r\nHost: ctl\r\n" SEAL_REQUEST_HEADER
		      ": %s\r\nContent-Length: %zu\r\n\r\n",
		      seal, report->length);
	buffer_append(&request, report->data, report->length);
	if (send(fd, request.data, request.length, MSG_NOSIGNAL) < 0 ||
	    (reply_seal = receive(fd, reply)) == NULL)
		return false;
	seal_digest(NULL, reply, seal, digest);
	return seal_open(SEAL_OF_REPLY, reply_seal, SLURM_UID, sealed, NULL) == 0 &&
	       text_equal(sealed, digest);
}

static bool poll_once(int fd, const char *name, struct conversation *conversation, int64_t serial)
{
	AUTO_BUFFER struct buffer report = {0};
	AUTO_BUFFER struct buffer reply = {0};

	if (conversation_next_offer(conversation) != NULL)
		conversation_answer(conversation, NULL);
	record_put(&report, "kind", "poll");
	record_put(&report, "name", name);
	record_put(&report, "role", "compute");
	record_put(&report, "slurm", getenv("SLURM_RELEASE"));
	record_put(&report, "state", "current");
	record_put(&report, "applied", record_get(&conversation->notice, "source"));
	record_put_number(&report, "serial", serial);
	conversation_write(conversation, &report);
	return exchange(fd, &report, &reply) && conversation_take(conversation, &reply);
}

/* With no back-off and no jitter, they all come back at once. */
static void *be_node(void *name)
{
	struct conversation conversation = {0};

	for (int64_t serial = 1;; clock_sleep(RETRY_MS)) {
		AUTO_CLOSE int fd = socket(server->ai_family, SOCK_STREAM, 0);

		if (fd < 0 || connect(fd, server->ai_addr, server->ai_addrlen) < 0) {
			clock_sleep(10L * RETRY_MS);
			continue;
		}
		while (poll_once(fd, name, &conversation, serial++))
			continue;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int64_t count;

	if (argc != 3 || !text_number(argv[1], &count) ||
	    getaddrinfo(argv[2], "6816", &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &server) !=
		    0) {
		fputs("usage: simulate COUNT HOST\n", stderr);
		return 2;
	}
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (int i = 1; i <= count; i++)
		if (pthread_create(&thread, &attributes, be_node, string_format("sim%d", i)) != 0)
			return 1;
	for (;;)
		pause();
}

/* The sockets that another process has open. */
#include "hook/watchdog/process_sockets.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

#define SOCKET_PREFIX "socket:["

enum { LOCAL_COLUMN = 1, STATE_COLUMN = 3, INODE_COLUMN = 9, WORD_DIGITS = 8 };

/* The kernel prints "ADDRESS:PORT" in hexadecimal, the address as words in its own byte order. */
static struct endpoint parse_local(const char *text)
{
	size_t words = MIN(strcspn(text, ":") / WORD_DIGITS, 4);
	AUTO_FREE char *port =
		string_format("%lu", strtoul(text + strcspn(text, ":") + 1, NULL, 16));
	char address[INET6_ADDRSTRLEN] = "";
	uint32_t binary[4] = {0}, any = 0;

	for (size_t i = 0; i < words; i++) {
		AUTO_FREE char *word = string_copy_part(text + i * WORD_DIGITS, WORD_DIGITS);

		any |= binary[i] = (uint32_t)strtoul(word, NULL, 16);
	}
	inet_ntop(words == 1 ? AF_INET : AF_INET6, binary, address, sizeof(address));
	return endpoint_make(any != 0 ? address : words == 1 ? "127.0.0.1" : "::1", port, port);
}

static void read_table(struct process_sockets *sockets, const char *table, int wanted_state)
{
	AUTO_BUFFER struct buffer text = {0};

	file_read(table, &text);
	for (char *rest = text.data, *line; (line = text_next_line(&rest)) != NULL;) {
		AUTO_LIST struct list columns = list_of(line, " ");
		struct endpoint local;

		if (columns.count <= INODE_COLUMN ||
		    strchr(columns.items[LOCAL_COLUMN], ':') == NULL ||
		    strtol(columns.items[STATE_COLUMN], NULL, 16) != wanted_state ||
		    !list_sorted_has(&sockets->inodes, columns.items[INODE_COLUMN]))
			continue;
		local = parse_local(columns.items[LOCAL_COLUMN]);
		if (!sockets->listens && wanted_state == TCP_LISTEN) {
			sockets->listens = true;
			sockets->listener = local;
		} else if (wanted_state == TCP_ESTABLISHED) {
			sockets->clients += text_equal(local.port, sockets->listener.port);
		}
	}
}

void process_sockets_read(struct process_sockets *sockets, pid_t pid)
{
	static const int states[] = {TCP_LISTEN, TCP_ESTABLISHED};
	AUTO_FREE char *directory = string_format("/proc/%d/fd", pid);
	AUTO_LIST struct list names = {0};

	directory_list(directory, &names);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *path = path_join(directory, name);
		AUTO_FREE char *target = link_read(path);

		if (target != NULL && text_starts(target, SOCKET_PREFIX))
			list_adopt(&sockets->inodes,
				   string_copy_part(target + strlen(SOCKET_PREFIX),
						    strlen(target) - strlen(SOCKET_PREFIX "]")));
	}
	list_sort(&sockets->inodes);
	for (size_t i = 0; i < COUNT_OF(states); i++) {
		read_table(sockets, "/proc/net/tcp", states[i]);
		read_table(sockets, "/proc/net/tcp6", states[i]);
	}
}

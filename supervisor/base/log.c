/* The container's log: one line at a time, each with its source in front. */
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

/* Services cannot fill the last part of the queue, which is kept for the init's own lines. */
enum { RELAY_LIMIT = 1 << 20, QUEUE_LIMIT = RELAY_LIMIT + (1 << 16) };

static struct {
	int fd;
	struct buffer bytes;
	size_t dropped;
} queue = {.fd = -1};

static void format_line(struct buffer *out, const char *source, const char *level, const char *line,
			size_t length)
{
	size_t plain = 0;

	buffer_printf(out, "%s: %s", source, level);
	for (size_t i = 0; i < length; i++) {
		unsigned char byte = (unsigned char)line[i];

		if ((byte >= ' ' && byte != 0x7f) || byte == '\t')
			continue;
		buffer_append(out, line + plain, i - plain);
		buffer_printf(out, "\\x%02x", byte);
		plain = i + 1;
	}
	buffer_append(out, line + plain, length - plain);
	buffer_add(out, "\n");
}

static void emit(const char *source, const char *level, const char *line, size_t length,
		 size_t limit)
{
	if (queue.fd < 0) {
		AUTO_BUFFER struct buffer out = {0};

		format_line(&out, source, level, line, length);
		fputs(out.data, stderr);
	} else if (queue.bytes.length + length > limit) {
		queue.dropped++;
	} else {
		format_line(&queue.bytes, source, level, line, length);
	}
}

static void __attribute__((format(printf, 2, 0))) message(const char *level, const char *format,
							  va_list arguments)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_vprintf(&text, format, arguments);
	for (const char *line = buffer_text(&text); *line != '\0'; level = "  ") {
		size_t length = strcspn(line, "\n");

		emit("slurm-init", level, line, length, QUEUE_LIMIT);
		line += length + (line[length] == '\n');
	}
}

#define DEFINE_LEVEL(function, level)                                                              \
	void function(const char *format, ...)                                                     \
	{                                                                                          \
		va_list arguments;                                                                 \
                                                                                                   \
		va_start(arguments, format);                                                       \
		message(level, format, arguments);                                                 \
		va_end(arguments);                                                                 \
	}

DEFINE_LEVEL(log_info, "")
DEFINE_LEVEL(log_warn, "warning: ")
DEFINE_LEVEL(log_error, "error: ")

void log_relay(const char *source, const char *line, size_t length)
{
	emit(source, "", line, length, RELAY_LIMIT);
}

/* O_NONBLOCK on stdout itself would also hit whoever shares it, so open it a second time. Where
 * that fails, log_flush() still writes only as much as poll() promises room for. */
void log_start_queue(void)
{
	struct stat status;

	if (fstat(STDOUT_FILENO, &status) == 0 &&
	    (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)))
		queue.fd = open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (queue.fd < 0)
		queue.fd = STDOUT_FILENO;
}

int log_waiting_fd(void)
{
	return queue.bytes.length > 0 ? queue.fd : -1;
}

static bool has_room(int timeout_ms)
{
	struct pollfd out = {.fd = queue.fd, .events = POLLOUT};

	return poll(&out, 1, timeout_ms) > 0;
}

void log_flush(void)
{
	size_t sent = 0;

	while (sent < queue.bytes.length && has_room(0)) {
		ssize_t written = write(queue.fd, queue.bytes.data + sent,
					SMALLER(queue.bytes.length - sent, PIPE_BUF));

		if (written < 0 && errno == EAGAIN)
			break;
		/* With the reader gone for good, there is nobody to keep the rest for. */
		sent = written > 0 ? sent + (size_t)written : queue.bytes.length;
	}
	buffer_drop_front(&queue.bytes, sent);
	if (queue.bytes.length > 0)
		return;
	buffer_free(&queue.bytes);
	if (queue.dropped > 0) {
		log_warn("dropped %zu lines because the log was not being read", queue.dropped);
		queue.dropped = 0;
	}
}

void log_drain(int patience_ms)
{
	while (queue.bytes.length > 0 && has_room(patience_ms))
		log_flush();
}

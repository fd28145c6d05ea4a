/* The container's log: one line at a time, each with its source in front. */
#include "lib/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/json.h"
#include "lib/base/text.h"

#define FORMAT_VARIABLE "SLURM_INIT_LOG_FORMAT"

/* Services cannot fill the last part of the queue, which is kept for the init's own lines. */
enum { RELAY_LIMIT = 1 << 20, QUEUE_LIMIT = RELAY_LIMIT + (1 << 16) };

static struct {
	int fd;
	struct buffer bytes;
	size_t dropped;
} queue = {.fd = -1};

static bool as_json;

struct line {
	const char *source;
	const char *level;
	const char *prefix; /* the level, as the text format shows it */
	const char *text;
	size_t length;
};

static void format_text(struct buffer *out, const struct line *line)
{
	size_t plain = 0;

	buffer_printf(out, "%s: %s", line->source, line->prefix);
	for (size_t i = 0; i < line->length; i++) {
		unsigned char byte = (unsigned char)line->text[i];

		if ((byte >= ' ' && byte != 0x7f) || byte == '\t')
			continue;
		buffer_append(out, line->text + plain, i - plain);
		buffer_printf(out, "\\x%02x", byte);
		plain = i + 1;
	}
	buffer_append(out, line->text + plain, line->length - plain);
	buffer_add(out, "\n");
}

/* RFC 3339, in UTC. The caller frees it. */
static char *timestamp(void)
{
	char seconds[32] = "";
	struct timespec now;
	struct tm parts;

	clock_gettime(CLOCK_REALTIME, &now);
	if (gmtime_r(&now.tv_sec, &parts) != NULL)
		strftime(seconds, sizeof(seconds), "%Y-%m-%dT%H:%M:%S", &parts);
	return string_format("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

static void format_json(struct buffer *out, const struct line *line)
{
	const int compact = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
	struct json_object *json = json_object_new_object();
	AUTO_BUFFER struct buffer text = {0};
	AUTO_FREE char *now = timestamp();

	/* A NUL would cut the rest off. */
	buffer_append(&text, line->text, line->length);
	for (size_t i = 0; i < text.length; i++)
		if (text.data[i] == '\0')
			text.data[i] = '?';
	json_put_text(json, "time", now);
	json_put_text(json, "level", line->level);
	json_put_text(json, "source", line->source);
	json_put_text(json, "message", buffer_text(&text));
	buffer_printf(out, "%s\n", json_object_to_json_string_ext(json, compact));
	json_object_put(json);
}

static void emit(const struct line *line, size_t limit)
{
	void (*format)(struct buffer *, const struct line *) = as_json ? format_json : format_text;

	if (queue.fd < 0) {
		AUTO_BUFFER struct buffer out = {0};

		format(&out, line);
		fputs(out.data, stderr);
	} else if (queue.bytes.length + line->length > limit) {
		queue.dropped++;
	} else {
		format(&queue.bytes, line);
	}
}

/* In JSON, a message of several lines stays whole. */
static void __attribute__((format(printf, 3, 0))) message(const char *level, const char *prefix,
							  const char *format, va_list arguments)
{
	struct line line = {.source = "slurm-init", .level = level, .prefix = prefix};
	AUTO_BUFFER struct buffer text = {0};

	buffer_vprintf(&text, format, arguments);
	for (line.text = buffer_text(&text); *line.text != '\0'; line.prefix = "  ") {
		line.length = strcspn(line.text, as_json ? "" : "\n");
		emit(&line, QUEUE_LIMIT);
		line.text += line.length + (line.text[line.length] == '\n');
	}
}

#define DEFINE_LEVEL(function, level, prefix)                                                      \
	void function(const char *format, ...)                                                     \
	{                                                                                          \
		va_list arguments;                                                                 \
                                                                                                   \
		va_start(arguments, format);                                                       \
		message(level, prefix, format, arguments);                                         \
		va_end(arguments);                                                                 \
	}

DEFINE_LEVEL(log_info, "info", "")
DEFINE_LEVEL(log_warn, "warning", "warning: ")
DEFINE_LEVEL(log_error, "error", "error: ")

void log_relay(const char *source, const char *line, size_t length)
{
	emit(&(struct line){source, "info", "", line, length}, RELAY_LIMIT);
}

int log_choose_format(void)
{
	const char *name = getenv(FORMAT_VARIABLE);

	as_json = text_equal(name, "json");
	if (as_json || name == NULL || *name == '\0' || text_equal(name, "text"))
		return 0;
	log_error(FORMAT_VARIABLE " is \"%s\"; it must be text or json", name);
	return -1;
}

/* O_NONBLOCK on stdout itself would also hit whoever shares it, so open it a second time. Where
 * that fails, log_flush() still writes only as much as poll() says will not block. */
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

static bool is_writable(int timeout_ms)
{
	struct pollfd out = {.fd = queue.fd, .events = POLLOUT};

	return poll(&out, 1, timeout_ms) > 0;
}

void log_flush(void)
{
	size_t sent = 0;

	while (sent < queue.bytes.length && is_writable(0)) {
		ssize_t written = write(queue.fd, queue.bytes.data + sent,
					MIN(queue.bytes.length - sent, PIPE_BUF));

		if (written < 0 && errno == EAGAIN)
			break;
		/* After any other error the reader is gone, so the rest is dropped. */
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

void log_drain(int timeout_ms)
{
	while (queue.bytes.length > 0 && is_writable(timeout_ms))
		log_flush();
}

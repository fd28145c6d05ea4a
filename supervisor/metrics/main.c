/* slurm-init-metrics: the service slurm-metrics. It is a program of its own so that no other loads
 * an HTTP library, and nothing from the network reaches PID 1. */
#include <fcntl.h>
#include <json-c/json.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/listener.h"
#include "lib/base/text.h"
#include "lib/protocol/control.h"
#include "lib/protocol/status.h"

/* A Prometheus metric with samples for each service, or for each watch. */
struct family {
	const char *name, *type, *help;
	const char *section, *label; /* the key in the status, and the label for its entries */
	const char *field;
	const char *const *states; /* the field's values, each of which gets a sample of 0 or 1 */
};

static const char *const service_states[] = {"waiting",	 "starting", "ready",  "done", "backoff",
					     "stopping", "stopped",  "failed", NULL};
static const char *const watch_states[] = {"waiting", "applying", "applied",
					   "held",    "rejected", NULL};

static const char *const node_states[] = {"current", "behind",	"refused",
					  "silent",  "unasked", NULL};

static const struct family node_family = {
	"node_state", "gauge", "1 for the state that the node is in, 0 for the others.",
	"nodes",      "node",  "state",
	node_states};
static const struct family families[] = {
	{"service_state", "gauge", "1 for the state that the service is in, 0 for the others.",
	 "services", "service", "state", service_states},
	{"service_restarts_total", "counter", "Starts of the service after its first.", "services",
	 "service", "restarts", NULL},
	{"watch_state", "gauge", "1 for the state that the watch is in, 0 for the others.", "watch",
	 "watch", "state", watch_states},
	{"watch_applies_total", "counter", "Changes that the watch has applied.", "watch", "watch",
	 "applies", NULL},
	{"watch_last_change_timestamp_seconds", "gauge", "When the watch last applied a change.",
	 "watch", "watch", "appliedAt", NULL},
};

static void write_heading(const char *name, const char *type, const char *help, struct buffer *out)
{
	buffer_printf(out, "# HELP slurm_init_%s %s\n# TYPE slurm_init_%s %s\n", name, help, name,
		      type);
}

static void write_samples(const struct family *family, const char *name, const char *value,
			  struct buffer *out)
{
	AUTO_FREE char *start =
		string_format("slurm_init_%s{%s=\"%s\"", family->name, family->label, name);

	if (family->states == NULL && value != NULL)
		buffer_printf(out, "%s} %s\n", start, value);
	for (const char *const *state = family->states; state != NULL && *state != NULL; state++)
		buffer_printf(out, "%s,state=\"%s\"} %d\n", start, *state,
			      text_equal(*state, value));
}

static void write_family(const struct family *family, const struct json_object *status,
			 struct buffer *out)
{
	struct json_object *section = json_object_object_get(status, family->section);

	write_heading(family->name, family->type, family->help, out);
	if (!json_object_is_type(section, json_type_object))
		return;
	json_object_object_foreach(section, name, entry) {
		/* No label needs escaping, as only a node that Slurm alone knows can have an odd
		 * name. */
		if (text_is_made_of(name, "._-+"))
			write_samples(family, name, json_get_text(entry, family->field, NULL), out);
	}
}

static void write_nodes(struct buffer *out)
{
	struct json_object *cluster = status_of_cluster(),
			   *nodes = json_object_object_get(cluster, "nodes");

	if (json_object_is_type(nodes, json_type_object)) {
		write_family(&node_family, cluster, out);
		write_heading(
			"node_info", "gauge",
			"A node's role, Slurm release, and the digest of the config that it runs.",
			out);
		json_object_object_foreach(nodes, name, node) {
			AUTO_FREE char *labels =
				string_format("%s%s%s", name, json_get_text(node, "slurm", ""),
					      json_get_text(node, "applied", ""));

			if (text_is_made_of(labels, "._-+"))
				buffer_printf(out,
					      "slurm_init_node_info{node=\"%s\",role=\"%s\",slurm="
					      "\"%s\",applied=\"%s\"} 1\n",
					      name, json_get_text(node, "role", ""),
					      json_get_text(node, "slurm", ""),
					      json_get_text(node, "applied", ""));
		}
	}
	json_object_put(cluster);
}

enum { OK = 200, NOT_FOUND = 404, WRONG_METHOD = 405, UNAVAILABLE = 503 };
enum { TIMEOUT_S = 2, READY_FD = 3, WRONG_USAGE = 2 };

#define NO_ANSWER "the init does not answer"

struct page {
	unsigned status; /* HTTP's */
	const char *type;
	struct buffer body; /* the caller frees it */
};

static struct page plain(unsigned status, const char *text)
{
	struct page page = {.status = status, .type = "text/plain; charset=utf-8"};

	buffer_printf(&page.body, "%s\n", text);
	return page;
}

static struct page metrics(void)
{
	AUTO_BUFFER struct buffer reply = {0};
	struct page page = {.status = OK, .type = "text/plain; version=0.0.4; charset=utf-8"};
	struct buffer *out = &page.body;
	struct json_object *status = NULL;

	if (control_ask("status", TIMEOUT_S, &reply) == 0)
		status = status_parse(buffer_text(&reply));
	if (!json_object_is_type(status, json_type_object)) {
		json_object_put(status);
		return plain(UNAVAILABLE, NO_ANSWER);
	}
	write_heading("info", "gauge", "The container's role, and the version of slurm-init.", out);
	buffer_printf(out, "slurm_init_info{role=\"%s\",version=\"%s\"} 1\n",
		      json_get_text(status, "role", ""), SLURM_INIT_VERSION);
	write_heading("ready", "gauge", "1 if the container is ready.", out);
	buffer_printf(out, "slurm_init_ready %d\n",
		      json_object_get_boolean(json_object_object_get(status, "ready")));
	for (size_t i = 0; i < COUNT_OF(families); i++)
		write_family(&families[i], status, out);
	if (text_equal(json_get_text(status, "role", ""), "controller"))
		write_nodes(out);
	json_object_put(status);
	return page;
}

static struct page probe(const char *command)
{
	AUTO_BUFFER struct buffer reply = {0};
	int code = control_ask(command, TIMEOUT_S, &reply);

	if (code == 0)
		return plain(OK, "ok");
	return plain(UNAVAILABLE, code < 0 ? NO_ANSWER : "not ready; slurm-init ready says why");
}

/* Every page asks the init afresh. Anyone on the network may ask, and a reason can quote a config
 * file or a service's output, so no page includes a reason. */
static struct page find_page(const char *method, const char *path)
{
	if (!text_equal(method, "GET") && !text_equal(method, "HEAD"))
		return plain(WRONG_METHOD, "only GET and HEAD are served");
	if (text_equal(path, "/metrics"))
		return metrics();
	if (text_equal(path, "/readyz"))
		return probe("ready");
	if (text_equal(path, "/livez"))
		return probe("live");
	return plain(NOT_FOUND, "the pages are /metrics, /readyz and /livez");
}

/* One host that leaves its connections open cannot lock the others out. */
enum { CONNECTION_LIMIT = 128, CONNECTIONS_PER_HOST = 32, IDLE_LIMIT_S = 10 };

/* This answers on the first call, so the library reads no request body. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	struct page page = find_page(method, path);
	struct MHD_Response *response = MHD_create_response_from_buffer(
		page.body.length, page.body.data, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	(void)context, (void)version, (void)upload, (void)upload_size, (void)request;
	buffer_free(&page.body);
	if (response == NULL)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, page.type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, page.status, response);
	MHD_destroy_response(response);
	return result;
}

/* Listens on every address, and serves from a thread of its own until the process ends. */
static int start_server(uint16_t port, struct buffer *error)
{
	int fd = listener_open(port);
	struct MHD_OptionItem options[] = {
		{MHD_OPTION_LISTEN_SOCKET, fd, NULL},
		{MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT, NULL},
		{MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_PER_HOST, NULL},
		{MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S, NULL},
		{MHD_OPTION_END, 0, NULL},
	};

	if (fd < 0)
		return buffer_line(
			error, "cannot listen on port %u: %m; choose another metrics.port", port);
	if (MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, port, NULL, NULL, answer, NULL,
			     MHD_OPTION_ARRAY, options, MHD_OPTION_END) == NULL)
		return buffer_line(error, "cannot start the HTTP server: %m");
	return 0;
}

int main(int argc, char **argv)
{
	const char *setting = getenv("SLURM_INIT_METRICS_PORT");
	AUTO_BUFFER struct buffer error = {0};
	int64_t port;

	if (argc > 1 || fcntl(READY_FD, F_GETFD) < 0 || !text_number(setting, &port) || port == 0 ||
	    port > UINT16_MAX) {
		fprintf(stderr,
			"%s is a service; set metrics.enabled and metrics.port in /config/init\n",
			argv[0]);
		return WRONG_USAGE;
	}
	if (start_server((uint16_t)port, &error) < 0) {
		fprintf(stderr, "%s\n", error.data);
		return EXIT_FAILURE;
	}
	fprintf(stderr, "listening on port %jd\n", (intmax_t)port);
	file_write_fd(READY_FD, "\n", 1);
	close(READY_FD);
	/* There is nothing to save, so SIGTERM may simply end the process. */
	for (;;)
		pause();
}

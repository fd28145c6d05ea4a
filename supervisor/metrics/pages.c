/* What each path answers. Anyone on the network may ask, and a reason can quote a config file or a
 * service's output, so no page includes a reason. */
#include "metrics/pages.h"

#include "lib/base/text.h"
#include "lib/protocol/control.h"
#include "metrics/exposition.h"

enum { OK = 200, NOT_FOUND = 404, WRONG_METHOD = 405, UNAVAILABLE = 503 };
enum { TIMEOUT_S = 2 };

#define NO_ANSWER "the init does not answer"

static struct page plain(unsigned status, const char *text)
{
	struct page page = {.status = status, .type = "text/plain; charset=utf-8"};

	buffer_printf(&page.body, "%s\n", text);
	return page;
}

static struct page metrics(void)
{
	AUTO_BUFFER struct buffer reply = {0};
	struct page page = {.status = OK, .type = EXPOSITION_TYPE};

	if (control_ask("status", TIMEOUT_S, &reply) != 0 ||
	    exposition_write(buffer_text(&reply), &page.body) < 0)
		return plain(UNAVAILABLE, NO_ANSWER);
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

struct page pages_get(const char *method, const char *path)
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

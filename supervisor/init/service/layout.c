/* A service's directory. */
#include "init/service/layout.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/protocol/s6.h"

static void describe_launch(const struct service_spec *spec, struct buffer *file)
{
	AUTO_LIST struct list env = {0};

	pairs_format(&spec->env, &env);
	record_put_number(file, "oneshot", spec->type == SERVICE_ONESHOT);
	record_put(file, "script", spec->script);
	record_put_list(file, "command", &spec->command);
	record_put_list(file, "args", &spec->args);
	record_put_list(file, "before", &spec->before);
	record_put_list(file, "packages", &spec->packages);
	record_put(file, "user", spec->user);
	record_put_list(file, "env", &env);
	FOR_EACH(const struct named_value, limit, &spec->limits) {
		record_put(file, "limit.name", limit->entry.name);
		record_put(file, "limit.value", limit->value);
	}
	record_put_list(file, "directories", &spec->directories);
	record_put_number(file, "ready.notify", spec->ready.notify);
	record_put_number(file, "ready.fd", spec->ready.fd);
	record_put_number(file, "ready.tcp", spec->ready.tcp);
	record_put(file, "ready.munge", spec->ready.munge);
	record_put_list(file, "ready.exec", &spec->ready.exec);
	record_put_number(file, "watchdog.interval", spec->watchdog.interval_ms);
	record_put_number(file, "watchdog.timeout", spec->watchdog.timeout_ms);
	record_put_number(file, "watchdog.failures", spec->watchdog.failures);
	record_put_list(file, "watchdog.exec", &spec->watchdog.exec);
	record_put_list(file, "watchdog.confirm", &spec->watchdog.confirm);
	record_put_number(file, "timeoutUp", spec->timeout_up_ms);
	record_put_number(file, "timeoutDown", spec->timeout_down_ms);
}

bool layout_differs(const struct service_spec *a, const struct service_spec *b)
{
	AUTO_BUFFER struct buffer before = {0};
	AUTO_BUFFER struct buffer after = {0};

	describe_launch(a, &before);
	describe_launch(b, &after);
	return !buffer_equal(&before, &after);
}

int layout_write_launch(const struct service_spec *spec, const char *directory)
{
	AUTO_FREE char *path = path_join(directory, LAUNCH_FILE);
	AUTO_BUFFER struct buffer file = {0};

	describe_launch(spec, &file);
	return file_replace(path, &file, 0600);
}

/* s6-svscan passes over names that start with a dot, and must not find a directory half made. */
static char *hidden_directory(const struct service *service)
{
	AUTO_FREE char *parent = path_parent(service->directory);

	return string_format("%s/.+%s", parent, service_name(service));
}

int layout_create(struct service *service)
{
	AUTO_FREE char *launcher = paths_installed("bin/slurm-init-launch");
	AUTO_FREE char *draft = hidden_directory(service);
	AUTO_FREE char *output = path_join(draft, LAUNCH_OUTPUT);
	AUTO_FREE char *group = path_join(draft, LAUNCH_GROUP);

	tree_remove(draft);
	service->events_fd = s6_service_create(draft, launcher);
	if (service->events_fd < 0 || mkfifo(output, 0600) < 0 ||
	    file_write_text(group, "0\n", 0644) < 0)
		return -1;
	/* Holding both ends keeps the FIFO alive for what outlives a run, such as slurmstepd. */
	service->output.fd = open(output, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (service->output.fd < 0 || layout_write_launch(service->spec, draft) < 0)
		return -1;
	return rename(draft, service->directory);
}

void layout_remove(const struct service *service)
{
	AUTO_FREE char *hidden = hidden_directory(service);

	rename(service->directory, hidden);
	s6_service_dismiss(hidden);
	tree_remove(hidden);
}

/* Running Slurm's command-line clients, and reading their JSON. */
#include "hook/slurm/client/slurm_query.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/protocol/lock.h"

enum { TIMEOUT_MS = 15000, ERROR_LIMIT = 1000 };

static int64_t last_deadline_ms = NEVER;
static char *preload_library, *preload_variable;

void slurm_query_set_deadline(int64_t deadline_ms)
{
	last_deadline_ms = deadline_ms;
}

int64_t slurm_query_time_left_ms(void)
{
	return MIN(TIMEOUT_MS, MAX(last_deadline_ms - clock_now_ms(), 1));
}

void slurm_query_set_preload(const char *library, const char *variable)
{
	string_replace(&preload_library, library);
	string_replace(&preload_variable, variable);
}

/* What an admin has set for their own commands must not filter, reformat or redirect ours. */
static void clean_environment(void)
{
	static const char *const prefixes[] = {
		"SACCTMGR_", "SBATCH_",		"SCANCEL_",   "SCONTROL_",   "SINFO_",
		"SQUEUE_",   "SLURM_CLUSTERS=", "SLURM_JWT=", "SLURM_JSON=", "SLURM_YAML=",
	};
	struct list unset = {0};

	for (char **variable = environ; *variable != NULL; variable++)
		for (size_t i = 0; i < COUNT_OF(prefixes); i++)
			if (text_starts(*variable, prefixes[i]))
				list_adopt(&unset,
					   string_copy_part(*variable, strcspn(*variable, "=")));
	environment_apply(&unset);
}

/* Like child_fork(), with the child's stderr going to a file in memory. */
static bool fork_client(struct slurm_query *query, const char *program, int64_t timeout_ms)
{
	*query = (struct slurm_query){program, CHILD_NONE, memfd_create("stderr", MFD_CLOEXEC)};
	if (!child_fork(&query->child, MIN(timeout_ms, slurm_query_time_left_ms())))
		return false;
	dup2(query->stderr_fd, STDERR_FILENO);
	clean_environment();
	if (preload_library != NULL) {
		/* sbatch takes options from many variables. */
		char *path = string_copy(getenv("PATH"));

		clearenv();
		if (path != NULL)
			setenv("PATH", path, 1);
		setenv("LD_PRELOAD", preload_library, 1);
		putenv(preload_variable);
	}
	setenv("SLURM_TIME_FORMAT", "%s", 1);
	return true;
}

/* A config in memory cannot name the certificates that lie beside the real one. */
static bool read_for_changing(const char *conf_path, struct buffer *text)
{
	return preload_library == NULL && conf_path != NULL && file_read(conf_path, text) == 0 &&
	       strcasestr(buffer_text(text), "TLSType") == NULL;
}

/* A client tries the controllers in order, and waits seconds for each one that is lost. So in the
 * container that is in control, it is sent straight to that container's slurmctld. */
static bool add_own_address(const char *conf_path, struct buffer *text)
{
	AUTO_BUFFER struct buffer lock = {0};

	if (!lock_read_mode(&lock) || record_get(&lock, LOCK_OWN_ADDRESS) == NULL ||
	    (text->length == 0 && !read_for_changing(conf_path, text)))
		return false;
	buffer_printf(text, "\nSlurmctldAddr=%s\n", record_get(&lock, LOCK_OWN_ADDRESS));
	return true;
}

/* The others are about the config itself, or need the files beside it. */
static bool only_asks_controller(const char *const *argv)
{
	return text_equal(argv[0], "squeue") ||
	       (text_equal(argv[0], "scontrol") && !text_equal(argv[1], "show") &&
		!text_equal(argv[1], "ping") && !text_equal(argv[1], "takeover"));
}

void slurm_query_start_on_path(struct slurm_query *query, const char *conf_path,
			       const char *const *argv)
{
	AUTO_BUFFER struct buffer text = {0};

	if (only_asks_controller(argv) && add_own_address(conf_path, &text)) {
		slurm_query_start(query, text.data, argv, NULL, TIMEOUT_MS);
		return;
	}
	if (!fork_client(query, argv[0], TIMEOUT_MS))
		return;
	if (conf_path != NULL)
		setenv("SLURM_CONF", conf_path, 1);
	program_exec((char *const *)argv);
}

void slurm_query_start(struct slurm_query *query, const char *conf_text, const char *const *argv,
		       const char *variable, int64_t timeout_ms)
{
	int fd;

	if (!fork_client(query, argv[0], timeout_ms))
		return;
	fd = memfd_create(SLURM_CONF, 0);
	file_write_fd(fd, conf_text, strlen(conf_text));
	setenv("SLURM_CONF", string_format("/proc/self/fd/%d", fd), 1);
	if (variable != NULL)
		putenv(string_copy(variable));
	program_exec((char *const *)argv);
}

static int await_client(struct slurm_query *query, struct buffer *messages)
{
	int code = child_wait(&query->child);

	lseek(query->stderr_fd, 0, SEEK_SET);
	file_read_fd(query->stderr_fd, messages);
	descriptor_close(&query->stderr_fd);
	return code;
}

enum slurm_result slurm_query_finish(struct slurm_query *query, struct buffer *output,
				     struct buffer *error)
{
	AUTO_BUFFER struct buffer messages = {0};
	AUTO_LIST struct list lines = {0};
	AUTO_FREE char *why = NULL;
	int code = await_client(query, &messages);

	if (code == 0 && output != NULL)
		buffer_add(output, buffer_text(&query->child.output));
	if (code != 0 && error != NULL) {
		/* scontrol prints some of its refusals on stdout. */
		list_split(&lines, buffer_text(&messages), "\n");
		list_split(&lines, buffer_text(&query->child.output), "\n");
		why = list_join(&lines, "; ");
		if (code == CHILD_TIMED_OUT)
			buffer_line(error, "%s did not answer in time", query->program);
		else if (lines.count == 0)
			buffer_line(error, "%s failed with no message", query->program);
		else
			buffer_line(error, "%.*s", ERROR_LIMIT, why);
	}
	child_free(&query->child);
	return code == 0		 ? SLURM_ANSWERED
	       : code == CHILD_TIMED_OUT ? SLURM_TIMED_OUT
					 : SLURM_FAILED;
}

enum slurm_result slurm_query(const char *conf_path, const char *const *argv, struct buffer *output,
			      struct buffer *error)
{
	struct slurm_query query;

	slurm_query_start_on_path(&query, conf_path, argv);
	return slurm_query_finish(&query, output, error);
}

int slurm_query_messages(const char *conf_path, const char *const *argv, struct buffer *messages)
{
	struct slurm_query query;
	int code;

	slurm_query_start_on_path(&query, conf_path, argv);
	code = await_client(&query, messages);
	child_free(&query.child);
	return code;
}

bool slurm_query_parse_records(const char *json, const char *kind,
			       void (*read)(struct json_object *record, void *context),
			       void *context)
{
	struct json_object *document = json_tokener_parse(json);
	struct json_object *records = json_object_object_get(document, kind);
	bool valid = json_object_is_type(records, json_type_array);

	for (size_t i = 0; valid && i < json_object_array_length(records); i++)
		read(json_object_array_get_idx(records, i), context);
	json_object_put(document);
	return valid;
}

/* To print partitions or jobs as JSON, scontrol first asks slurmdbd for its TRES, which it then
 * does not use. So it gets a slurm.conf with no accounting, and answers while the database is down.
 */
static void start_listing(struct slurm_query *query, const char *conf_path, const char *kind,
			  const char *const *argv)
{
	AUTO_BUFFER struct buffer text = {0};

	if (strcmp(kind, "nodes") == 0 || strcmp(kind, "reservations") == 0 ||
	    !read_for_changing(conf_path, &text) ||
	    strcasestr(buffer_text(&text), "slurmdbd") == NULL) {
		slurm_query_start_on_path(query, conf_path, argv);
		return;
	}
	buffer_add(&text, "\nAccountingStorageType=accounting_storage/none\n");
	add_own_address(conf_path, &text);
	slurm_query_start(query, text.data, argv, NULL, TIMEOUT_MS);
}

enum slurm_result slurm_query_records(const char *conf_path, const char *kind, const char *name,
				      void (*read)(struct json_object *record, void *context),
				      void *context, struct buffer *error)
{
	const char *argv[] = {"scontrol", "--all", "--json=latest", "show", kind, name, NULL};
	AUTO_BUFFER struct buffer output = {0};
	struct slurm_query query;
	enum slurm_result result;

	start_listing(&query, conf_path, kind, argv);
	result = slurm_query_finish(&query, &output, error);
	if (result != SLURM_ANSWERED ||
	    slurm_query_parse_records(buffer_text(&output), kind, read, context))
		return result;
	if (error != NULL)
		buffer_line(error, "scontrol --json did not list the %s", kind);
	return SLURM_FAILED;
}

const char *slurm_query_text(struct json_object *record, const char *pointer)
{
	return text_or(json_text_at(record, pointer), "");
}

int64_t slurm_query_number(struct json_object *record, const char *pointer)
{
	struct json_object *value = json_at(record, pointer);

	if (json_object_is_type(value, json_type_object))
		value = json_object_object_get(value, "number");
	return json_object_get_int64(value);
}

int slurm_query_update(const char *conf_path, const char *kind, const char *name,
		       const char *const *settings, struct buffer *error)
{
	AUTO_LIST struct list argv = {0};
	AUTO_BUFFER struct buffer why = {0};

	list_split(&argv, "scontrol update", " ");
	list_adopt(&argv, string_format("%s=%s", kind, name));
	for (size_t i = 0; settings[i] != NULL; i++)
		list_add(&argv, settings[i]);
	if (slurm_query(conf_path, (const char *const *)argv.items, NULL, &why) == SLURM_ANSWERED)
		return 0;
	if (error != NULL)
		buffer_line(error, "scontrol update %.80s %s failed: %s", argv.items[2],
			    settings[0], why.data);
	return -1;
}

/* The scripts of /config/slurm that slurm.conf names. */
#include "hook/common/named_scripts.h"

#include <errno.h>
#include <glob.h>
#include <json-c/json.h>
#include <string.h>

#include "hook/common/scripts.h"
#include "lib/base/files.h"
#include "lib/base/json.h"
#include "lib/base/script.h"
#include "lib/base/text.h"

#define LIVE_PREFIX LIVE_CONF_DIR "/"

/* The Makefile installs a link for each runner. */
static const struct named_key {
	const char *key, *runner;
	const char *role; /* in which Slurm runs it */
	bool repeats;	  /* and may be a pattern; common/scripts.h names its runner */
} named_keys[] = {
	{"Prolog", "prolog", "compute", true},
	{"Epilog", "epilog", "compute", true},
	{"PrologSlurmctld", "prolog-slurmctld", "controller", true},
	{"EpilogSlurmctld", "epilog-slurmctld", "controller", true},
	{"TaskProlog", "task-prolog", "compute", false},
	{"TaskEpilog", "task-epilog", "compute", false},
	{"HealthCheckProgram", "health-check", "compute", false},
	{"RebootProgram", REBOOT_RUNNER, "compute", false},
	{"UnkillableStepProgram", "unkillable-step", "compute", false},
	{"SrunProlog", "srun-prolog", "login", false},
	{"SrunEpilog", "srun-epilog", "login", false},
	{"MailProg", "mail", "controller", false},
	{"ResvProlog", "resv-prolog", "controller", false},
	{"ResvEpilog", "resv-epilog", "controller", false},
	{"SuspendProgram", "suspend", "controller", false},
	{"ResumeProgram", "resume", "controller", false},
	{"ResumeFailProgram", "resume-fail", "controller", false},
	{"SlurmctldPrimaryOnProg", "primary-on", "controller", false},
	{"SlurmctldPrimaryOffProg", "primary-off", "controller", false},
	{"JobCompLoc", "job-comp", "controller", false},
};

struct rendering {
	struct hook *hook;
	struct conf *conf;
	bool configless;
	struct buffer hooks, comments;
};

/* The path within /config/slurm, or NULL if it lies elsewhere. */
static const char *relative_to_mount(const char *path)
{
	static const char *const prefixes[] = {LIVE_PREFIX, "/config/slurm/"};
	const char *volume = text_starts(path, "/config/slurm.d/")
				     ? strchr(path + strlen("/config/slurm.d/"), '/')
				     : NULL;

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts(path, prefixes[i]))
			return path + strlen(prefixes[i]);
	return volume != NULL ? volume + 1 : *path != '/' ? path : NULL;
}

/* A compiled program is left for Slurm to run. */
static bool is_text_file(const char *directory, const char *name)
{
	AUTO_BUFFER struct buffer text = {0};

	return name != NULL && strstr(name, "..") == NULL &&
	       file_read_in(directory, name, &text) == 0 &&
	       strlen(buffer_text(&text)) == text.length;
}

static void add_comment(struct rendering *rendering, const char *runner, const char *name)
{
	AUTO_BUFFER struct buffer text = {0};
	struct json_object *script = json_object_new_object();

	file_read_in(rendering->hook->candidate, name, &text);
	json_put_text(script, "runner", runner);
	json_put_text(script, "name", name);
	json_object_object_add(script, "text", json_object_new_string(buffer_text(&text)));
	buffer_printf(&rendering->comments, CONF_SCRIPT_MARK "%s\n",
		      json_object_to_json_string_ext(script, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(script);
}

static int add_script(struct rendering *rendering, const struct named_key *key, const char *name)
{
	struct hook *hook = rendering->hook;

	if (scripts_check(hook->candidate, name, !hook->offline && hook_is_role(hook, key->role),
			  &hook->rejections) < 0)
		return -1;
	buffer_printf(&rendering->hooks, "%s " LIVE_PREFIX "%s\n", key->runner, name);
	if (rendering->configless && !text_equal(key->role, "controller"))
		add_comment(rendering, key->runner, name);
	return 0;
}

/* Slurm itself sends configless nodes a Prolog or Epilog with a relative path, and that also
 * reaches the nodes whose runners do not know our comments. */
static bool is_for_runner(const struct rendering *rendering, const struct named_key *key,
			  const char *given)
{
	if (*given != '/' && rendering->configless && text_equal(key->role, "compute") &&
	    hook_is_role(rendering->hook, "controller"))
		return false;
	return text_starts(given, LIVE_PREFIX) ||
	       is_text_file(rendering->hook->candidate, relative_to_mount(given));
}

static void move_pattern(struct rendering *rendering, const struct named_key *key,
			 struct conf_line *line)
{
	const char *given = line->pairs[0].value, *directory = rendering->hook->candidate;
	AUTO_FREE char *pattern = path_join(directory, relative_to_mount(given));
	glob_t found = {0};
	int result = 0;

	if (glob(pattern, 0, NULL, &found) != 0 && strpbrk(given, "*?[") == NULL)
		result = conf_say(line, &rendering->hook->rejections,
				  "%s %s is not among the files", key->key, given);
	/* Slurm runs the matches of a pattern in reverse order. */
	for (size_t i = found.gl_pathc; result == 0 && i-- > 0;)
		result = add_script(rendering, key, found.gl_pathv[i] + strlen(directory) + 1);
	globfree(&found);
	conf_disable(line);
}

static void move_repeated(struct rendering *rendering, const struct named_key *key)
{
	for (size_t i = 0; i < rendering->conf->count; i++) {
		struct conf_line *line = &rendering->conf->lines[i];
		const char *given = line->count == 1 ? conf_line_get(line, key->key) : NULL;

		if (given != NULL && is_for_runner(rendering, key, given))
			move_pattern(rendering, key, line);
	}
}

/* The line moves to the end of the file, and keeps its place in messages. */
static void replace_value(struct conf *conf, size_t index, const char *key, const char *value)
{
	struct conf_line *line = &conf->lines[index];
	AUTO_FREE char *file = string_copy(line->file);
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; i < line->count; i++) {
		struct pair pair = line->pairs[i];

		pair.value = strcasecmp(pair.key, key) == 0 ? (char *)value : pair.value;
		conf_render_pair(&pair, &text);
	}
	conf_disable(line);
	conf_append(conf, file, line->number, text.data);
}

/* The program may be followed by arguments. */
static void move_program(struct rendering *rendering, const struct named_key *key)
{
	struct conf *conf = rendering->conf;
	const struct conf_line *line = conf_find(conf, key->key);
	const char *given = text_or(conf_get(conf, key->key), "");
	AUTO_FREE char *program = string_copy_part(given, strcspn(given, " \t"));
	AUTO_FREE char *runner = NULL;
	AUTO_FREE char *value = NULL;

	if (line == NULL || line->rest != NULL ||
	    conf_line_record(line) != line->pairs + line->count ||
	    (text_equal(key->key, "JobCompLoc") &&
	     !conf_value_contains(conf, "JobCompType", "script")) ||
	    !is_text_file(rendering->hook->candidate, relative_to_mount(program)) ||
	    add_script(rendering, key, relative_to_mount(program)) < 0)
		return;
	runner = scripts_runner_path(key->runner);
	value = string_format("%s%s", runner, given + strlen(program));
	replace_value(conf, (size_t)(line - conf->lines), key->key, value);
}

void named_scripts_render(struct hook *hook, struct conf *conf)
{
	struct rendering rendering = {
		hook, conf,
		.configless = conf_has_option(conf, "SlurmctldParameters", "enable_configless")};

	for (size_t i = 0; i < COUNT_OF(named_keys); i++) {
		if (named_keys[i].repeats)
			move_repeated(&rendering, &named_keys[i]);
		else
			move_program(&rendering, &named_keys[i]);
	}
	if (rendering.hooks.length > 0)
		hook_write(hook, HOOKS_FILE, rendering.hooks.data, 0644);
	conf_append(conf, SLURM_CONF, 0, buffer_text(&rendering.comments));
	buffer_free(&rendering.hooks);
	buffer_free(&rendering.comments);
}

bool named_scripts_is_program_runner(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(named_keys); i++)
		if (!named_keys[i].repeats && text_equal(name, named_keys[i].runner))
			return true;
	return false;
}

int named_scripts_list(const char *directory, const char *runner, struct list *names)
{
	AUTO_FREE char *prefix = string_format("%s " LIVE_PREFIX, runner);
	AUTO_BUFFER struct buffer hooks = {0};
	char *rest, *line;

	/* The file exists only if there are hooks. */
	if (file_read_in(directory, HOOKS_FILE, &hooks) < 0)
		return errno == ENOENT && file_exists(directory) ? 0 : -1;
	for (rest = hooks.data; (line = text_next_line(&rest)) != NULL;)
		if (text_starts(line, prefix))
			list_add(names, line + strlen(prefix));
	return 0;
}

void named_scripts_unpack(const struct conf *conf, const char *runner, struct fileset *scripts)
{
	for (size_t i = 0; i < conf->count; i++) {
		const char *text = conf->lines[i].text;
		struct json_object *script =
			text_starts(text, CONF_SCRIPT_MARK)
				? json_tokener_parse(text + strlen(CONF_SCRIPT_MARK))
				: NULL;

		if (script != NULL && text_equal(json_get_text(script, "runner", ""), runner))
			buffer_add(
				&fileset_add(scripts, json_get_text(script, "name", ""))->content,
				json_get_text(script, "text", ""));
		json_object_put(script);
	}
}

void named_scripts_check_interpreters(const struct conf *conf, const char *role,
				      struct buffer *findings)
{
	AUTO_FILESET struct fileset scripts = {0};

	for (size_t i = 0; i < COUNT_OF(named_keys); i++)
		if (text_equal(named_keys[i].role, role))
			named_scripts_unpack(conf, named_keys[i].runner, &scripts);
	for (size_t i = 0; i < scripts.count; i++) {
		AUTO_LIST struct list argv = {0};

		script_interpreter(buffer_text(&scripts.files[i].content), &argv);
		if (!script_can_run(&argv))
			buffer_line(findings, "%s:1: its interpreter is not in this container",
				    scripts.files[i].path);
	}
}

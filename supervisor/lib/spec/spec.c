/* The keys of a declaration, as tables for the loader and the JSON Schema. */
#include "lib/spec/spec.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "lib/base/text.h"

#define READY(member) offsetof(struct ready_spec, member)
static const struct field ready_fields[] = {
	{"notify", FIELD_BOOL, READY(notify), .help = "It sends READY=1, as for systemd."},
	{"fd", FIELD_NUMBER, READY(fd), .help = "It writes a line to this descriptor, as for s6."},
	{"tcp", FIELD_NUMBER, READY(tcp), .help = "This local port takes a connection."},
	{"munge", FIELD_PATH, READY(munge), .help = "A credential survives this munge socket."},
	{"exec", FIELD_COMMAND, READY(exec), .help = "This command exits 0."},
};
static const struct table ready_table = TABLE_OF(struct ready_spec, ready_fields, NULL);

#define WATCHDOG(member) offsetof(struct watchdog_spec, member)
static const struct field watchdog_fields[] = {
	{"interval", FIELD_DURATION, WATCHDOG(interval_ms),
	 .help = "Time between probes; 0 is off."},
	{"timeout", FIELD_DURATION, WATCHDOG(timeout_ms), .help = "Time for one probe."},
	{"failures", FIELD_NUMBER, WATCHDOG(failures),
	 .help = "Failures in a row that restart it."},
	{"exec", FIELD_COMMAND, WATCHDOG(exec), .help = "The probe, if not the one for readiness."},
	{"confirm", FIELD_COMMAND, WATCHDOG(confirm),
	 .help = "A command that must succeed before a restart."},
};
static const struct table watchdog_table = TABLE_OF(struct watchdog_spec, watchdog_fields, NULL);

#define SERVICE(member) offsetof(struct service_spec, member)
static const char *const service_types[] = {"", "oneshot", "longrun", NULL};
static const struct field service_fields[] = {
	{"type", FIELD_CHOICE, SERVICE(type), .help = "Runs once, or is kept running.",
	 .choices = service_types},
	{"script", FIELD_TEXT, SERVICE(script), .help = "A script to run, with its shebang."},
	{"command", FIELD_COMMAND, SERVICE(command),
	 .help = "A program to run, and its arguments."},
	{"args", FIELD_COMMAND, SERVICE(args), .help = "More arguments."},
	{"before", FIELD_COMMAND, SERVICE(before), .help = "A command to run before each start."},
	{"packages", FIELD_NAMES, SERVICE(packages), .help = "Packages to install with apt first."},
	{"user", FIELD_LINE, SERVICE(user), .help = "The user, or user:group, to run as."},
	{"env", FIELD_PAIRS, SERVICE(env), .help = "Variables beside the container's own.",
	 .table = &pair_table},
	{"limits", FIELD_PAIRS, SERVICE(limits), .help = "Resource limits, such as nofile.",
	 .table = &pair_table},
	{"directories", FIELD_LIST, SERVICE(directories), .help = "Directories to make for it."},
	{"ready", FIELD_STRUCT, SERVICE(ready), .help = "How to tell that it is ready.",
	 .table = &ready_table},
	{"watchdog", FIELD_STRUCT, SERVICE(watchdog), .help = "How to tell that it still answers.",
	 .table = &watchdog_table},
	{"timeoutUp", FIELD_DURATION, SERVICE(timeout_up_ms),
	 .help = "Time to get ready or to finish; 0 is no limit."},
	{"timeoutDown", FIELD_DURATION, SERVICE(timeout_down_ms),
	 .help = "Time to stop before it is killed; 0 is no limit."},
	{"depends", FIELD_NAMES, SERVICE(depends), .help = "Services that must be ready first."},
	{"after", FIELD_NAMES, SERVICE(after), .help = "Services to wait for, but 10 s at most."},
	{"needs", FIELD_NAMES, SERVICE(needs), .help = "Watches whose files must be there first."},
	{"onlyWith", FIELD_LINE, SERVICE(only_with),
	 .help = "It is on while this watch has files."},
	{"onlyWithEnv", FIELD_LINE, SERVICE(only_with_env),
	 .help = "It is left out unless the container has this variable."},
	{"partOf", FIELD_LINE, SERVICE(part_of), .help = "The service whose sidecar runs it too."},
	{"targets", FIELD_NAMES, SERVICE(targets), .help = "The roles that run it; default all."},
	{"enabled", FIELD_BOOL, SERVICE(enabled), .help = "false leaves it out."},
	{"optional", FIELD_BOOL, SERVICE(optional), .help = "The container is ready without it."},
	{"critical", FIELD_BOOL, SERVICE(critical), .help = "The container ends if it stays down."},
	{"keepWhile", FIELD_COMMAND, SERVICE(keep_while),
	 .help = "A command that keeps the container past the budget while it succeeds."},
	{"budget", FIELD_DURATION, SERVICE(budget_ms), .help = "How long it may stay down."},
	{"main", FIELD_BOOL, SERVICE(main), .help = "It is the role's daemon."},
	{"stopsFirst", FIELD_BOOL, SERVICE(stops_first),
	 .help = "When the container stops, the others wait for it."},
	{"description", FIELD_TEXT, SERVICE(description), .help = "A note for people."},
};
static const struct service_spec service_defaults = {
	.watchdog = {.timeout_ms = 10000, .failures = 3},
	.enabled = true,
	.budget_ms = 30000,
};
const struct table service_table = TABLE_OF(struct service_spec, service_fields, &service_defaults);

#define FILE_RULE(member) offsetof(struct file_spec, member)
static const struct field file_fields[] = {
	{"mode", FIELD_MODE, FILE_RULE(mode), .help = "The mode of these files."},
	{"user", FIELD_LINE, FILE_RULE(user), .help = "The owner of these files."},
	{"secret", FIELD_BOOL, FILE_RULE(secret), .help = "They are never shown or stored."},
	{"interval", FIELD_DURATION, FILE_RULE(interval_ms),
	 .help = "The least time between changes to these files alone."},
};
static const struct table file_table = TABLE_OF(struct file_spec, file_fields, NULL);

#define WATCH(member) offsetof(struct watch_spec, member)
static const char *const persist_choices[] = {"never", "ifPossible", "always", NULL};
static const struct field watch_fields[] = {
	{"from", FIELD_LIST, WATCH(from), .help = "Directories to watch and merge."},
	{"only", FIELD_NAMES, WATCH(only), .help = "The names of the only files to take."},
	{"to", FIELD_PATH, WATCH(to), .help = "Where the checked copy appears."},
	{"into", FIELD_LINE, WATCH(into), .help = "The watch that this one is a layer of."},
	{"settings", FIELD_NAMES, WATCH(settings), .help = "Settings to give to the check."},
	{"optional", FIELD_BOOL, WATCH(optional), .help = "Having no files is a valid content."},
	{"mode", FIELD_MODE, WATCH(mode), .help = "The mode of the copies."},
	{"user", FIELD_LINE, WATCH(user), .help = "The owner of the copies."},
	{"secret", FIELD_BOOL, WATCH(secret), .help = "The files are never shown or stored."},
	{"secretWords", FIELD_NAMES, WATCH(secret_words),
	 .help = "A file is secret if a key that ends in one of these has a value."},
	{"files", FIELD_ENTRIES, WATCH(files), .help = "Rules for the files that match a glob.",
	 .table = &file_table},
	{"persist", FIELD_CHOICE, WATCH(persist), .help = "Keep the last good copy to boot on.",
	 .choices = persist_choices},
	{"check", FIELD_COMMAND, WATCH(check), .help = "The command that judges a change."},
	{"restart", FIELD_NAMES, WATCH(restart), .help = "Services to restart on a change."},
	{"signal", FIELD_PAIRS, WATCH(signal), .help = "Services to signal, and with what.",
	 .table = &pair_table},
	{"run", FIELD_COMMAND, WATCH(run), .help = "A command to run on a change."},
	{"verify", FIELD_COMMAND, WATCH(verify), .help = "A command that confirms the change."},
	{"finally", FIELD_COMMAND, WATCH(finally), .help = "A command to run after any outcome."},
	{"env", FIELD_PAIRS, WATCH(env), .help = "Variables for these commands.",
	 .table = &pair_table},
	{"timeout", FIELD_DURATION, WATCH(timeout_ms), .help = "Time for each step."},
	{"interval", FIELD_DURATION, WATCH(interval_ms), .help = "The least time between changes."},
	{"rescan", FIELD_DURATION, WATCH(rescan_ms),
	 .help = "Time between looks without an event."},
	{"enabled", FIELD_BOOL, WATCH(enabled), .help = "false applies changes only on request."},
	{"declarations", FIELD_BOOL, WATCH(declarations), .help = "Its files are declarations."},
	{"targets", FIELD_NAMES, WATCH(targets), .help = "The roles that have it; default all."},
	{"description", FIELD_TEXT, WATCH(description), .help = "A note for people."},
};
static const struct watch_spec watch_defaults = {
	.timeout_ms = 60000,
	.rescan_ms = 60000,
	.enabled = true,
};
const struct table watch_table = TABLE_OF(struct watch_spec, watch_fields, &watch_defaults);

void service_spec_free(struct service_spec *service)
{
	free(service->follows);
	free(service->awaited_files);
	list_free(&service->dependents);
	entry_free(&service_table, service);
}

void watch_spec_free(struct watch_spec *watch)
{
	free(watch->settings_json);
	list_free(&watch->services);
	entry_free(&watch_table, watch);
}

void spec_free(struct spec *spec)
{
	FOR_EACH(struct service_spec, service, &spec->services)
		service_spec_free(service);
	FOR_EACH(struct watch_spec, watch, &spec->watches)
		watch_spec_free(watch);
	spec->services.count = spec->watches.count = 0;
	entries_free(&service_table, &spec->services);
	entries_free(&watch_table, &spec->watches);
	list_free(&spec->roles);
	list_free(&spec->notices);
	*spec = (struct spec){0};
}

struct file_spec watch_spec_rule(const struct watch_spec *watch, const char *path)
{
	struct file_spec merged = {
		.mode = watch->mode, .user = watch->user, .secret = watch->secret};

	FOR_EACH(const struct file_spec, rule, &watch->files) {
		if (fnmatch(rule->entry.name, path, 0) != 0)
			continue;
		/* A secret file does not inherit the mode of the ordinary ones. */
		if (rule->mode != 0 || (rule->secret && !merged.secret))
			merged.mode = rule->mode;
		merged.secret |= rule->secret;
		merged.user = rule->user != NULL ? rule->user : merged.user;
		if (rule->interval_ms > 0) {
			merged.interval_ms = rule->interval_ms;
			merged.entry = rule->entry;
		}
	}
	return merged;
}

bool watch_spec_holds_secret(const struct watch_spec *watch, const char *path,
			     const struct buffer *content)
{
	return watch_spec_rule(watch, path).secret ||
	       text_has_secret(content, &watch->secret_words);
}

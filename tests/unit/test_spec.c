/* A user's declarations, loaded over the built-in ones. */
#include "unit.h"

#include "lib/spec/spec.h"

#define RUNS "type: longrun, command: x"
#define ONCE "type: oneshot, command: x"

static struct spec spec;

static void load(const char *role, const char *text)
{
	AUTO_BUFFER struct buffer error = {0};
	int result;

	spec_free(&spec);
	put("init/a.yaml", text);
	result = spec_load(&spec, role, "init", &error);
	assert_text(&error, "");
	assert_int_equal(result, 0);
}

static void assert_refused(const char *text, const char *why)
{
	AUTO_BUFFER struct buffer error = {0};

	spec_free(&spec);
	put("init/a.yaml", text);
	assert_int_equal(spec_load(&spec, "controller", "init", &error), -1);
	assert_contains(buffer_text(&error), why);
}

static bool has(const char *name)
{
	return entries_find(&spec.services, name) != NULL;
}

static const struct service_spec *service(const char *name)
{
	assert_true(has(name));
	return entries_find(&spec.services, name);
}

static const struct watch_spec *watch(const char *name)
{
	assert_non_null(entries_find(&spec.watches, name));
	return entries_find(&spec.watches, name);
}

static void built_ins_go_to_their_roles(void **state UNUSED)
{
	load("controller", "");
	assert_true(service("slurmctld")->main);
	assert_false(has("slurmd"));
	assert_int_equal(watch("slurm")->persist, PERSIST_ALWAYS);
	load("compute", "# nothing yet\n");
	assert_true(list_has(&service("slurmd")->needs, "slurm"));
	assert_false(has("slurmctld"));
	assert_int_equal(watch("slurm")->persist, PERSIST_IF_POSSIBLE);
}

static void every_spelling_gives_the_same_service(void **state UNUSED)
{
	static const char *const texts[] = {
		"s6:\n  a: {" RUNS ", timeoutUp: 30000, critical: true}\n",
		"s6:\n- {name: a, " RUNS ", timeoutUp: \"30000\", critical: yes}",
		"s6:\r\n  a:\r\n    type: longrun\r\n    command: [x]\r\n"
		"    timeoutUp: 30s\r\n    critical: on\r\n",
		"\xef\xbb\xbfs6: {a: {" RUNS ", timeout_up: 0.5m, critical: \"True\"}}",
		"S6: {a: {Type: LongRun, COMMAND: x, timeout-up: 30S, Critical: YES}}",
		"login: {s6: {a: {" RUNS ", timeoutUp: 30s, critical: 1}}}",
		"shared: &b {" RUNS ", timeoutUp: 1s}\n"
		"s6: {a: {timeoutUp: 30s, <<: [*b, {critical: y}]}}",
		"s6: {a: {" RUNS "}}\n---\n---\ns6: {a: {timeoutUp: 30s, critical: on}}",
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		load("login", texts[i]);
		assert_int_equal(service("a")->type, SERVICE_LONGRUN);
		assert_list(&service("a")->command, "x");
		assert_int_equal(service("a")->timeout_up_ms, 30000);
		assert_true(service("a")->critical);
	}
}

static void files_overlay_in_name_order(void **state UNUSED)
{
	AUTO_LIST struct list env = {0};

	put("init/b.yml", "s6: {a: {user: second, env: {B: 3}}}");
	put("init/c.txt", "not: [yaml");
	load("login", "s6: {a: {" RUNS ", user: first, env: [{name: A, value: 1}, B=2]}}");
	assert_string_equal(service("a")->user, "second");
	pairs_format(&service("a")->env, &env);
	assert_list(&env, "A=1|B=3");
}

static void command_in_one_string_is_split_at_quotes(void **state UNUSED)
{
	load("login", "s6:\n  a:\n    type: oneshot\n    command: echo 'a b' c\n");
	assert_list(&service("a")->command, "echo|a b|c");
}

static void role_sections_and_targets_select_services(void **state UNUSED)
{
	static const char text[] = "s6:\n  both: {" RUNS ", targets: 'Login, compute'}\n"
				   "  after: {" RUNS ", depends: slurmd}\n"
				   "  off: {" RUNS ", enabled: no}\n"
				   "compute: {s6: {own: {" RUNS ", depends: [off]}}}\n";

	load("compute", text);
	assert_true(has("both") && has("after") && !has("off"));
	assert_list(&service("own")->depends, "");
	load("controller", text);
	assert_false(has("both") || has("after") || has("own"));
	assert_list(&spec.notices, "after does not run here: it depends on slurmd, which the "
				   "controller role does not have");
}

static void overlay_changes_only_what_it_names(void **state UNUSED)
{
	load("compute", "s6: {munge: {timeoutDown: 9s, args: [-v]}, slurmctld: {args: -v}}");
	assert_int_equal(service("munge")->timeout_down_ms, 9000);
	assert_list(&service("munge")->args, "-v");
	assert_string_equal(service("munge")->user, "munge");
	assert_true(service("munge")->built_in);
	assert_false(has("slurmctld"));
}

static void oneshots_chain_in_the_order_of_writing(void **state UNUSED)
{
	load("compute", "s6: {d: {" RUNS "}, z: {" ONCE "}, a: {" ONCE "},\n"
			"  late: {" ONCE ", depends: slurmd}}");
	assert_null(service("z")->follows);
	assert_string_equal(service("a")->follows, "z");
	assert_string_equal(service("d")->follows, "a");
	assert_string_equal(service("slurmd")->follows, "a");
	assert_null(service("late")->follows);
	assert_null(service("munge")->follows);
}

static void service_needs_the_watch_that_restarts_it(void **state UNUSED)
{
	load("login", "s6: {a: {" RUNS "}}\nwatch: {w: {from: /config/w, to: /w/, restart: a}}");
	assert_list(&service("a")->needs, "w");
	assert_string_equal(watch("w")->to, "/w");
}

static void helm_aliases_count_in_seconds_for_their_role_alone(void **state UNUSED)
{
	static const char text[] = "controller:\n  watch:\n    enabled: false\n    interval: 7\n"
				   "    topologyFileInterval: 120\n    livenessProbe: {a: 1}\n";

	load("controller", text);
	assert_false(watch("slurm")->enabled);
	assert_int_equal(watch("slurm")->rescan_ms, 7000);
	assert_int_equal(watch_spec_rule(watch("slurm"), "topology.conf").interval_ms, 120000);
	load("compute", text);
	assert_true(watch("slurm")->enabled);
	assert_int_equal(watch("slurm")->rescan_ms, 60000);
}

static void foreign_helm_sections_are_noted(void **state UNUSED)
{
	load("login", "imagePullSecrets: []\nlogin: {replicas: 2}\ncompute: {affinity: {}}\n");
	assert_list(&spec.notices, "ignoring sections that are not for slurm-init: "
				   "imagePullSecrets, login.replicas");
}

static void errors_name_file_line_and_cause(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"s6:\n  a: b: c\n", "a.yaml:2: not valid YAML: mapping values are not allowed"},
		{"s6:\n\ta: {}\n", "a.yaml:2: not valid YAML"},
		{"s6:\n\ta: {}\n", "; indent with spaces, not tabs"},
		{"s6:\n  a: \xff\n", "a.yaml:2: not valid YAML"},
		{"s6:\n  a:\n    comand: x\n",
		 "a.yaml:3: unknown key comand; did you mean command?"},
		{"\nwacth: {}\n", "a.yaml:2: unknown key wacth; did you mean watch?"},
		{"s6:\n  a: {}\n  a: {}\n", "a.yaml:3: a is given twice"},
		{"s6: *gone\n", "a.yaml:1: there is no anchor &gone above"},
		{"s6:\n  a: {" RUNS ", depends: b}\n  b: {" RUNS ", depends: a}\n",
		 "a.yaml:2: dependency cycle: a -> b -> a"},
		{"s6:\n  a: {" RUNS ", depends: mnuge}\n",
		 "a.yaml:2: a: depends names mnuge, which is not a service; did you mean munge?"},
		{"s6: {a: {" RUNS ", targets: logn}}",
		 "a.yaml:1: a: logn is not a role; did you mean login?"},
		{"s6: {a: {command: x}}", "a.yaml:1: a: needs a type: oneshot or longrun"},
		{"s6: {a: {critical: maybe}}",
		 "a.yaml:1: critical must be true or false, not \"maybe\""},
		{"s6: {a: {command: echo $A}}", "a.yaml:1: command must be a list of words"},
		{"s6: [{type: oneshot}]", "a.yaml:1: an entry in this list needs a name"},
		{"watch: {w: {from: /a, to: /a/b}}", "a.yaml:1: w: to cannot be inside from"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_refused(cases[i][0], cases[i][1]);
}

static void a_name_with_an_equals_sign_is_no_service_or_watch(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{"s6:\n  a: {" RUNS ", depends: [munge=ready]}",
		 "a.yaml:2: a: depends names munge=ready"},
		{"s6:\n  a: {" RUNS ", after: [munge=]}", "a.yaml:2: a: after names munge="},
		{"s6:\n  a: {" RUNS ", needs: [slurm=x]}", "a.yaml:2: a: needs names slurm=x"},
		{"s6:\n  a: {" RUNS ", depends: [slurmd=x]}",
		 "a.yaml:2: a: depends names slurmd=x"},
		{"watch:\n  w: {from: /a, restart: [munge=HUP]}",
		 "a.yaml:2: w: restart names munge=HUP"},
		{"watch:\n  w: {from: /a, signal: [munge]}", "a.yaml:2: signal must be a map"},
		{"watch:\n  w: {from: /a, signal: [=HUP]}", "a.yaml:2: signal must be a map"},
		{"watch:\n  w: {from: /a, signal: {munge=x: HUP}}",
		 "a.yaml:2: signal must be a map"},
		{"watch:\n  w: {from: /a, signal: [munge=x=HUP]}",
		 "a.yaml:2: w: \"x=HUP\" is not a signal"},
		{"watch:\n  w: {from: /a, signal: {mnuge: HUP}}",
		 "a.yaml:2: w: signal names mnuge"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_refused(cases[i][0], cases[i][1]);
}

static void the_init_watch_cannot_be_removed_or_crippled(void **state UNUSED)
{
	static const char *const edits[] = {
		"init: {targets: [compute]}",
		"init: {targets: [controller]}",
		"init: {enabled: false}",
		"init: {declarations: false}",
		"init: {from: /elsewhere}",
		"init: {to: /etc}",
		"init: {into: slurm}",
		"init: {optional: false}",
		"init: {check: [false]}",
		"init: {verify: [false]}",
		"init: {run: [false]}",
		"init: {env: {PATH: /}}",
		"init: {user: nobody}",
		"init: {mode: '0200'}",
		"init: {timeout: 1}",
		"init: {persist: always}",
		"init: {files: {'*': {user: absent}}}",
		"layer: {from: /a, into: init}",
		"other: {from: /a, to: /config/init/link}",
		"other: {from: /a, declarations: true}",
	};

	for (size_t i = 0; i < COUNT_OF(edits); i++) {
		AUTO_FREE char *shared = string_format("watch:\n  %s\n", edits[i]);
		AUTO_FREE char *own = string_format("controller:\n  watch: {%s}\n", edits[i]);

		assert_refused(shared, "a.yaml:2: ");
		assert_refused(own, "a.yaml:2: ");
	}
	assert_refused("watch:\n- {name: init, targets: login}\n- {name: init}",
		       "a.yaml:2: init: targets cannot be changed; only these can: secret, ");
	load("compute",
	     "watch: {init: {secret: true, rescan: 5s, timeout: 2m, files: {a: {secret: on}}}}");
	assert_true(watch("init")->secret && watch("init")->declarations);
}

static void what_depends_on_another_role_is_dropped_all_the_way_up(void **state UNUSED)
{
	load("controller", "s6: {a: {" RUNS ", depends: b}, b: {" RUNS ", depends: [a, slurmd]},\n"
			   "  c: {" RUNS ", depends: [munge, munge], after: a}}");
	assert_false(has("a") || has("b"));
	assert_list(&service("c")->depends, "munge");
	assert_list(&service("c")->after, "");
}

static void runaway_aliases_are_refused(void **state UNUSED)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_add(&text, "k0: &k0 [x, x]\n");
	for (int i = 1; i < 40; i++)
		buffer_printf(&text, "k%d: &k%d [*k%d, *k%d]\n", i, i, i - 1, i - 1);
	assert_refused(text.data, "a.yaml:1: expands to more than 200000 values");
}

static void deep_nesting_is_refused(void **state UNUSED)
{
	AUTO_FREE char *opening = repeated('[', 65);
	AUTO_FREE char *closing = repeated(']', 65);
	AUTO_FREE char *deepest = string_format("nested: %s%s", opening + 1, closing + 1);
	AUTO_FREE char *deeper = string_format("nested: %s%s", opening, closing);

	load("login", deepest);
	assert_refused(deeper, "a.yaml:1: nested more than 64 levels deep");
}

static void a_rule_of_the_users_leaves_a_key_secret(UNUSED void **state)
{
	load("controller", "watch: {slurm: {files: {jwt.key: {mode: '0400'}}}}");
	assert_true(watch_spec_rule(watch("slurm"), "jwt.key").secret);
	assert_int_equal(watch_spec_rule(watch("slurm"), "jwt.key").mode, 0400);
	assert_string_equal(watch_spec_rule(watch("slurm"), "jwt.key").user, "slurm");
}

static void an_anchor_on_a_helm_setting_works_elsewhere(UNUSED void **state)
{
	load("controller", "controller: {watch: {enabled: &on false}}\n"
			   "s6: {a: {" RUNS ", enabled: *on}}");
	assert_false(has("a"));
}

static void tabs_are_named_after_any_text(UNUSED void **state)
{
	assert_refused("# caf\xc3\xa9\ns6:\n\ta: {}\n", "; indent with spaces, not tabs");
	assert_refused("\xef\xbb\xbfs6:\n\ta: {}\n", "; indent with spaces, not tabs");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(built_ins_go_to_their_roles),
		TEST_IN_SCRATCH(every_spelling_gives_the_same_service),
		TEST_IN_SCRATCH(files_overlay_in_name_order),
		TEST_IN_SCRATCH(command_in_one_string_is_split_at_quotes),
		TEST_IN_SCRATCH(role_sections_and_targets_select_services),
		TEST_IN_SCRATCH(overlay_changes_only_what_it_names),
		TEST_IN_SCRATCH(oneshots_chain_in_the_order_of_writing),
		TEST_IN_SCRATCH(service_needs_the_watch_that_restarts_it),
		TEST_IN_SCRATCH(helm_aliases_count_in_seconds_for_their_role_alone),
		TEST_IN_SCRATCH(foreign_helm_sections_are_noted),
		TEST_IN_SCRATCH(errors_name_file_line_and_cause),
		TEST_IN_SCRATCH(a_name_with_an_equals_sign_is_no_service_or_watch),
		TEST_IN_SCRATCH(the_init_watch_cannot_be_removed_or_crippled),
		TEST_IN_SCRATCH(what_depends_on_another_role_is_dropped_all_the_way_up),
		TEST_IN_SCRATCH(runaway_aliases_are_refused),
		TEST_IN_SCRATCH(deep_nesting_is_refused),
		TEST_IN_SCRATCH(a_rule_of_the_users_leaves_a_key_secret),
		TEST_IN_SCRATCH(an_anchor_on_a_helm_setting_works_elsewhere),
		TEST_IN_SCRATCH(tabs_are_named_after_any_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

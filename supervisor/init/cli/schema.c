/* `slurm-init schema`: a JSON Schema for editors, made from the loader's own tables. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

#include "init/cli/commands.h"
#include "lib/base/json.h"
#include "lib/spec/spec.h"

#define SCALAR "{\"type\": [\"string\", \"number\", \"boolean\"]}"
#define TEXT "{\"type\": [\"string\", \"number\", \"boolean\", \"null\"]}"
#define REFERENCE(name) json_tokener_parse("{\"$ref\": \"#/definitions/" name "\"}")
#define WORDS "{\"type\": [\"array\", \"string\", \"null\"], \"items\": " SCALAR "}"

static const char *const shapes[] = {
	[FIELD_TEXT] = TEXT,
	[FIELD_LINE] = TEXT,
	[FIELD_PATH] = "{\"type\": [\"string\", \"null\"], \"pattern\": \"^/.\"}",
	[FIELD_BOOL] = "{\"enum\": [true, false, \"true\", \"false\", \"yes\", \"no\", \"on\", "
		       "\"off\", null]}",
	[FIELD_NUMBER] = "{\"type\": [\"integer\", \"string\", \"null\"], \"minimum\": 0, "
			 "\"pattern\": \"^[0-9]+$\"}",
	[FIELD_DURATION] = "{\"type\": [\"number\", \"string\", \"null\"], \"minimum\": 0, "
			   "\"pattern\": \"^([0-9.]+|([0-9.]+ *[A-Za-z]+[ ,]*)+|[0-9]+-[0-9:]+|"
			   "[0-9]+(:[0-9]+){2}|[Pp][0-9A-Za-z.]+)$\"}",
	[FIELD_MODE] = "{\"type\": [\"integer\", \"string\", \"null\"], \"pattern\": "
		       "\"^(0o?)?[0-7]{3}$\"}",
	[FIELD_CHOICE] = "{\"enum\": []}",
	[FIELD_NAMES] = WORDS,
	[FIELD_LIST] = WORDS,
	[FIELD_COMMAND] = WORDS,
	[FIELD_PAIRS] = "{\"type\": [\"object\", \"array\", \"null\"], "
			"\"additionalProperties\": " TEXT "}",
};

static struct json_object *describe_table(const struct table *table, bool named);

static struct json_object *describe_entries(struct json_object *entry)
{
	struct json_object *json =
		json_tokener_parse("{\"type\": [\"object\", \"array\", \"null\"]}");

	json_object_object_add(json, "additionalProperties", entry);
	json_object_object_add(json, "items", json_object_get(entry));
	return json;
}

static struct json_object *describe_field(const struct field *field)
{
	struct json_object *json;

	if (field->type == FIELD_STRUCT)
		json = describe_table(field->table, false);
	else if (field->type == FIELD_ENTRIES)
		json = describe_entries(describe_table(field->table, true));
	else
		json = json_tokener_parse(shapes[field->type]);
	for (size_t i = 0; field->choices != NULL && field->choices[i] != NULL; i++)
		if (*field->choices[i] != '\0')
			json_object_array_add(json_object_object_get(json, "enum"),
					      json_object_new_string(field->choices[i]));
	json_put_text(json, "description", field->help);
	return json;
}

static struct json_object *describe_table(const struct table *table, bool named)
{
	struct json_object *json = json_tokener_parse(
		"{\"type\": [\"object\", \"null\"], \"additionalProperties\": false}");
	struct json_object *properties = json_object_new_object();

	if (named)
		json_object_object_add(properties, "name", json_tokener_parse(SCALAR));
	for (size_t i = 0; i < table->count; i++)
		json_object_object_add(properties, table->fields[i].name,
				       describe_field(&table->fields[i]));
	json_object_object_add(json, "properties", properties);
	return json;
}

static struct json_object *describe_section(void)
{
	return json_tokener_parse("{\"type\": [\"object\", \"null\"], \"properties\": {"
				  "\"s6\": {\"$ref\": \"#/definitions/s6\"}, \"watch\": {\"$ref\": "
				  "\"#/definitions/watch\"}}}");
}

int command_schema(const struct arguments *arguments)
{
	AUTO_SPEC struct spec spec = {0};
	AUTO_BUFFER struct buffer out = {0};
	struct json_object *json, *definitions;

	(void)arguments;
	if (command_load_role(NULL, &spec) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	json = describe_section();
	for (size_t i = 0; i < spec.roles.count; i++) {
		struct json_object *section = describe_section();

		/* Helm's settings, such as controller.watch.interval, stand beside the watches. */
		json_object_object_del(json_object_object_get(section, "properties"), "watch");
		json_object_object_add(json_object_object_get(json, "properties"),
				       spec.roles.items[i], section);
	}
	json_put_text(json, "$schema", "http://json-schema.org/draft-07/schema#");
	json_put_text(json, "title", "slurm-init declarations");
	definitions = json_object_new_object();
	json_object_object_add(definitions, "s6", describe_entries(REFERENCE("service")));
	json_object_object_add(definitions, "watch", describe_entries(REFERENCE("oneWatch")));
	json_object_object_add(definitions, "service", describe_table(&service_table, true));
	json_object_object_add(definitions, "oneWatch", describe_table(&watch_table, true));
	json_object_object_add(json, "definitions", definitions);
	json_write(json, &out);
	json_object_put(json);
	return fputs(out.data, stdout) < 0;
}

/* Look-ups in the key table. */
#include "hook/slurm/conf/keys.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

static bool same_name(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a == b : strcasecmp(a, b) == 0;
}

static const struct key_section *find_section(const char *file, const char *record)
{
	bool has_records = strcmp(file, SLURM_CONF) == 0;

	for (const struct key_section *section = key_sections; section->file != NULL; section++)
		if (strcmp(section->file, file) == 0 &&
		    (!has_records || same_name(section->record, record)))
			return section;
	return NULL;
}

static const struct key *find_key(const struct key_section *section, const char *name)
{
	for (size_t i = 0; section != NULL && i < section->count; i++)
		if (same_name(section->keys[i].name, name) ||
		    same_name(section->keys[i].old_name, name))
			return &section->keys[i];
	return NULL;
}

const struct key *keys_find_in(const char *file, const char *record, const char *name)
{
	return find_key(find_section(file, record), name);
}

const struct key *keys_find(const char *name)
{
	return find_key(key_sections, name);
}

bool keys_is_companion(const char *file)
{
	return strcmp(file, SLURM_CONF) != 0 && find_section(file, NULL) != NULL;
}

const char *keys_canonical(const char *name)
{
	const struct key *key = keys_find(name);

	return key == NULL ? name : key->counts_as != NULL ? key->counts_as : key->name;
}

const char *keys_class_name(enum key_class class)
{
	static const char *const names[] = {"harmless", "state", "node", "delayed", "wiring"};

	return names[class];
}

/* Slurm prefers the present spelling, wherever the old one stands. */
static const char *spelling_in(const struct conf *conf, const char *name)
{
	const struct key *key = keys_find(name);

	if (key == NULL)
		return name;
	return key->old_name == NULL || conf_find(conf, key->name) != NULL ? key->name
									   : key->old_name;
}

const struct conf_line *keys_line(const struct conf *conf, const char *name)
{
	return conf_find(conf, spelling_in(conf, name));
}

const char *keys_value(const struct conf *conf, const char *name)
{
	const char *value = conf_get(conf, spelling_in(conf, name));
	const struct key *key = keys_find(name);

	return value != NULL || key == NULL ? value : key->usual;
}

static const char *attribute_on(const struct conf_line *line, const char *name,
				const char *old_name)
{
	const char *value = conf_line_get(line, name);

	return value != NULL || old_name == NULL ? value : conf_line_get(line, old_name);
}

const char *keys_attribute(const struct conf *conf, const struct conf_line *line, const char *name)
{
	const char *record = conf_line_record(line)->key;
	const struct key *key = keys_find_in(SLURM_CONF, record, name);
	const char *old_name = key != NULL ? key->old_name : NULL;
	const char *value;

	name = key != NULL ? key->name : name;
	value = attribute_on(line, name, old_name);
	while (value == NULL && line-- > conf->lines)
		if (same_name(conf_line_name(line, record), "DEFAULT"))
			value = attribute_on(line, name, old_name);
	return value;
}

char *keys_effective(const char *name, const char *value)
{
	const struct key *key = keys_find(name);
	struct buffer out = {0};

	if (value == NULL || strcmp(value, "(null)") == 0)
		value = key->usual != NULL ? key->usual : "";
	if (text_ends(key->name, "User") && strcmp(value, "0") == 0)
		value = "root";
	if (key->plugin != NULL || strcmp(key->name, "ClusterName") == 0)
		for (value = path_name(value); *value != '\0'; value++)
			buffer_printf(&out, "%c", tolower((unsigned char)*value));
	/* scontrol shows a user as "slurm(401)". */
	else
		for (; *value != '\0' && *value != '('; value++)
			if (*value != '/' || (value[1] != '/' && value[1] != '\0'))
				buffer_append(&out, value, 1);
	return buffer_take(&out);
}

static bool differs(const char *name, const struct conf *before, const struct conf *after)
{
	AUTO_FREE char *was = keys_effective(name, keys_value(before, name));
	AUTO_FREE char *is = keys_effective(name, keys_value(after, name));

	return strcmp(was, is) != 0;
}

bool keys_guarded_differ(const struct conf *before, const struct conf *after)
{
	for (size_t i = 0; i < key_sections->count; i++)
		if (key_sections->keys[i].guard != GUARD_NONE &&
		    differs(key_sections->keys[i].name, before, after))
			return true;
	return false;
}

int64_t keys_number(const char *value)
{
	if (same_name(value, "UNLIMITED") || same_name(value, "INFINITE") || same_name(value, "-1"))
		return UINT32_MAX;
	return value != NULL ? MIN(MAX(strtoll(value, NULL, 0), 0), UINT32_MAX) : 0;
}

bool keys_advise_removed(const char *name, struct buffer *message)
{
	for (const struct key_section *section = key_sections; section->file != NULL; section++) {
		const struct key *key = find_key(section, name);

		if (key != NULL && key->advice != NULL) {
			buffer_printf(message, "; newer Slurm has dropped %s: %s", key->name,
				      key->advice);
			return true;
		}
	}
	return false;
}

void keys_advise(const char *file, const char *record, const char *name, struct buffer *message)
{
	const struct key_section *section = find_section(file, record);
	const struct key *known = find_key(section, name);
	struct nearest nearest = {.typo = name};

	if (keys_advise_removed(name, message))
		return;
	if (known != NULL) {
		if (known->releases != RELEASES_ALL)
			buffer_printf(message, "; it is a key of Slurm %s",
				      known->releases == RELEASES_24_11 ? "24.11" : "26.05");
		return;
	}
	for (size_t i = 0; section != NULL && i < section->count; i++) {
		if (section->keys[i].advice != NULL)
			continue;
		nearest_offer(&nearest, section->keys[i].name);
		if (section->keys[i].old_name != NULL)
			nearest_offer(&nearest, section->keys[i].old_name);
	}
	nearest_suggest(&nearest, message);
}

static void print_key(const struct key_section *section, const struct key *key, struct buffer *text)
{
	static const char *const readers[] = {
		NULL,	  "controller",	       "node",	      "controller,node",
		"client", "controller,client", "node,client", "controller,node,client",
	};
	static const char *const releases[] = {"24.11,26.05", "24.11", "26.05", NULL};
	static const char *const guards[] = {NULL, "idle", "force"};
	const char *const cells[] = {
		section->file,
		section->record,
		key->name,
		keys_class_name(key->class),
		readers[key->readers],
		releases[key->releases],
		key->opens_record ? "record"
		: key->repeats	  ? "yes"
				  : NULL,
		key->old_name,
		key->usual,
		key->plugin,
		guards[key->guard],
		key->secret ? "yes" : NULL,
		key->reserved ? "yes" : NULL,
		key->advice != NULL ? "yes" : NULL,
	};

	for (size_t i = 0; i < COUNT_OF(cells); i++)
		buffer_printf(text, "%s%c", cells[i] != NULL ? cells[i] : "-",
			      i + 1 < COUNT_OF(cells) ? '\t' : '\n');
}

void keys_print(struct buffer *text)
{
	buffer_add(text, "file\trecord\tkey\tclass\treaders\treleases\trepeats\told_name\tdefault\t"
			 "plugin\tguard\tsecret\treserved\tdropped\n");
	for (const struct key_section *section = key_sections; section->file != NULL; section++)
		for (size_t i = 0; i < section->count; i++)
			print_key(section, &section->keys[i], text);
}

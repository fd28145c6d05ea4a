/* Reading and normalising passwd and group files. */
#include "hook/users/accounts.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/dict.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum { NAME, PASSWORD, ID, PRIMARY_GID, COMMENT, HOME, SHELL };
enum { MEMBERS = ID + 1 }; /* of a group */
/* extrausers passes over lower ids, but for the primary group "users". */
enum { LOWEST_ID = 500, USERS_GID = 100, LONGEST_NAME = 255, LONGEST_PASSWD_LINE = 1000 };

const char *const account_file_names[] = {"passwd", "group"};
static const char *const layouts[] = {"NAME:x:UID:GID:COMMENT:HOME:SHELL", "NAME:x:GID:MEMBERS"};
static const size_t field_counts[] = {7, 4};

struct reading {
	enum account_file file;
	size_t line;
	const struct accounts *image;
	struct dict names, ids; /* that earlier lines have, each with its name */
	struct buffer *errors, *warnings;
};

static int PRINTF_LIKE(3)
	say(const struct reading *reading, struct buffer *findings, const char *format, ...)
{
	va_list arguments;

	buffer_line(findings, "%s:%zu: ", account_file_names[reading->file], reading->line);
	va_start(arguments, format);
	buffer_vprintf(findings, format, arguments);
	va_end(arguments);
	return -1;
}

static struct list split_fields(char *line)
{
	struct list fields = {0};

	for (char *field; (field = strsep(&line, ":")) != NULL;)
		list_add(&fields, text_trim(field));
	return fields;
}

static bool is_account_name(const char *name)
{
	return *name != '\0' && *name != '-' && strlen(name) <= LONGEST_NAME &&
	       text_is_made_of(name, "._-@$") && name[strspn(name, "0123456789")] != '\0';
}

static int check_name(const struct reading *reading, const char *name)
{
	if (is_account_name(name))
		return 0;
	return say(reading, reading->errors,
		   "\"%.40s\" is not a name: use letters, digits, '.', '_' and '-'", name);
}

static int read_id(const struct reading *reading, char **field, int64_t *id)
{
	if (!text_number(*field, id) || *id >= UINT32_MAX - 1)
		return say(reading, reading->errors,
			   "the id \"%.40s\" is not a number below 2^32 - 2", *field);
	free(*field);
	*field = string_format("%jd", (intmax_t)*id);
	return 0;
}

static int finish_user(const struct reading *reading, struct list *fields)
{
	size_t length = 0;
	int64_t gid;

	if (read_id(reading, &fields->items[PRIMARY_GID], &gid) < 0)
		return -1;
	if (gid < LOWEST_ID && gid != USERS_GID)
		return say(reading, reading->errors,
			   "the gid of %s is %jd, but it must be %d, or %d or more",
			   fields->items[NAME], (intmax_t)gid, USERS_GID, LOWEST_ID);
	if (*fields->items[HOME] != '/' ||
	    (*fields->items[SHELL] != '/' && *fields->items[SHELL] != '\0'))
		return say(reading, reading->errors,
			   "the home and the shell must be absolute paths");
	FOR_EACH(const char, field, fields)
		length += strlen(field) + 1;
	return length <= LONGEST_PASSWD_LINE
		       ? 0
		       : say(reading, reading->errors, "the line is longer than %d bytes",
			     LONGEST_PASSWD_LINE);
}

static int finish_group(const struct reading *reading, struct list *fields)
{
	AUTO_LIST struct list members = list_of(fields->items[MEMBERS], ", \t");

	FOR_EACH(const char, member, &members)
		if (check_name(reading, member) < 0)
			return -1;
	free(fields->items[MEMBERS]);
	fields->items[MEMBERS] = list_join(&members, ",");
	return 0;
}

/* Returns 1 for an entry that the image has already, as in a copy of a whole /etc/passwd. A group
 * with members is no such entry: glibc adds them to those of the image. */
static int compare_with_image(const struct reading *reading, const struct list *fields, int64_t id)
{
	const char *name = fields->items[NAME];
	const struct listed_account *same_name = accounts_find_name(reading->image, name);
	const struct listed_account *same_id = accounts_find_id(reading->image, id);
	bool has_members = reading->file == FILE_GROUP && *fields->items[MEMBERS] != '\0';

	if (same_name != NULL && same_name->id != id)
		return say(reading, reading->errors,
			   "the image has its own %s, with the id %jd, which would hide this one",
			   name, (intmax_t)same_name->id);
	if (same_name == NULL && same_id != NULL && id >= LOWEST_ID)
		say(reading, reading->warnings,
		    "the image's %s has the id %jd too, so that id shows as %s and not as %s",
		    same_id->name, (intmax_t)id, same_id->name, name);
	return same_name != NULL && !has_members;
}

static int check_unique(const struct reading *reading, const struct list *fields)
{
	const char *owner = dict_get(&reading->ids, fields->items[ID]);

	if (dict_get(&reading->names, fields->items[NAME]) != NULL)
		return say(reading, reading->errors, "%s is listed twice", fields->items[NAME]);
	if (owner != NULL)
		return say(reading, reading->errors, "%s has the same id as %s",
			   fields->items[NAME], owner);
	return 0;
}

static void read_line(struct reading *reading, char *line, struct accounts *accounts)
{
	AUTO_LIST struct list fields = split_fields(line);
	AUTO_FREE char *clean = NULL;
	char *name;
	int64_t id;

	if (fields.count != field_counts[reading->file]) {
		say(reading, reading->errors, "expected %s", layouts[reading->file]);
		return;
	}
	if (check_name(reading, fields.items[NAME]) < 0 ||
	    read_id(reading, &fields.items[ID], &id) < 0 ||
	    compare_with_image(reading, &fields, id) != 0 || check_unique(reading, &fields) < 0)
		return;
	if (id < LOWEST_ID) {
		say(reading, reading->errors,
		    "the id of %s is %jd, but ids below %d can only be given in the image",
		    fields.items[NAME], (intmax_t)id, LOWEST_ID);
		return;
	}
	if (fields.items[PASSWORD][strspn(fields.items[PASSWORD], "x*!")] != '\0') {
		say(reading, reading->errors,
		    "every user could read a password here; put x in its place, and use ssh keys");
		return;
	}
	if ((reading->file == FILE_PASSWD ? finish_user : finish_group)(reading, &fields) < 0)
		return;
	/* With an x, PAM would look for a shadow entry, and refuse the account for having none. */
	string_replace(&fields.items[PASSWORD], "*");
	clean = list_join(&fields, ":");
	buffer_printf(&accounts->text, "%s\n", clean);
	name = string_copy(fields.items[NAME]);
	*ARRAY_PUSH(accounts->items, accounts->count) = (struct listed_account){name, id};
	dict_put(&reading->names, name, name);
	dict_put(&reading->ids, fields.items[ID], name);
}

void accounts_parse(struct accounts *accounts, enum account_file file, const struct buffer *text,
		    const struct accounts *image, struct buffer *errors, struct buffer *warnings)
{
	struct reading reading = {file, .image = image, .errors = errors, .warnings = warnings};
	AUTO_BUFFER struct buffer copy = {0};

	if (strlen(buffer_text(text)) != text->length) {
		buffer_line(errors, "%s is not text; save it as UTF-8", account_file_names[file]);
		return;
	}
	buffer_copy(&copy, text);
	text_normalise(&copy);
	for (char *rest = copy.data, *line; (line = text_next_line(&rest)) != NULL;) {
		reading.line++;
		line = text_trim(line);
		if (*line != '\0' && *line != '#')
			read_line(&reading, line, accounts);
	}
	dict_free(&reading.names);
	dict_free(&reading.ids);
}

void accounts_list(struct accounts *accounts, const char *directory, enum account_file file)
{
	AUTO_BUFFER struct buffer text = {0};

	file_read_in(directory, account_file_names[file], &text);
	for (char *rest = text.data, *line; (line = text_next_line(&rest)) != NULL;) {
		AUTO_LIST struct list fields = split_fields(line);
		int64_t id;

		if (fields.count > ID && text_number(fields.items[ID], &id))
			*ARRAY_PUSH(accounts->items, accounts->count) = (struct listed_account){
				.name = string_copy(fields.items[NAME]), .id = id};
	}
}

const struct listed_account *accounts_find_name(const struct accounts *accounts, const char *name)
{
	for (size_t i = 0; accounts != NULL && i < accounts->count; i++)
		if (text_equal(accounts->items[i].name, name))
			return &accounts->items[i];
	return NULL;
}

const struct listed_account *accounts_find_id(const struct accounts *accounts, int64_t id)
{
	for (size_t i = 0; accounts != NULL && i < accounts->count; i++)
		if (accounts->items[i].id == id)
			return &accounts->items[i];
	return NULL;
}

void accounts_free(struct accounts *accounts)
{
	for (size_t i = 0; i < accounts->count; i++)
		free(accounts->items[i].name);
	free(accounts->items);
	buffer_free(&accounts->text);
	*accounts = (struct accounts){0};
}

/* What Slurm takes in silence, though it cannot be what the admin meant. */
#include <grp.h>
#include <string.h>
#include <strings.h>

#include "hook/check/review.h"
#include "hook/common/jwt.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static void check_option(const struct review *review, const struct key_options *row,
			 const struct list *known, const char *option)
{
	struct nearest nearest = {.typo = option};

	for (size_t i = 0; i < known->count; i++) {
		if (strcasecmp(option, known->items[i]) == 0)
			return;
		nearest_offer(&nearest, known->items[i]);
	}
	conf_say(keys_line(&review->next.conf, row->key), &review->hook->warnings,
		 "%s has no option %.80s", row->key, option);
	nearest_suggest(&nearest, &review->hook->warnings);
}

static void check_options(const struct review *review, const struct key_options *row)
{
	const char *value = keys_value(&review->next.conf, row->key);
	AUTO_LIST struct list given = {0};
	AUTO_LIST struct list known = {0};

	list_split(&given, value != NULL ? value : "", ", ");
	list_split(&known, row->names, " ");
	for (size_t i = 0; i < given.count; i++) {
		given.items[i][strcspn(given.items[i], "=")] = '\0';
		check_option(review, row, &known, given.items[i]);
	}
}

/* `asked` has the groups of earlier lines, as each look-up may go to a directory server. */
static void check_groups(const struct review *review, const struct conf_line *line,
			 struct list *asked)
{
	const char *value = conf_line_get(line, "AllowGroups");
	AUTO_LIST struct list groups = {0};

	list_split(&groups, value != NULL && strcasecmp(value, "ALL") != 0 ? value : "", ",");
	for (size_t i = 0; i < groups.count; i++) {
		const char *name = groups.items[i];

		if (!list_has(asked, name) && getgrnam(name) == NULL)
			conf_say(line, &review->hook->warnings,
				 "AllowGroups names %.80s, which is not a group here, so it admits "
				 "nobody",
				 name);
		list_add_once(asked, name);
	}
}

static void check_slurm_key(const struct review *review)
{
	AUTO_FREE char *key = path_join(review->next.directory, "slurm.key");
	AUTO_FREE char *keys = path_join(review->next.directory, "slurm.jwks");
	const struct conf *conf = &review->next.conf;

	if (text_same_word(path_name(keys_value(conf, "AuthType")), "slurm") && !file_exists(key) &&
	    !file_exists(keys))
		conf_say(keys_line(conf, "AuthType"), &review->hook->warnings,
			 "auth/slurm needs a slurm.key or a slurm.jwks beside slurm.conf, and "
			 "there is none");
}

void warnings_check(struct review *review)
{
	struct hook *hook = review->hook;
	const struct conf *conf = &review->next.conf;
	AUTO_LIST struct list asked = {0};

	if (!hook_is_role(hook, "controller"))
		return;
	for (const struct key_options *row = key_options; row->key != NULL; row++)
		check_options(review, row);
	/* At boot, sssd is not running yet. */
	for (size_t i = 0; (hook->offline || hook->current != NULL) && i < conf->count; i++)
		check_groups(review, &conf->lines[i], &asked);
	check_slurm_key(review);
	jwt_warn_of_key(hook, conf, LIVE_CONF_DIR);
}

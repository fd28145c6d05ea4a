/* passwd and group: what goes live reads again as itself, with no fault. */
#include "fuzz.h"

#include "hook/users/accounts.h"

static void fuzz(const struct buffer *input)
{
	for (enum account_file file = FILE_PASSWD; file <= FILE_GROUP; file++) {
		AUTO_ACCOUNTS struct accounts accounts = {0};
		AUTO_ACCOUNTS struct accounts again = {0};
		AUTO_BUFFER struct buffer errors = {0};

		accounts_parse(&accounts, file, input, NULL, NULL, NULL);
		accounts_parse(&again, file, &accounts.text, NULL, &errors, NULL);
		REQUIRE(errors.length == 0 && buffer_equal(&accounts.text, &again.text));
	}
}

/* The files of /config/users. */
#include "unit.h"

#include "hook/users/accounts.h"

static struct buffer errors, warnings;

static char *parsed(enum account_file file, const char *text)
{
	AUTO_ACCOUNTS struct accounts accounts = {0};
	AUTO_ACCOUNTS struct accounts image = {0};
	AUTO_BUFFER struct buffer given = {0};

	put("etc/passwd", "root:x:0:0::/root:/bin/sh\nubuntu:x:1000:1000::/home/ubuntu:/bin/sh\n");
	put("etc/group", "root:x:0:\nvideo:x:44:\nubuntu:x:1000:\n");
	buffer_free(&errors);
	buffer_free(&warnings);
	buffer_add(&given, text);
	accounts_list(&image, "etc", file);
	accounts_parse(&accounts, file, &given, &image, &errors, &warnings);
	return string_copy(buffer_text(&accounts.text));
}

static void assert_refused(enum account_file file, const char *text, const char *why)
{
	free(parsed(file, text));
	assert_string_equal(buffer_text(&errors), why);
}

static void a_file_as_people_save_it_reads_like_a_clean_one(void **state UNUSED)
{
	assert_owned(parsed(FILE_PASSWD,
			    "\xef\xbb\xbf# us\r\n\r\n a.b : x : 02000 : 100 : A, B : /h : \r\n"
			    "c::3000:3000::/h:/bin/sh"),
		     "a.b:*:2000:100:A, B:/h:\nc:*:3000:3000::/h:/bin/sh\n");
	assert_owned(parsed(FILE_GROUP, "lab:!:500: a , b,\t\n"), "lab:*:500:a,b\n");
	assert_string_equal(buffer_text(&errors), "");
}

static void the_images_own_entries_are_left_out_but_may_get_members(void **state UNUSED)
{
	assert_owned(parsed(FILE_PASSWD, "root:x:0:0::/root:/bin/bash\n"), "");
	assert_owned(parsed(FILE_GROUP, "video:x:44:\nubuntu:x:1000:ada\n"), "ubuntu:*:1000:ada\n");
	assert_string_equal(buffer_text(&errors), "");
	free(parsed(FILE_PASSWD, "ada:x:1000:1000::/h:/bin/sh\n"));
	assert_string_equal(buffer_text(&warnings),
			    "passwd:1: the image's ubuntu has the id 1000 too, so "
			    "that id shows as ubuntu and not as ada");
}

static void what_the_module_would_pass_over_is_refused(void **state UNUSED)
{
	assert_refused(
		FILE_GROUP, "video:x:44:ada\n",
		"group:1: the id of video is 44, but ids below 500 can only be given in the image");
	assert_refused(FILE_PASSWD, "a:x:2000:20::/h:\n",
		       "passwd:1: the gid of a is 20, but it must be 100, or 500 or more");
	assert_refused(FILE_PASSWD, "a:x:4294967295:2000::/h:\n",
		       "passwd:1: the id \"4294967295\" is not a number below 2^32 - 2");
	assert_refused(FILE_PASSWD, "a:x:2000:2000::home:\n",
		       "passwd:1: the home and the shell must be absolute paths");
}

static void every_fault_is_named(void **state UNUSED)
{
	assert_refused(FILE_GROUP, "a:x:600:\na:x:601:\n-b:x:602:\nc:x:603:x/y\nd\n",
		       "group:2: a is listed twice\n"
		       "group:3: \"-b\" is not a name: use letters, digits, '.', '_' and '-'\n"
		       "group:4: \"x/y\" is not a name: use letters, digits, '.', '_' and '-'\n"
		       "group:5: expected NAME:x:GID:MEMBERS");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_IN_SCRATCH(a_file_as_people_save_it_reads_like_a_clean_one),
		TEST_IN_SCRATCH(the_images_own_entries_are_left_out_but_may_get_members),
		TEST_IN_SCRATCH(what_the_module_would_pass_over_is_refused),
		TEST_IN_SCRATCH(every_fault_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Finds the image's Slurm, and links it to where slurm-init looks: the PATH, /etc/slurm and
 * SLURM_PLUGIN_LINK. */
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hook/common/slurm_tree.h"
#include "hook/setup/setup.h"
#include "hook/slurm/client/daemon_info.h"
#include "hook/slurm/conf/keys.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define CLIENT "bin/" SLURM_ADMIN_CLIENT
#define LIBRARY "libslurmfull"

enum { LDD_TIMEOUT_MS = 10000 };

/* The prefix of the client at this path, which the caller frees, or NULL. */
static char *prefix_of(const char *client)
{
	AUTO_FREE char *program = client != NULL ? realpath(client, NULL) : NULL;
	AUTO_FREE char *bin = program != NULL ? path_parent(program) : NULL;

	return bin != NULL ? path_parent(bin) : NULL;
}

static char *search_prefix(struct setup *setup)
{
	AUTO_FREE char *on_path = program_find(SLURM_ADMIN_CLIENT);
	AUTO_LIST struct list prefixes = {0};
	AUTO_FREE char *names = NULL;
	glob_t found = {0};

	if (on_path != NULL)
		return prefix_of(on_path);
	glob("/{opt,usr/local}/{*,*/*}/" CLIENT, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (file_exists(found.gl_pathv[i]))
			list_adopt(&prefixes, prefix_of(found.gl_pathv[i]));
	globfree(&found);
	list_sort_unique(&prefixes);
	names = list_join(&prefixes, " and ");
	if (prefixes.count > 1)
		buffer_line(&setup->errors, "Slurm is in %s; say which: slurm-init setup PREFIX",
			    names);
	return prefixes.count == 1 ? string_copy(names) : NULL;
}

static void link_programs(struct setup *setup, const char *folder)
{
	AUTO_FREE char *directory = path_join(setup->prefix, folder);
	AUTO_LIST struct list names = {0};

	directory_list(directory, &names);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *program = path_join(directory, name);
		AUTO_FREE char *link = string_format("/usr/local/%s/%s", folder, name);

		/* All of Slurm's programs begin so, and a prefix may have others. */
		if (*name == 's')
			setup_link(setup, link, program);
	}
}

/* The library that the client is linked with, which the caller frees, or NULL. */
static char *find_library(const char *prefix)
{
	AUTO_FREE char *client = path_join(prefix, CLIENT);
	AUTO_BUFFER struct buffer output = {0};
	AUTO_LIST struct list words = {0};

	child_run((const char *[]){"ldd", client, NULL}, NULL, LDD_TIMEOUT_MS, &output);
	list_split(&words, buffer_text(&output), " \t\n");
	FOR_EACH(const char, word, &words)
		if (*word == '/' && text_starts(path_name(word), LIBRARY))
			return string_copy(word);
	return NULL;
}

/* A directory such as /usr/local/etc has other programs' files, so each of Slurm's gets a link. */
static void link_config_files(struct setup *setup, const char *directory)
{
	AUTO_LIST struct list names =
		list_of("plugstack.conf topology.yaml namespace.yaml resources.yaml job_submit.lua "
			"cli_filter.lua burst_buffer.lua jobcomp.lua slurm.key slurm.jwks",
			" ");

	for (const struct key_section *section = key_sections; section->file != NULL; section++)
		list_add_once(&names, section->file);
	FOR_EACH(const char, name, &names) {
		AUTO_FREE char *link = path_join(directory, name);
		AUTO_FREE char *target = path_join(LIVE_CONF_DIR, name);

		setup_link(setup, link, target);
	}
}

static void link_config(struct setup *setup, const char *file)
{
	AUTO_FREE char *directory = path_parent(file);
	AUTO_LIST struct list names = {0};

	if (text_equal(directory, LIVE_CONF_DIR))
		return;
	printf("Slurm reads its config in %s, which now leads to " LIVE_CONF_DIR "\n", directory);
	directory_list(directory, &names);
	if (names.count == 0 || strstr(directory, "slurm") != NULL)
		setup_link(setup, directory, LIVE_CONF_DIR);
	else
		link_config_files(setup, directory);
}

/* The library has the paths that Slurm was configured with. */
static void link_directories(struct setup *setup)
{
	AUTO_FREE char *path = find_library(setup->prefix);
	void *library = path != NULL ? dlopen(path, RTLD_LAZY) : NULL;
	char **config =
		library != NULL ? (char **)dlsym(library, "default_slurm_config_file") : NULL;
	char **plugins = library != NULL ? (char **)dlsym(library, "default_plugin_path") : NULL;

	if (config == NULL || plugins == NULL) {
		buffer_line(&setup->lacks,
			    "a " LIBRARY
			    " that says where Slurm reads its config; unless that is " LIVE_CONF_DIR
			    ", link it there yourself");
		return;
	}
	link_config(setup, *config);
	setup_link(setup, SLURM_PLUGIN_LINK, *plugins);
}

void setup_slurm(struct setup *setup, const char *prefix)
{
	AUTO_FREE char *client = prefix != NULL ? path_join(prefix, CLIENT) : NULL;

	setup->prefix = prefix != NULL ? prefix_of(client) : search_prefix(setup);
	if (prefix != NULL && setup->prefix == NULL)
		buffer_line(&setup->errors, "there is no %s", client);
	if (setup->prefix == NULL)
		return;
	if (!text_equal(setup->prefix, "/usr") && !text_equal(setup->prefix, "/usr/local")) {
		printf("Slurm is in %s, and its programs now have links in /usr/local\n",
		       setup->prefix);
		link_programs(setup, "bin");
		link_programs(setup, "sbin");
	}
	link_directories(setup);
}

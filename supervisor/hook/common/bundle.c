/* The files that a configless controller sends a container. */
#include "hook/common/bundle.h"

#include <errno.h>
#include <limits.h>
#include <sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hook/common/hook.h"
#include "lib/base/files.h"
#include "lib/base/record.h"
#include "lib/base/text.h"

static const struct sent_file {
	const char *name;
	bool to_clients;
} sent_files[] = {
	{"acct_gather.conf", false}, {"cgroup.conf", false},	{"cli_filter.lua", true},
	{"gres.conf", false},	     {"helpers.conf", false},	{"job_container.conf", false},
	{"mpi.conf", false},	     {"namespace.yaml", false}, {"oci.conf", true},
	{"plugstack.conf", true},    {"scrun.lua", true},	{"topology.conf", true},
	{"topology.yaml", true},     {SLURM_CONF, true},
};

static const struct sent_file *find_sent(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(sent_files); i++)
		if (text_equal(name, sent_files[i].name))
			return &sent_files[i];
	return NULL;
}

bool bundle_is_secret(const char *name)
{
	return text_ends(name, ".key") || text_ends(name, ".jwks") || text_ends(name, "_key.pem") ||
	       text_equal(path_name(name), "slurmdbd.conf");
}

static void add_file(struct buffer *bundle, const char *directory, const char *name)
{
	AUTO_BUFFER struct buffer text = {0};

	if (file_read_in(directory, name, &text) < 0)
		return;
	record_put(bundle, "file", name);
	record_put(bundle, "text", buffer_text(&text));
}

/* Slurm also sends a Prolog or an Epilog whose path is relative. */
static void add_relative_hooks(struct buffer *bundle, const char *directory)
{
	AUTO_CONF struct conf conf = {0};
	AUTO_LIST struct list names = {0};

	conf_read(&conf, directory, SLURM_CONF, NULL);
	conf_get_all(&conf, "Prolog", &names);
	conf_get_all(&conf, "Epilog", &names);
	list_sort_unique(&names);
	FOR_EACH(const char, name, &names)
		if (text_is_name(name, NAME_MAX) && !bundle_is_secret(name) &&
		    find_sent(name) == NULL)
			add_file(bundle, directory, name);
}

void bundle_read(struct buffer *bundle, const char *directory, const char *role)
{
	bool compute = text_equal(role, "compute");

	if (compute)
		add_relative_hooks(bundle, directory);
	for (size_t i = 0; i < COUNT_OF(sent_files); i++)
		if (compute || (sent_files[i].to_clients && text_equal(role, "login")))
			add_file(bundle, directory, sent_files[i].name);
}

void bundle_extract(const struct buffer *record, struct buffer *bundle)
{
	AUTO_BUFFER struct buffer file = {0};

	for (size_t offset = 0; record_next_section(record, "file", &offset, &file);) {
		record_put(bundle, "file", record_get(&file, "file"));
		record_put(bundle, "text", record_text(&file, "text"));
	}
}

void bundle_for_clients(const struct buffer *bundle, struct buffer *part)
{
	AUTO_BUFFER struct buffer file = {0};

	for (size_t offset = 0; record_next_section(bundle, "file", &offset, &file);) {
		const struct sent_file *sent = find_sent(record_get(&file, "file"));

		if (sent != NULL && sent->to_clients)
			buffer_append(part, file.data, file.length);
	}
}

void bundle_digest(const struct buffer *bundle, char digest[DIGEST_SIZE])
{
	*digest = '\0';
	if (bundle->length > 0)
		SHA256Data((const uint8_t *)bundle->data, bundle->length, digest);
}

void bundle_read_conf(const struct buffer *bundle, struct conf *conf)
{
	AUTO_BUFFER struct buffer file = {0};

	for (size_t offset = 0; record_next_section(bundle, "file", &offset, &file);)
		if (text_equal(record_get(&file, "file"), SLURM_CONF))
			conf_append(conf, SLURM_CONF, 1, record_text(&file, "text"));
}

static int unpack_file(const struct buffer *file, const char *directory)
{
	const char *name = record_get(file, "file");
	AUTO_FREE char *path = path_join(directory, name);
	AUTO_FREE char *draft = string_format("%s/.draft.%d", directory, getpid());

	errno = EINVAL;
	if (!text_is_name(name, NAME_MAX) ||
	    file_write_text(draft, record_text(file, "text"),
			    find_sent(name) != NULL ? 0644 : 0755) < 0)
		return -1;
	return rename(draft, path);
}

int bundle_unpack(const struct buffer *bundle, const char *directory)
{
	AUTO_BUFFER struct buffer file = {0};
	AUTO_LIST struct list names = {0};

	if (directory_make(directory, 0755) < 0)
		return -1;
	for (size_t offset = 0; record_next_section(bundle, "file", &offset, &file);) {
		if (unpack_file(&file, directory) < 0)
			return -1;
		list_add(&names, record_get(&file, "file"));
	}
	for (size_t i = 0; i < COUNT_OF(sent_files); i++) {
		AUTO_FREE char *path = path_join(directory, sent_files[i].name);

		if (!list_has(&names, sent_files[i].name))
			unlink(path);
	}
	return 0;
}

void bundle_source_digest(const char *files, char digest[DIGEST_SIZE])
{
	AUTO_FREE char *real = realpath(files, NULL);
	AUTO_FREE char *sources = hook_sources(text_or(real, files), "slurm");
	AUTO_FILESET struct fileset set = {0};
	AUTO_LIST struct list names = {0};

	tree_list(sources, &names);
	FOR_EACH(const char, name, &names)
		if (!bundle_is_secret(name) && !text_equal(name, DIGEST_FILE))
			file_read_in(sources, name, &fileset_add(&set, name)->content);
	fileset_sort(&set);
	fileset_digest(&set, false, digest);
}

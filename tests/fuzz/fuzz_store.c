/* A stored generation: it unpacks nothing outside its directory, and can be stored again. */
#include "fuzz.h"

#include <unistd.h>

#include "lib/base/fileset.h"
#include "lib/stage/store.h"

#define SLOT "store/generations/role/watch"

static char name[] = "watch";
static const struct watch_spec base = {.entry.name = name};

/* Chance never finds a digest, so lines of "path content" are also packed with the right one. */
static void pack(const struct buffer *input, struct buffer *archive)
{
	AUTO_FILESET struct fileset set = {0};
	AUTO_LIST struct list lines = {0};
	char digest[DIGEST_SIZE];

	list_split(&lines, input->data, "\n");
	for (size_t i = 0; i < lines.count; i++) {
		char *content = lines.items[i];
		const char *path = strsep(&content, " "), *text = content != NULL ? content : "";

		buffer_add(&fileset_add(&set, path)->content, text);
		buffer_printf(archive, "%zu %zu %s\n%s\n", strlen(path), strlen(text), path, text);
	}
	fileset_digest(&set, false, digest);
	buffer_printf(archive, "sha256 %s\n", digest);
}

static void digest_of(const char *directory, char digest[DIGEST_SIZE])
{
	AUTO_FILESET struct fileset set = {0};

	REQUIRE(fileset_read(&set, directory) == 0);
	fileset_digest(&set, false, digest);
}

static void require_same_when_stored_again(void)
{
	AUTO_BUFFER struct buffer error = {0};
	char first[DIGEST_SIZE], second[DIGEST_SIZE];

	REQUIRE(store_save("role", &base, STORE_LATEST, "watch/1", &error) == 0);
	REQUIRE(store_load("role", base.entry.name, STORE_LATEST, "watch/2", &error) == 1);
	digest_of("watch/1", first);
	digest_of("watch/2", second);
	REQUIRE(strcmp(first, second) == 0);
}

static void load(const struct buffer *archive)
{
	AUTO_BUFFER struct buffer error = {0};
	AUTO_LIST struct list made = {0};
	bool taken;

	REQUIRE(tree_remove("watch") == 0);
	put(SLOT, archive->data, archive->length);
	taken = accepted(store_load("role", base.entry.name, STORE_LATEST, "watch/1", &error),
			 &error);
	directory_list("watch", &made);
	REQUIRE(made.count == 0 || (made.count == 1 && strcmp(made.items[0], "1") == 0));
	if (taken)
		require_same_when_stored_again();
}

static void fuzz(const struct buffer *input)
{
	AUTO_FREE char *here = get_current_dir_name();
	AUTO_FREE char *store = path_join(here, "store");
	AUTO_BUFFER struct buffer packed = {0};

	setenv("SLURM_INIT_STORE_DIR", store, 1);
	load(input);
	pack(input, &packed);
	load(&packed);
}

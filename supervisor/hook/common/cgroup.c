/* Finding this container's cgroup, and preparing it for slurmd. */
#include "hook/common/cgroup.h"

#include <errno.h>
#include <limits.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define LEAF "slurm-init.leaf"
#define SLICE "system.slice"

struct mount {
	char top[PATH_MAX]; /* the cgroup that appears at the mount point */
	char point[PATH_MAX];
	const char *options; /* in version 1, these name the controllers */
	bool unified;	     /* version 2 */
};

/* Parses a line of mountinfo, which `mount` then points into, if it is about cgroups:
 * "ID PARENT DEVICE TOP POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS" */
static bool parse_mount(const char *line, struct mount *mount)
{
	const char *tail = strstr(line, " - cgroup");

	if (tail == NULL ||
	    sscanf(line, "%*s %*s %*s %4095s %4095s", mount->top, mount->point) != 2)
		return false;
	mount->options = strrchr(line, ' ') + 1;
	mount->unified = text_starts(tail, " - cgroup2 ");
	return true;
}

static struct list read_items(const char *directory, const char *name, const char *separators)
{
	AUTO_FREE char *path = string_format("%s/%s", directory, name);
	AUTO_BUFFER struct buffer text = {0};

	file_read(path, &text);
	return list_of(text.data, separators);
}

/* The path of an "ID:CONTROLLERS:PATH" line, if the line is about the mount's hierarchy. */
static const char *path_in(const struct mount *mount, const char *line)
{
	const char *controllers = strchr(line, ':');
	const char *path = controllers != NULL ? strchr(++controllers, ':') : NULL;
	AUTO_LIST struct list options = list_of(mount->options, ",");
	AUTO_FREE char *first = NULL;

	if (path == NULL)
		return NULL;
	first = string_copy_part(controllers, strcspn(controllers, ",:"));
	return (mount->unified ? *first == '\0' : list_has(&options, first)) ? path + 1 : NULL;
}

/* Whether a path is that directory or below it. */
static bool is_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return text_starts(path, directory) && (path[length] == '\0' || path[length] == '/');
}

/* The directory of the cgroup that a file such as proc/1/cgroup names, which the caller frees.
 * NULL if that cgroup is not below the mount. */
static char *locate(const char *root, const struct mount *mount, const char *file)
{
	const char *top = strcmp(mount->top, "/") == 0 ? "" : mount->top;
	AUTO_LIST struct list lines = read_items(root, file, "\n");

	for (size_t i = 0; i < lines.count; i++) {
		const char *path = path_in(mount, lines.items[i]);

		/* A cgroup outside our namespace is shown as "/../name". */
		if (path == NULL || is_within(path, "/..") || !is_within(path, top))
			continue;
		path += strlen(top);
		return string_format("%s%s%s", root, mount->point,
				     strcmp(path, "/") == 0 ? "" : path);
	}
	return NULL;
}

void cgroup_list_ancestors(const char *root, struct list *directories)
{
	AUTO_LIST struct list lines = read_items(root, "proc/self/mountinfo", "\n");
	struct mount mount;

	for (size_t i = 0; i < lines.count; i++) {
		AUTO_FREE char *directory = parse_mount(lines.items[i], &mount)
						    ? locate(root, &mount, "proc/self/cgroup")
						    : NULL;

		while (directory != NULL && is_within(directory + strlen(root), mount.point)) {
			list_add(directories, directory);
			*strrchr(directory, '/') = '\0';
		}
	}
}

/* A process that enters the container, such as a probe, is briefly in the container's cgroup but
 * not yet in its PID namespace. No event marks the end of that, so the code below polls. */
enum { ATTEMPTS = 100, PAUSE_MS = 20 };

/* Whether the cgroup has processes from outside the container. cgroup.procs lists those as 0. The
 * host's root cgroup, which alone has no cgroup.type, always counts as shared. */
static bool is_shared(const char *directory)
{
	AUTO_FREE char *type = path_join(directory, "cgroup.type");

	if (!file_exists(type))
		return true;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		AUTO_LIST struct list pids = read_items(directory, "cgroup.procs", " \n");

		if (!list_has(&pids, "0"))
			return false;
		clock_sleep(PAUSE_MS);
	}
	return true;
}

static char *without_leaf(char *directory)
{
	if (directory != NULL && strcmp(path_name(directory), LEAF) == 0)
		*strrchr(directory, '/') = '\0';
	return directory;
}

/* slurmd puts its scope beside the cgroup of PID 1, so this process must be in that cgroup. */
static char *locate_own(const char *root, const struct mount *mount, struct buffer *error)
{
	AUTO_FREE char *self = without_leaf(locate(root, mount, "proc/self/cgroup"));
	char *own = without_leaf(locate(root, mount, "proc/1/cgroup"));

	if (self == NULL)
		buffer_line(error, "the cgroup mount is not of this container's cgroup namespace; "
				   "do not mount the host's over it");
	else if (own == NULL || strcmp(self, own) != 0)
		buffer_line(error, "PID 1 is not in this container's cgroup; give the container a "
				   "PID namespace of its own");
	else
		return own;
	free(own);
	return NULL;
}

/* The last mount at a point hides the others. slurmd refuses a host that has both versions. */
static char *find_directory(const char *root, const char *point, struct buffer *error)
{
	AUTO_FREE char *path = string_format("%s/proc/self/cgroup", root);
	AUTO_FREE char *first = file_read_line(path);
	AUTO_LIST struct list lines = read_items(root, "proc/self/mountinfo", "\n");
	struct mount mount;

	if (first != NULL && first[0] != '0') {
		buffer_line(error, "the host uses cgroup v1; boot it with cgroup v2 alone");
		return NULL;
	}
	for (size_t i = lines.count; i-- > 0;)
		if (parse_mount(lines.items[i], &mount) && mount.unified &&
		    strcmp(mount.point, point) == 0)
			return locate_own(root, &mount, error);
	buffer_line(error, "cgroup v2 is not mounted at %s in this container", point);
	return NULL;
}

int cgroup_find(struct cgroup *cgroup, const char *root, const char *point, struct buffer *error)
{
	cgroup->directory = find_directory(root, point, error);
	if (cgroup->directory == NULL)
		return -1;
	if (access(cgroup->directory, W_OK) < 0)
		return buffer_line(error,
				   "this container may not write to its cgroup (%m); run it as "
				   "root, and privileged or with %s writable",
				   point);
	if (is_shared(cgroup->directory))
		return buffer_line(error, "this container shares its cgroup with processes outside "
					  "it; have the engine give it one of its own");
	cgroup->controllers = read_items(cgroup->directory, "cgroup.controllers", " \n");
	return 0;
}

/* Enables all the controllers in one write. The kernel would accept cpu or cpuset alone in a cgroup
 * that still has processes, and would make that cgroup the root of a threaded tree. */
static int enable_controllers(const struct cgroup *cgroup, const char *directory)
{
	static const char *const wanted[] = {"cpuset", "cpu", "memory"};
	AUTO_BUFFER struct buffer request = {0};

	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (list_has(&cgroup->controllers, wanted[i]))
			buffer_printf(&request, "+%s ", wanted[i]);
	return file_send(directory, "cgroup.subtree_control", buffer_text(&request));
}

/* A cgroup can enable controllers for its children only while it has no processes. Processes may
 * fork while they are being moved, so this repeats. */
static int move_to_leaf(const struct cgroup *cgroup)
{
	AUTO_FREE char *leaf = path_join(cgroup->directory, LEAF);

	if (directory_make(leaf, 0755) < 0)
		return -1;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		AUTO_LIST struct list pids = read_items(cgroup->directory, "cgroup.procs", " \n");
		AUTO_LIST struct list left = {0};

		/* Errors are ignored, since a process may have exited. */
		FOR_EACH(const char, pid, &pids)
			if (strcmp(pid, "0") != 0)
				file_send(leaf, "cgroup.procs", pid);
		left = read_items(cgroup->directory, "cgroup.procs", " \n");
		if (left.count == 0 && enable_controllers(cgroup, cgroup->directory) == 0)
			return 0;
		if (left.count == 0 && errno != EBUSY)
			return -1;
		clock_sleep(PAUSE_MS);
	}
	errno = EBUSY;
	return -1;
}

/* If its scope is missing, slurmd asks systemd for it, or with IgnoreSystemd writes to every cgroup
 * from the mount point down. The scope's name starts with the node's name only if Slurm was built
 * for several slurmds on a host, so both forms are made. */
static int make_scopes(const struct cgroup *cgroup, const struct list *nodes)
{
	AUTO_FREE char *slice = path_join(cgroup->directory, SLICE);
	AUTO_FREE char *unnamed = path_join(slice, "slurmstepd.scope");

	if (directory_make(unnamed, 0755) < 0 || enable_controllers(cgroup, slice) < 0)
		return -1;
	FOR_EACH(const char, node, nodes) {
		AUTO_FREE char *scope = string_format("%s/%s_slurmstepd.scope", slice, node);

		if (strchr(node, '/') == NULL && directory_make(scope, 0755) < 0)
			return -1;
	}
	return 0;
}

int cgroup_delegate(const struct cgroup *cgroup, const struct list *nodes, struct buffer *error)
{
	if (move_to_leaf(cgroup) < 0)
		return buffer_line(error, "cannot move this container's processes to %s/%s: %m",
				   cgroup->directory, LEAF);
	if (make_scopes(cgroup, nodes) < 0)
		return buffer_line(error, "cannot make a cgroup for jobs in %s/%s: %m",
				   cgroup->directory, SLICE);
	return 0;
}

/* The answer depends on capabilities, seccomp and user namespaces, so load a trivial program to
 * find out. The program is never attached. */
bool cgroup_can_filter_devices(void)
{
	static const struct bpf_insn allow_all[] = {
		{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1},
		{.code = BPF_JMP | BPF_EXIT},
	};
	union bpf_attr request;
	AUTO_CLOSE int fd = -1;

	memset(&request, 0, sizeof(request));
	request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	request.insns = (uintptr_t)allow_all;
	request.insn_cnt = COUNT_OF(allow_all);
	request.license = (uintptr_t)"";
	fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
	return fd >= 0;
}

void cgroup_free(struct cgroup *cgroup)
{
	free(cgroup->directory);
	list_free(&cgroup->controllers);
	*cgroup = (struct cgroup){0};
}

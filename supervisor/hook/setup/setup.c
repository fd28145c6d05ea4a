/* `slurm-init setup`: the order of its steps, the directories, and the report. */
#include "hook/setup/setup.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hook/common/commands.h"
#include "hook/common/in_job.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"

#define LINKS "/run/config"
#define VOLUME "/var/lib/slurm"
/* The sssd.conf that slurm-init writes names the first. */
#define DEBIAN_AUTHORITIES "/etc/ssl/certs/ca-certificates.crt"
#define RED_HAT_AUTHORITIES "/etc/pki/tls/certs/ca-bundle.crt"

enum { RELEASE_TIMEOUT_MS = 30000 };

static const struct {
	const char *program, *purpose;
} wanted[] = {
	{"bash", "scripts with no #! line"},
	{"munged", "munge"},
	{"sackd", "auth/slurm and configless login containers"},
	{"slurmctld", "the role controller"},
	{"slurmd", "the role compute"},
	{"sshd", "the role login, and ssh to a node"},
	{"slurmdbd", "the role accounting"},
	{"slurmrestd", "the role rest"},
	{"sssd", "users from a directory"},
	{"sudo", "sudoGroups, and maintenance jobs from a controller that is not root"},
};

/* The links let a read-only root take new config. They lead to empty directories, which any uid may
 * replace, because neither dpkg nor crun can work through a link that leads nowhere. */
static void make_directories(struct setup *setup)
{
	AUTO_LIST struct list configs = list_of("munge slurm sssd", " ");
	const struct passwd *slurm = getpwnam("slurm");

	if (directory_make("/config", 0755) < 0 || directory_make(LINKS "/users", 0755) < 0 ||
	    chmod(LINKS, 0777) < 0 || directory_make(VOLUME, 0755) < 0 ||
	    (slurm != NULL && chown(VOLUME, slurm->pw_uid, slurm->pw_gid) < 0))
		buffer_line(&setup->errors, "cannot make /config, " LINKS " and " VOLUME ": %m");
	FOR_EACH(const char, name, &configs) {
		AUTO_FREE char *link = path_join("/etc", name);
		AUTO_FREE char *target = path_join(LINKS, name);

		directory_make(target, 0755);
		setup_link(setup, link, target);
	}
	if (!file_exists(DEBIAN_AUTHORITIES) && file_exists(RED_HAT_AUTHORITIES))
		setup_link(setup, DEBIAN_AUTHORITIES, RED_HAT_AUTHORITIES);
}

static void check_programs(struct setup *setup)
{
	AUTO_FREE char *hook = paths_installed(HOOK_PROGRAM);
	AUTO_BUFFER struct buffer output = {0};

	if (setup->prefix == NULL)
		buffer_line(
			&setup->lacks,
			"Slurm; if it is there but was not found, run: slurm-init setup PREFIX");
	else if (child_run((const char *[]){hook, "check-release", NULL}, NULL, RELEASE_TIMEOUT_MS,
			   &output) != 0)
		buffer_line(&setup->errors, "%s", buffer_text(&output));
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (!setup_has_program(wanted[i].program))
			buffer_line(&setup->lacks, "%s, for %s", wanted[i].program,
				    wanted[i].purpose);
}

int setup_command(char **argv)
{
	static struct setup setup;
	AUTO_FREE char *path = string_format("%s:" USUAL_PATH, text_or(getenv("PATH"), "/usr/bin"));
	AUTO_FREE char *control = path_join(paths_runtime(), "services");

	if (geteuid() != 0 || file_exists(control)) {
		log_error("setup is for building an image: run it as root, with no slurm-init "
			  "running");
		return EXIT_FAILURE;
	}
	umask(022);
	setenv("PATH", path, 1);
	setup_slurm(&setup, forward_parse(argv).operand);
	setup_accounts(&setup);
	make_directories(&setup);
	setup_name_service(&setup);
	setup_logins(&setup);
	check_programs(&setup);
	for (char *rest = setup.lacks.data, *line; (line = text_next_line(&rest)) != NULL;)
		printf("this image lacks %s\n", line);
	fflush(stdout);
	for (char *rest = setup.errors.data, *line; (line = text_next_line(&rest)) != NULL;)
		log_error("%s", line);
	return setup.errors.length > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

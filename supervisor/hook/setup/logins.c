/* The config of sshd, PAM and sudo. */
#include "hook/setup/setup.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/protocol/forward.h"

#define ADOPT_MODULE "{lib,lib64,lib/*-linux-*}/security/pam_slurm_adopt.so"

/* Debian has a file of defaults for each kind of rule, and Red Hat one for all. */
static void include_defaults(const char *kind, struct buffer *text)
{
	if (file_exists("/etc/pam.d/common-auth"))
		buffer_printf(text, "%s include common-%s\n", kind, kind);
	else
		buffer_printf(text, "%s include password-auth\n", kind);
}

static void write_access_rules(struct setup *setup, const char *hook)
{
	AUTO_FREE char *pattern =
		string_format("{%s,/usr,}/" ADOPT_MODULE, text_or(setup->prefix, "/usr/local"));
	AUTO_FREE char *adopt = setup_find(pattern);
	AUTO_BUFFER struct buffer text = {0};

	buffer_printf(&text,
		      "# A compute node admits only root and those with a job on it.\n"
		      "account requisite pam_exec.so quiet stdout %s admit-ssh\n",
		      hook);
	if (adopt != NULL)
		buffer_printf(
			&text,
			"# With PrologFlags=Contain, the session then becomes part of that job.\n"
			"account [success=1 default=ignore] pam_exec.so quiet %s skip-adoption\n"
			"account required %s action_no_jobs=ignore action_adopt_failure=deny\n",
			hook, adopt);
	else if (setup_has_program("slurmd"))
		buffer_line(&setup->lacks, "pam_slurm_adopt, to put an ssh session in its job");
	setup_write(setup, "/etc/pam.d/slurm-init-access", text.data, 0644);
}

static void write_pam_stack(struct setup *setup)
{
	AUTO_BUFFER struct buffer text = {0};

	include_defaults("auth", &text);
	buffer_add(&text, "account required pam_nologin.so\naccount include slurm-init-access\n");
	include_defaults("account", &text);
	buffer_add(&text, "# A container may not set its login uid.\n"
			  "session optional pam_loginuid.so\n"
			  "session optional pam_mkhomedir.so umask=0077\n");
	include_defaults("session", &text);
	buffer_add(&text, "session required pam_limits.so\n"
			  "session required pam_env.so\n"
			  "session optional pam_env.so envfile=/run/config/ssh/environment\n");
	include_defaults("password", &text);
	setup_write(setup, "/etc/pam.d/sshd", text.data, 0644);
}

static void write_sudo_rules(struct setup *setup, const char *hook)
{
	/* This gives the user slurm nothing new: slurmd already runs whatever that user asks. */
	AUTO_FREE char *rule =
		string_format("# For maintenance jobs from a controller that is not root.\n"
			      "slurm ALL=(root) NOPASSWD: %s maintenance job *\n",
			      hook);

	setup_link(setup, "/etc/sudoers.d/slurm-init", "/run/config/sudo/sudoers");
	if (setup_has_program("slurmd"))
		setup_write(setup, "/etc/sudoers.d/slurm-init-maintenance", rule, 0440);
}

void setup_logins(struct setup *setup)
{
	AUTO_FREE char *hook = paths_installed(HOOK_PROGRAM);

	if (setup_has_program("sudo"))
		write_sudo_rules(setup, hook);
	if (!setup_has_program("sshd"))
		return;
	setup_write(
		setup, "/etc/ssh/sshd_config",
		"# slurm-init writes sshd's config from /config/ssh and the sshdConfig setting.\n"
		"Include /run/config/ssh/main_config\n",
		0644);
	write_access_rules(setup, hook);
	write_pam_stack(setup);
}

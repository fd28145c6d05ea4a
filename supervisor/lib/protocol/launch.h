/* What the init and the launcher tell each other. Both work in the service's directory. */
#pragma once

#include <signal.h>
#include <stdint.h>

#include "lib/base/record.h"

#define LAUNCH_FILE "launch" /* a record */
#define LAUNCH_SCRIPT "script"
#define LAUNCH_OUTPUT "output" /* a FIFO that the init reads */
/* The run's process group, or 0. It is written in place, so that a full disk cannot lose it. */
#define LAUNCH_GROUP "group"
/* A line that says why the service cannot do its work. The container is not ready while it exists.
 * The launcher or the service writes it, and each run begins without one. */
#define LAUNCH_TROUBLE "trouble"
/* A line for the service's status. */
#define LAUNCH_NOTE "note"
/* The probes of a service have its main process in this variable. */
#define LAUNCH_MAIN_PID "MAINPID"
/* They have in this one for how many seconds it has owed the answer to a reload, if it does. */
#define LAUNCH_RELOADING "SLURM_INIT_RELOADING"
#define LAUNCH_READY_FD 3

/* Queued with the signal to reload with as its value. REPORT_RELOADED or _REFUSED answers it. */
#define LAUNCH_RELOAD_SIGNAL SIGRTMIN

/* A `before` command or a service that exits with this (EX_CONFIG) will not be cured by a retry. */
enum { LAUNCH_EXIT_PERMANENT = 78 };
/* A service that refuses its config with this may take it later, so the change is held. */
enum { LAUNCH_EXIT_NOT_NOW = 95 };

/* A run shorter than this, once ready, counts towards a crash loop. */
enum { LAUNCH_STABLE_MS = 10000 };

/* The launcher's reports travel with s6's events, so the init sees both in their true order. */
enum report_kind {
	REPORT_MAIN = 'm',     /* the daemon's pid, the launcher's pid */
	REPORT_ENDED = 'e',    /* an enum ending, the wait() status */
	REPORT_RELOADED = 'r', /* 1 if the init had asked for it */
	REPORT_REFUSED =
		'f', /* 1 if the init had asked for the reload; the exit code that refused */
};

enum ending {
	ENDING_UNKNOWN, /* the launcher itself was killed */
	ENDING_EXITED,
	ENDING_ASKED,
	ENDING_ASKED_AND_KILLED,
	ENDING_TOO_SLOW,
	ENDING_UNRESPONSIVE,
};

/* s6's directories, FIFOs and status file. No other file knows their layout. */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"

enum s6_event_kind {
	S6_SUPERVISED = 's',
	S6_UP = 'u',
	S6_READY = 'U',
	S6_HELD = 'O', /* `finish` told s6 not to respawn; S6_DOWN follows */
	S6_DOWN = 'D',
};

/* An s6_event_kind, or a report_kind of the launcher's with its numbers. */
struct s6_event {
	bool is_report;
	char kind;
	int first, second;
};

/* The exit code with which `finish` leaves the next start to the init. */
enum { S6_FINISH_HOLD = 125 };

/* Starts s6-svscan on the directory, with its messages going to output_fd. Returns its pid. */
pid_t s6_scanner_start(const char *scan_directory, int output_fd);
/* Has it look for new and removed directories. Returns -1 while it is not listening yet. */
int s6_scanner_rescan(const char *scan_directory);

/* Lays out a service that starts down. Returns the event FIFO, which the caller owns, or -1. */
int s6_service_create(const char *directory, const char *launcher);
/* These return -1 when no s6-supervise is listening. */
int s6_service_up(const char *directory);
int s6_service_down(const char *directory);
int s6_service_dismiss(const char *directory); /* down, and the supervisor exits */
bool s6_service_wants_up(const char *directory);

/* Takes the first whole event off the bytes read from the FIFO. */
bool s6_event_next(struct buffer *pending, struct s6_event *event);
/* For the launcher, in its service's directory. */
void s6_event_report(char kind, int first, int second);

/* The init's status in Prometheus's text format. */
#pragma once

#include "lib/base/buffer.h"

#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Adds the metrics for the text of `slurm-init status --json`. Returns -1 for other text. */
int exposition_write(const char *status_text, struct buffer *out);

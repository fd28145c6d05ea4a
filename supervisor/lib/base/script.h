/* Running a script through its interpreter, so that it needs no execute bit and no exec mount. */
#pragma once

#include "lib/base/list.h"

/* Adds the interpreter that the text's first line names, and its argument, to argv. A script
 * that names none gets bash. */
void script_interpreter(const char *text, struct list *argv);
/* The shell that argv from script_interpreter() runs, or NULL if it is another language. */
const char *script_shell(const struct list *argv);
/* Whether the interpreter in argv from script_interpreter() is installed. */
bool script_can_run(const struct list *argv);

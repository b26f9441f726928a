/* Help texts, made from the tables of commands and options. */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

/* `title` is what the user types after "afar": "report", "sched latency". */
void help_describe(const struct command *command, const char *title, struct buffer *out);

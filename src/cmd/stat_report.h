#pragma once

#include "cli/command.h"
#include "events/counting.h"

extern const struct command stat_report_command;

/* For OPTION_CALL over a const char *: the -x of `stat`. */
struct error *parse_separator_option(void *field, const char *value);
/* `splits` has a flag for each enum count_split. `*chosen` must start as SPLIT_NONE. */
struct error *split_of_flags(const bool *splits, enum count_split *chosen);

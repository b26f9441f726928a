/* `afar report` as `afar mem report`. */
#pragma once

#include "cli/options.h"

enum {
	LOADS = 1,
	STORES = 2
};

/* For OPTION_CALL, over an unsigned that gets those bits. */
struct error *parse_access_kinds(void *field, const char *value);

extern const struct command mem_report_command;

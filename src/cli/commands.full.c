#include "cli/commands.h"

const bool is_full_build = true;

const struct command *const built_commands[] = {
#define COMMAND(identifier) &identifier##_command,
#define FULL_COMMAND(identifier, name) COMMAND(identifier)
#include "cli/command_list.h"
	NULL
};

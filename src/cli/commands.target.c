#include "cli/commands.h"

const bool is_full_build = false;

const struct command *const built_commands[] = {
#define COMMAND(identifier) &identifier##_command,
#define FULL_COMMAND(identifier, name)
#include "cli/command_list.h"
	NULL
};

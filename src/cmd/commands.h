/* The program's commands. To add one, add a line to command_list.h. */
#pragma once

#include "base/built_with.h"
#include "cli/options.h"

#define COMMAND(identifier) extern const struct command identifier##_command;
#include "cmd/command_list.h"
#undef COMMAND

/* afar itself: the options before a command's name, with the commands as its subcommands. */
const struct command *program_command(void);

/* Finds the command, runs it, prints its error, and gives the exit status. */
int program_main(int argc, char **argv);

/* Its error tells a typo from a command that only perf or another build has. */
struct error *program_find_command(const char *name, const struct command **command);

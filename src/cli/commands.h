/* The program's commands. To add one, add a line to command_list.h. */
#pragma once

#include "cli/options.h"

#define COMMAND(identifier) extern const struct command identifier##_command;
#define FULL_COMMAND(identifier, name) COMMAND(identifier)
#include "cli/command_list.h"
#undef COMMAND
#undef FULL_COMMAND

/* These two come from commands.full.c or commands.target.c. The array ends with NULL. */
extern const struct command *const built_commands[];
extern const bool is_full_build;

/* afar itself: the options before a command's name, with the commands as its subcommands. */
extern const struct command program_command;

/* A subcommand of `parent`. The error tells a typo from a command that is not in this build. */
struct error *command_find(const struct command *parent, const char *name,
			   const struct command **command);

/*
 * The `run` of a command that has subcommands. As in perf, the parent's options may come before
 * the subcommand's name; they are passed on to it, and here only parsed into `scratch`.
 */
struct error *command_run_subcommand(const struct command *parent, void *scratch, int argc,
				     char **argv, int *status);

/* Parsing a command line by the tables of a command. */
#pragma once

#include "cli/command.h"

/*
 * Fills in `settings` and appends the other words to `operands`, or refuses them if that is NULL.
 * For -h and --help it prints the help and exits.
 */
struct error *options_parse(const struct command *command, int argc, char **argv, void *settings,
			    string_list *operands);

/* Sees each option as it was given, and says whether it is to be stored. `value` may be NULL. */
struct option_sieve {
	bool (*keeps)(void *context, const struct option *option, const char *spelling,
		      const char *value);
	void *context;
};

struct error *options_parse_some(const struct command *command, int argc, char **argv,
				 void *settings, string_list *operands, struct option_sieve sieve);

/* A subcommand of `parent`. The error suggests the nearest name. */
struct error *command_find(const struct command *parent, const char *name,
			   const struct command **command);

/*
 * The `run` of a command that has subcommands. As in perf, the parent's options may come before
 * the subcommand's name; they are passed on to it, and here only parsed into `scratch`.
 */
struct error *command_run_subcommand(const struct command *parent, void *scratch, int argc,
				     char **argv, int *status);

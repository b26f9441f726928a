/* Running a command on the board that --host or --via names. Only the full build has this. */
#pragma once

#include "base/built_with.h"
#include "cli/defaults.h"
#include "cli/remote_options.h"
#include "remote/desk/board.h"

/* Zeroed until it is asked for. */
struct remote {
	struct board_options options;
	struct board board;
	struct warnings warnings;
	struct config config;
	struct arena arena;
	bool is_quiet;
	int end_signal;
};

bool remote_find_address(const struct command *command, int argc, char **argv,
			 struct board_address *address);

/* A macro, so that a board build drops what depends on it even without optimisation. */
#define remote_is_asked(...) (BUILT_WITH(remote) && remote_find_address(__VA_ARGS__))

bool is_remote_option(const struct option *option);
/* For a struct option_sieve that stores all but those. */
bool remote_keeps_other_options(void *context, const struct option *option, const char *spelling,
				const char *value);
/* As options_parse(), but leaves each OPTION_CALL, such as -e, for the board to judge. */
struct error *remote_parse(const struct command *command, int argc, char **argv, void *settings,
			   string_list *operands);

/* Has sampled files fetched, unless `profile`, with the user's defaults added, leads to them. */
struct error *remote_want_files(struct remote *remote, struct profile_options *profile);
/* Appends the command's name and the user's words. */
void remote_add_words(struct remote *remote, const struct command *command, int argc, char **argv,
		      string_list *words);
struct error *remote_connect(struct remote *remote);
struct error *remote_run_job(struct remote *remote, struct board_job *job, int *status);
/* The last three in one, for a command that the board runs as it was typed. */
struct error *remote_run(struct remote *remote, const struct command *command, int argc,
			 char **argv, struct board_job job, int *status);
/* Frees all. If a signal has ended the board's command, it ends this one too. */
struct error *remote_end(struct remote *remote, struct error *error);

/* Man pages and shell completion, made from the tables of commands and options. */
#pragma once

#include "base/buffer.h"
#include "cmd/commands.h"

#define for_each_subcommand(each, parent) \
	for (const struct command *const *each = (parent)->subcommands; (each) && *(each); (each)++)

/* `command` is afar itself or one of its commands. Subcommands are on their command's page. */
void manual_page(const struct command *command, struct buffer *out);
void bash_completion(struct buffer *out);
void zsh_completion(struct buffer *out);

/* The options that work: those that only perf has are left out. The caller frees the list. */
option_list working_options(const struct command *command);

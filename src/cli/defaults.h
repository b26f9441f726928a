/* The user's defaults, from /etc/perfconfig and ~/.perfconfig, and what each key stands for. */
#pragma once

#include "base/config.h"
#include "cli/options.h"
#include "profile/profile.h"

#define SYSTEM_CONFIG "/etc/perfconfig"

/* $PERF_CONFIG, else ~/.perfconfig, for the caller to free. NULL if there is no HOME. */
char *defaults_user_path(void);
/* A missing file adds nothing, and neither does one that belongs to another user than root. */
struct error *defaults_read_file(struct config *config, const char *path);
/* The system's file, then the user's. With $PERF_CONFIG, that file alone. */
struct error *defaults_read(struct config *config);

bool defaults_know_key(const char *key);
/* The value with "~/" expanded, which lives with `config`; NULL if it is unset or empty. */
const char *defaults_path(struct config *config, const char *key);
/* Appends the flags that stand for the command's keys. They go before the user's, which so win. */
struct error *defaults_as_flags(struct config *config, const struct command *command,
				string_list *flags);
/* If `error` is about a flag that a key stood for and `argv` lacks, names that key's line. */
struct error *defaults_blame(struct error *error, const struct config *config,
			     const struct command *command, char **argv);
/* Fills in what the flags left open. An archive's own kernel symbols go before the defaults. */
struct error *defaults_for_reading(struct config *config, bool is_archive,
				   struct profile_options *options);

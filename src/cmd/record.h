/* `afar record`, for the commands that record a set of events of their own. */
#pragma once

#include "cmd/record_settings.h"

#define DEFAULT_OUTPUT "perf.data"

/* Changes the settings once the user's options are in them. */
typedef struct error *record_preparer(struct record_settings *settings);

/* The `run` of a command with record's options. Frees what `settings` come to hold. */
struct error *record_as(const struct command *command, struct record_settings *settings,
			record_preparer *prepare, int argc, char **argv, int *status);

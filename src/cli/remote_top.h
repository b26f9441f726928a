/* top on a board: the board records to a pipe, and the desk does all else. */
#pragma once

#include "cli/remote.h"
#include "record/live/live_source.h"

struct remote_top;

/* NULL without --host and --via. */
struct remote_top *remote_top_if_asked(const struct command *command, int argc, char **argv);
/* Takes NULL. */
void remote_top_free(struct remote_top *top);

/* As options_parse(), and keeps what says how to sample for the board. */
struct error *remote_top_parse(struct remote_top *top, const struct command *command, int argc,
			       char **argv, void *settings);
/* Gives `live` its feed. Call it before holding signals, since the user may need the keyboard. */
struct error *remote_top_connect(struct remote_top *top, struct live_options *live);

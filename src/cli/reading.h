/* What all commands that read a recording share: options, opening, progress, pager and warnings. */
#pragma once

#include "cli/options.h"
#include "profile/profile.h"

struct reading_settings {
	const char *input; /* default: standard input if that is a pipe, else perf.data */
	bool force, quiet;
	unsigned verbose;
	struct profile_options profile;
};

/* For OPTION_GROUP, both over a struct reading_settings. */
extern const struct option reading_options[]; /* -i -f -v -j, where files are, demangling */
extern const struct option filter_options[];  /* --comms --dsos --symbols --pid --tid -C --time */

struct reading {
	struct profile *profile;
	struct notes notes;
	struct progress *progress;
};

struct error *reading_open(struct reading *reading, const struct reading_settings *settings);
/* Ends the pager, prints the notes on standard error, and frees. Fit for CLEANUP on a zeroed one.
 */
void reading_close(struct reading *reading);

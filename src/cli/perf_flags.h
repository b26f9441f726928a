/* Small groups of perf's options that report, script, top and annotate share. */
#pragma once

#include "cli/command.h"

/* --switch-on, --switch-off and --show-on-off-events, over a struct event_switch_options. */
extern const struct option event_switch_option_group[];
/* Those that choose among perf's ways to find names, lines and stacks. They store nothing. */
extern const struct option naming_tuning_options[];
/* Those that tune how perf top gets its records. They store nothing. */
extern const struct option live_tuning_options[];

/* The error for an option whose code only the full build has. */
struct error *needs_full_build(const char *flag) MUST_CHECK;

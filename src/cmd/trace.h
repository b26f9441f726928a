/* The parts of `afar trace`. A board has only `trace record`. */
#pragma once

#include "cli/options.h"

extern const struct command trace_command, trace_record_command;

/* For OPTION_CALL: "all", "maj" or "min", into an unsigned of FAULTS_*. */
struct error *parse_faults_option(void *field, const char *value);

/* Those of `trace` itself, which shows a recording or what happens now. */
extern const struct option trace_view_options[];
struct error *trace_view_run(int argc, char **argv, int *status);

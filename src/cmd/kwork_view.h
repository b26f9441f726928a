/* The parts of `afar kwork` that read a recording. */
#pragma once

#include "cli/options.h"

extern const struct command kwork_report_command, kwork_latency_command, kwork_timehist_command;

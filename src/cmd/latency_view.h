/* The part of `afar latency` that reads a recording. */
#pragma once

#include "cli/options.h"

extern const struct command latency_report_command;

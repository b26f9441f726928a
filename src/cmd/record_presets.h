/* `afar record` under other names, with the events that an analysis needs. */
#pragma once

#include "cli/options.h"

extern const struct command sched_record_command, timechart_record_command, lock_record_command;

/* `afar record` under other names, with the events that an analysis needs. */
#pragma once

#include "cmd/record_settings.h"

extern const struct command sched_record_command, timechart_record_command, lock_record_command;

/* Selects the tracepoint, unless this kernel lacks it; then `*count` is not raised. */
struct error *preset_add_if_present(struct record_settings *settings, const char *system,
				    const char *name, const char *terms, unsigned *count);
/* Switches, wake-ups and migrations. */
struct error *preset_add_scheduler(struct record_settings *settings);
/* Tasks that were named take the place of the whole machine. */
void preset_settle_target(struct record_settings *settings);

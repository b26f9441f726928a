/* The commands below `afar kvm`. The last three are in the files of the commands that they vary. */
#pragma once

#include "cli/command.h"
#include "events/event_list.h"

extern const struct command kvm_record_command, kvm_stat_record_command, kvm_stat_report_command,
	kvm_stat_live_command;
extern const struct command kvm_report_command, kvm_top_command, kvm_buildid_list_command;

/* Adds the tracepoints that `kvm stat` reads. */
struct error *kvm_add_exit_events(struct event_list *event_list);

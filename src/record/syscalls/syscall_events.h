/* The events that profile/syscalls/tracker.h reads. */
#pragma once

#include "events/event_list.h"
#include "record/syscalls/call_choice.h"
#include "record/syscalls/path_probe.h"

/* Starts the name of a syscalls:sys_enter_* that is recorded only for its paths. */
#define PATH_EVENT_PREFIX "paths_of_"

#define NO_PATHS_WARNING \
	"paths are not recorded: they need root and CONFIG_KPROBE_EVENTS, or else Linux 6.19"

/* Zeroed, it asks for all calls with their paths. */
struct syscall_events {
	struct call_choice choice;
	bool no_paths;

	bool has_paths; /* whether this kernel could give them */
	struct path_probe probe;
};

/* Only a call's return gets a stack. It may fork, so call it before starting threads. */
struct error *syscall_events_add(struct syscall_events *events, struct event_list *event_list);
/* Close the counters first. */
void syscall_events_free(struct syscall_events *events);

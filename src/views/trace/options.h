/* What `trace` shows. */
#pragma once

#include "record/syscalls/call_choice.h"

enum {
	FAULTS_MAJOR = 1 << 0,
	FAULTS_MINOR = 1 << 1
};

struct trace_options {
	struct call_choice calls;
	bool no_calls;
	const string_list *events; /* patterns for the other events; NULL for all */
	unsigned faults;           /* FAULTS_*; 0 for those that `events` leaves */
	const char *switch_on, *switch_off;
	bool shows_switches;
	s32 own_pids[2]; /* of a live trace's processes, which are left out; else 0 */
	u64 longer_than; /* in nanoseconds; 0 for any duration, and for none */
	bool only_failures;
	u64 most_lines; /* 0 for no limit */

	bool lists, summarises;
	bool expects_paths; /* and so warns if there are none */
	bool full_time, shows_cpu, no_names, no_threads, uses_print_format, kernel_stacks;
	unsigned min_stack, max_stack;
	bool by_error, runtimes, one_summary;
	unsigned most_rows;
};

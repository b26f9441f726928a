/* What the options of `afar script` say. */
#pragma once

#include "views/script/field.h"

/* The records other than samples to show. */
struct shown_records {
	bool task, mmap, switches, lost, round, namespaces, cgroup, bpf, text_poke;
};

struct script_options {
	field_request fields;
	struct shown_records show;
	bool hide_call_graph, no_inline;
	unsigned max_stack;
	unsigned max_blocks;        /* of brstackinsn; 0 for all */
	string_list source_folders; /* for srccode */
	const char *stop_symbols;   /* with commas; a call chain ends at any of them. May be NULL */
	bool full_source_path, show_kernel_path;
	bool nanoseconds, relative_time, delta_time;
	bool narrow;         /* perf's -L: a shorter task name and CPU */
	bool file_per_event; /* write to RECORDING.EVENT.dump */
};

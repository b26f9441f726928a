/* `afar script`: every sample of a recording as text, in perf's layout. */
#pragma once

#include "profile/profile.h"
#include "text/text_writer.h"
#include "views/script/field_request.h"

/* The records other than samples to show. */
struct shown_records {
	bool task, mmap, switches, lost, round, namespaces, cgroup, bpf, text_poke;
};

struct script_options {
	field_request fields;
	struct shown_records show;
	bool hide_call_graph, no_inline;
	unsigned max_stack;
	const char *stop_symbols; /* with commas; a call chain ends at any of them. May be NULL */
	bool full_source_path, show_kernel_path;
	bool nanoseconds, relative_time, delta_time;
	bool narrow;         /* perf's -L: a shorter task name and CPU */
	bool file_per_event; /* write to RECORDING.EVENT.dump */
};

struct script_output {
	text_writer *write;
	int file; /* where `write` leads, if it may be written directly; else -1 */
};

/* Reads the whole recording. */
struct error *script_print(struct profile *profile, const struct script_options *options,
			   struct script_output output);

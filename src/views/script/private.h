/* What the parts of script share. */
#pragma once

#include "text/time_text.h"
#include "views/script/frames.h"

/* How the samples of one event are printed. */
struct event_columns {
	u32 fields;
	bool as_chain;
	struct buffer name_column;
	struct frame_style *frames;       /* NULL without FIELD_IP */
	const struct trace_format *trace; /* NULL without FIELD_TRACE */
};

/* What depends on all that was printed before. A pass that needs any of it is sequential. */
struct previous_times {
	u64 reference_time; /* that --reltime or --deltatime count from */
	bool has_reference_time;
	size_t data_source_width;
	struct map cgroup_paths; /* by id */
	struct arena arena;
};

struct script {
	struct profile *profile;
	const struct script_options *options;
	struct event_columns *formats; /* by event */
	struct wall_clock clock;       /* with FIELD_TIME_OF_DAY */
	struct previous_times history;
};

#define TASK_COLUMN_COUNT 256

/* The private state of one thread. */
struct printer {
	struct script *script;
	struct batch *batch;
	struct spliced_text out;

	/* The name and ids of recent tasks, by tid. */
	struct task_column {
		const char *comm;
		s32 pid, tid;
		u32 layout;
		struct buffer text;
	} task_columns[TASK_COLUMN_COUNT];

	struct calendar_cache calendar;
};

/* The task, CPU and time with which the line of a sample or another record starts. */
void print_heading(struct printer *printer, const struct event_columns *format,
		   const struct sample *sample);

/* The fields that come straight from a sample's record, before its ip and after it. */
#define EARLY_DETAILS                                                                   \
	(FIELD_ADDRESS | FIELD_DATA_SOURCE | FIELD_WEIGHT | FIELD_INSTRUCTION_LATENCY | \
	 FIELD_RETIRE_LATENCY | FIELD_CGROUP)
#define BRANCH_DETAILS (FIELD_BRANCHES | FIELD_BRANCH_SYMBOLS | FIELD_BRANCH_OFFSETS)
#define LATE_DETAILS                                                                            \
	(FIELD_INTERRUPT_REGISTERS | FIELD_USER_REGISTERS | BRANCH_DETAILS | FIELD_BPF_OUTPUT | \
	 FIELD_PHYSICAL_ADDRESS | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE)

void print_early_details(struct printer *printer, u32 fields, const struct sample *sample);
void print_late_details(struct printer *printer, u32 fields, const struct sample *sample);
/* Takes note of a CGROUP record. */
void remember_cgroup(struct script *script, const struct sample *sample);

/* What the parts of script share. */
#pragma once

#include "text/time_text.h"
#include "views/script/frames.h"
#include "views/script/trace_cache.h"

/* How the samples of one event are printed. */
struct event_columns {
	const struct event *event;
	field_list fields;
	field_list printed;   /* those whose printers are called */
	size_t heading_count; /* how many of these have `is_heading` */
	unsigned shows;       /* SHOW_* */
	bool has_stacks;      /* it recorded call chains, and they are not hidden */
	bool as_chain;        /* it prints them */
	struct buffer name_column;
	struct frame_style *frames;
	const struct trace_format *trace; /* NULL if the recording lacks it */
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
	struct event_columns *columns; /* by event */
	VEC(struct frame_style *) styles;
	struct pass pass;
	int name_width; /* of the widest event */
	struct wall_clock clock;
	struct previous_times history;
	struct source_code *source_code; /* or NULL */
};

#define TASK_COLUMN_COUNT 256

/* The private state of one thread. */
struct printer {
	struct script *script;
	struct batch *batch;
	struct spliced_text out;
	const struct event_columns *columns; /* of the sample being printed */
	const struct script_field *field;    /* being printed */
	struct sample_fields values;         /* see decoded_fields() */
	const struct sample *decoded;        /* whose values they are */

	/* The name and ids of recent tasks, by tid. */
	struct task_column {
		const char *comm;
		s32 pid, tid;
		unsigned layout;
		struct buffer text;
	} task_columns[TASK_COLUMN_COUNT];

	struct calendar_cache calendar;
	struct trace_cache *traces; /* or NULL */
};

/* heading.c: the fields with which the line of a sample or another record starts. */
field_printer print_task, print_cpu, print_misc, print_time_of_day, print_time;
/* details.c: the fields that are lists. */
field_printer print_interrupt_registers, print_user_registers, print_branches, print_bpf_output;

/* instructions.c: the fields that show machine code. */
field_printer print_flags, print_instruction_length, print_sampled_instruction,
	print_branch_instructions;
struct error *prepare_branch_instructions(struct script *script, struct event_columns *columns);

/* source_code.c */
field_printer print_source_code;
struct error *prepare_source_code(struct script *script, struct event_columns *columns);
void source_code_free(struct source_code *code);

/* The fields that few recordings have, decoded once for each sample. */
const struct sample_fields *decoded_fields(struct printer *printer, const struct sample *sample);

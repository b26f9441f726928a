/* How the values of a sort key are compared and shown. Keys with like values share a format. */
#pragma once

#include "stacks/stack_table.h"

/* What a format prints. */
struct row_cell {
	u64 samples;                     /* of the row */
	const struct map *process_names; /* by pid */
	bool verbose, nanoseconds;
	const struct frame_key *frame; /* if the format has facets */
	union stack_label value;       /* if it has none */
};

enum cell_alignment {
	CELL_LEFT,
	CELL_RAGGED, /* to the left, and not padded at the end of a line */
	CELL_RIGHT,
};

struct key_format {
	void (*print)(const struct row_cell *cell, struct buffer *out); /* at its natural width */
	enum cell_alignment alignment : 8;
	enum label_kind label : 8;
	u8 least_width;
	unsigned facets; /* if it has any, the values are frame keys and `label` is unused */
	union {
		/* Of two values that differ. NULL puts the smaller number first. */
		int (*compare)(union stack_label left, union stack_label right);
		int (*compare_frames)(const struct frame_key *left, const struct frame_key *right);
	};
};

/* Of sums */
extern const struct key_format as_share, as_total;
/* Of frame keys */
extern const struct key_format as_dso, as_branch_dso, as_function, as_branch_function, as_offset,
	as_size, as_line, as_file;
/* Of names and tasks */
extern const struct key_format as_name, as_comm, as_trace, as_trace_field, as_task;
/* Of numbers. as_summed multiplies by the row's samples. */
extern const struct key_format as_process, as_cpu, as_time, as_address, as_number, as_summed,
	as_page_size, as_cycles;

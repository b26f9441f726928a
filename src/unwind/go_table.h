/* The Go runtime's table of functions (pclntab), which stripping leaves in place. */
#pragma once

#include "base/once.h"
#include "unwind/bounds.h"

/* Zeroed when fresh. Thread-safe; the table is sought on first use. */
struct go_table {
	struct once sought;
	struct bytes functions; /* the sorted index, then the records that it points at */
	struct bytes names;
	size_t count; /* 0 unless it is a program of Go 1.18 or later */
	u64 text_start;
	u8 flags_offset; /* in a record */
	bool big_endian;
	bool goes_by_names; /* it is Go, but older, or only its debug file is at hand */
};

enum go_role {
	GO_ORDINARY, /* or not Go at all */
	GO_ROOT,     /* a goroutine or a thread starts here */
	GO_SWITCHES_STACK
};

enum go_role go_role_at(struct go_table *table, struct bounds_table *bounds,
			const struct binary *binary, u64 address);

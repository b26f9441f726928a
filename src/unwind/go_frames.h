/* What Go's table of functions says about unwinding. */
#pragma once

#include "dwarf/cfi.h"
#include "elf/go_table.h"
#include "unwind/bounds.h"

/* Zeroed when fresh. Thread-safe; the table is sought on first use. */
struct go_frames {
	struct once sought;
	struct go_table table;
	bool goes_by_names; /* it is Go, but older, or only its debug file is at hand */
};

enum go_role {
	GO_ORDINARY, /* or not Go at all */
	GO_ROOT,     /* a goroutine or a thread starts here */
	GO_SWITCHES_STACK
};

/* It has no functions unless the binary is a Go program. */
const struct go_table *go_frames_table(struct go_frames *go, const struct binary *binary);

/* For a return address, `address` lies within the call. */
enum go_role go_role_at(struct go_frames *go, struct bounds_table *bounds,
			const struct binary *binary, u64 address, bool is_return);

enum go_frame {
	GO_FRAME_ABSENT,  /* the table has no sizes for that code */
	GO_FRAME_UNKNOWN, /* nor can any other source know it */
	GO_FRAME_PLAIN,
	GO_FRAME_WITH_RECORD /* the frame pointer leads to its return address */
};

/* Fills in `row` for the last two. */
enum go_frame go_frame_at(const struct go_table *table, const struct arch *arch, u64 address,
			  bool is_return, struct cfi_row *row);

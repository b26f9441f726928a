/* What Go's table of functions says about unwinding. */
#pragma once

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

enum go_role go_role_at(struct go_frames *go, struct bounds_table *bounds,
			const struct binary *binary, u64 address);

/* A recording that afar makes of itself, while it does things whose traces are known. */
#pragma once

#include "base/warnings.h"
#include "events/target.h"
#include "sys/program.h"

#define OWN_RUN_NAME "afar-self-test"
#define OWN_RUN_DEPTH 3

struct time_span {
	u64 start, end;
};

/* Zeroed when there is none. */
struct own_run {
	struct scratch_file file;
	s32 tid;

	/* While it was recorded, it took the name above and mapped this page of its own file. */
	u64 mapping_start, mapping_size;
	char *program;

	/* During these, the stack held these return addresses, innermost first. */
	VEC(struct time_span) nested_spans;
	u64 returns[OWN_RUN_DEPTH];
};

/* Samples cycles, or cpu-clock where they cannot be. Free it after a failure, too. */
struct error *own_run_record(struct own_run *run, struct warnings *warnings);
void own_run_free(struct own_run *run);

/* The calling thread. */
struct error *target_own_thread(struct target *target);
/* Arithmetic that takes at least one instruction for each step. */
void keep_busy(u64 steps);

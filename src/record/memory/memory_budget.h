/* --max-memory: shares it out among the rings, the records that wait, and the tables. */
#pragma once

#include "base/error.h"

/* It must hold the largest record twice. */
#define SMALLEST_RING (128 * KIB)

struct memory_wishes {
	u64 max_memory;   /* 0 to suit the memory that is free */
	size_t ring_size; /* -m, or 0 */
	size_t ring_count;
	bool is_live; /* a reader in this process copies each backlog again, and has tables too */
	bool keeps_history;
};

/* In bytes. */
struct memory_budget {
	u64 total;
	bool was_given;      /* and does not follow from the free memory */
	size_t largest_ring; /* that it would choose; -m may ask for more */
	size_t backlog;      /* the samples that may wait between two rounds */
	u64 tables;          /* tasks, files, unwind rules, JIT maps, and the program itself */
	u64 history;         /* the records that a flight recorder keeps */
};

/* `free` is what free_memory() gives. Fails if a bound that was given is too small. */
struct error *memory_budget_make(const struct memory_wishes *wishes, u64 free,
				 struct memory_budget *budget);

/* Names for the addresses of a process's global and static variables. One thread at a time. */
#pragma once

#include "profile/profile.h"

struct variable {
	const char *name; /* NULL if no symbol covers the address. Lasts as long as the table */
	u64 offset, size;
};

/* Zeroed at first. */
struct variables {
	struct map tables; /* by DSO id */
	struct interner names;
};

/* Needs no record of data mappings: a file's variables lie at a fixed distance from its code. */
struct variable variables_find(struct variables *variables, struct profile *profile,
			       const struct address_space *space, u64 address);
void variables_free(struct variables *variables);

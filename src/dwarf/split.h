/* Split DWARF: from a skeleton unit to its entries in a .dwp or .dwo file. Thread-safe. */
#pragma once

#include "dwarf/unit.h"

/* Zeroed when empty. */
struct split_files {
	const struct elf_file *image; /* may be NULL */
	struct once package_sought;
	struct split_file *package;
	pthread_mutex_t lock;
	struct map by_elf;
};

/*
 * NULL if `skeleton` is an ordinary unit, or, with a warning, if its other half cannot be had. The
 * caller frees the `file` of the result, before it frees `files`.
 */
const struct unit *split_unit_open(struct split_files *files, const struct unit *skeleton);
void split_files_free(struct split_files *files);
